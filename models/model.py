"""One version of a task's weights, and its file."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from models import migration
from models.images import tensors
from models.mapper.knowledge import KNOWLEDGE
from models.schemas import Schema, schema_of
from models.tasks import SHIFT, TASKS, Task
from models.weights import Weights, checked, from_bytes, load, metadata_of, to_bytes
from streams.errors import BadConfiguration, BadInput
from streams.recording import Snapshot
from streams.schema.messages import Release

log = logging.getLogger(__name__)
FORMAT_VERSION = "1"


@dataclass(frozen=True)
class Model:
    """A task's weights, at one version."""

    task: Task
    weights: Weights
    version: int = 0  # 0: from a file; the fleet's releases count from 1

    @cached_property
    def learnt(self) -> Weights:
        """The network's own tensors, without the knowledge base that a mapper carries."""
        return {name: tensor for name, tensor in self.weights.items() if name != KNOWLEDGE}

    @property
    def size(self) -> int:
        return sum(tensor.size for tensor in self.learnt.values())

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(to_bytes(self.weights)).hexdigest()

    def to_bytes(self) -> bytes:
        """For storing: with the names of its features and classes, so any release can read it."""
        return to_bytes(self.weights, self._names())

    def save(self, path: Path) -> None:
        header = {"format": FORMAT_VERSION, "task": self.task.name, "schema": self.task.schema}
        path.write_bytes(to_bytes(self.weights, header | self._names()))

    def _names(self) -> dict[str, str]:
        return {"names": msgspec.json.encode(self.task.names).decode()}


@cache
def shipped(task: Task) -> Model:
    if task.contribution == "logits":
        return Model(task, {SHIFT: np.zeros((task.states, len(task.classes)), np.float32)})
    if not task.is_shipped:
        return Model(task, {})
    path = task.shipped("safetensors")
    if _header(path) != (task, task.schema):
        raise BadConfiguration(f"{path} holds weights for another task, or for other features")
    return Model(task, safetensors.numpy.load_file(path))


def starting_models(files: Iterable[Path] = ()) -> dict[str, Model]:
    """The shipped model of each task, unless one of the files holds another."""
    chosen = {model.task.name: model for model in map(_load, files)}
    return {name: chosen.get(name) or shipped(task) for name, task in TASKS.items()}


def unpack(packed: Release | Snapshot) -> Model:
    """A model of another schema is migrated. Raises BadInput."""
    try:
        if packed.task not in TASKS:
            raise BadInput("this release has no such task")
        task = TASKS[packed.task]
        return Model(task, _read(task, packed.schema, packed.tensors), packed.version)
    except BadInput as error:
        raise BadInput(f"{packed.task!r} model {packed.version}: {error}") from error


def _read(task: Task, schema: str, raw: bytes) -> Weights:
    if schema != task.schema:
        migrated = migration.weights(load(raw), schema_of(schema, _recorded_names(raw)), task)
        return checked(migrated, like=shipped(task).weights)
    if task.is_shipped or task.is_averaged:
        return from_bytes(raw, like=shipped(task).weights)
    # A round that is given up releases the old weights again, and there may have been none.
    return tensors.read(raw, stacked=task.contribution == "head") if load(raw) else {}


def _recorded_names(raw: bytes) -> Schema | None:
    try:
        return msgspec.json.decode(metadata_of(raw).get("names", "null"), type=Schema | None)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the names of its features cannot be read: {error}") from error


def _load(path: Path) -> Model:
    task, schema = _header(path)
    try:
        model = Model(task, _read(task, schema, path.read_bytes()))
    except BadInput as error:
        raise BadConfiguration(f"{path}: {error}") from error
    if schema != task.schema:
        log.warning("%s knows nothing of features and classes added since: train it again", path)
    return model


def _header(path: Path) -> tuple[Task, str]:
    """A model file's task, and the id of its schema."""
    try:
        with safe_open(path, "numpy") as stored:
            header = stored.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise BadConfiguration(f"{path} cannot be read as a model: {error}") from error
    if header.get("format") != FORMAT_VERSION or header.get("task") not in TASKS:
        raise BadConfiguration(f"{path} is not a Vedette model of format {FORMAT_VERSION}")
    return TASKS[header["task"]], header.get("schema", "")
