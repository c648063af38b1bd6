"""Carries feature rows, class numbers and weights from one schema to another, by their names.

An added feature is zero in old rows, and has zero weights. An added class starts improbable.
A feature or class that was removed is dropped. So a name must keep its meaning and its scale.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.mapper import knowledge, upgrade
from models.pe.features import HEADER_FEATURES
from models.policy import layout
from models.schemas import FIRST_MAPPER, Schema
from models.tasks import Task
from models.weights import Weights, load
from streams.errors import BadInput

Array = NDArray[Any]
NO_CLASS = -1
IMPROBABLE = 10.0  # how far an added class's logit stays below that of the benign class
Q_TO_LOGITS = 10  # the first policy's response agent gave Q-values


def rows(values: Array, old: Sequence[str], new: Sequence[str], axis: int = -1) -> Array:
    """An array with one place along `axis` for each old name, with one for each new name."""
    if values.shape[axis] != len(old):
        raise BadInput(f"it has {values.shape[axis]} values for {len(old)} names")
    blank = np.zeros_like(values.take([0], axis))
    return np.concatenate([values, blank], axis).take(_places(new, among=old), axis)


def labels(numbers: Array, old: Sequence[str], new: Sequence[str]) -> Array:
    """A removed class becomes `NO_CLASS`. A negative number is no class, and stays."""
    return np.where(numbers < 0, numbers, _places(old, among=new)[numbers.clip(0)])


def table(stored: Array, old: Schema, new: Schema) -> Array:
    """A structured array with a field `features`, and perhaps a field `label`."""
    names, width = stored.dtype.names or (), (len(new.features),)
    types = {name: stored.dtype[name] for name in names}
    types["features"] = np.dtype((types["features"].base, width))
    migrated = np.zeros(len(stored), [*types.items()])
    for name in names:
        if name == "features":
            migrated[name] = rows(stored[name], old.features, new.features)
        elif name == "label":
            migrated[name] = labels(stored[name], old.classes, new.classes)
        else:
            migrated[name] = stored[name]
    return migrated


def weights(stored: Weights, old: Schema, task: Task) -> Weights:
    """They answer as before, wherever the removed features were zero.

    Raises BadInput for a model whose weights do not belong to single features and classes.
    """
    keeps_headers = old.features[:HEADER_FEATURES] == task.features[:HEADER_FEATURES]
    if task.contribution == "logits" and keeps_headers and old.classes == task.classes:
        return stored  # a row for each of distillation's states, whose headers never change
    if task.learner == "siamese" and old.id == FIRST_MAPPER:
        return _first_mapper(stored, task)
    if task.learner == "hierarchy":
        return _policy(stored, old, task)
    has_layers = task.contribution == "delta" and task.learner in ("mlp", "dae", "cnn")
    if not has_layers or (task.learner == "cnn" and not keeps_headers):
        raise BadInput("this kind of model cannot be carried over to other features")
    first, reconstructing, classifying = _named_layers(task)
    migrated = dict(stored)
    try:
        name = f"{first}.weight"
        if task.learner == "cnn":
            others = (names[HEADER_FEATURES:] for names in (old.features, task.features))
            migrated[name] = _last_columns(stored[name], *others)
        else:
            migrated[name] = rows(stored[name], old.features, task.features)
        if reconstructing:
            for name in (f"{reconstructing}.weight", f"{reconstructing}.bias"):
                migrated[name] = rows(migrated[name], old.features, task.features, axis=0)
        if classifying:
            # A copy of the benign class with a lower bias is improbable for every input.
            places = _places(task.classes, among=old.classes)
            for name in (f"{classifying}.weight", f"{classifying}.bias"):
                migrated[name] = migrated[name][places.clip(0)]
            migrated[f"{classifying}.bias"][places == NO_CLASS] -= IMPROBABLE
    except (KeyError, IndexError) as error:
        raise BadInput("the tensors' names or shapes are not the model's") from error
    return migrated


def _policy(stored: Weights, old: Schema, task: Task) -> Weights:
    """Each of its five networks reads the features. One reads their history by a convolution."""
    history = layout.HISTORY.stop
    if old.classes != task.classes or old.features[:history] != task.features[:history]:
        raise BadInput("this policy cannot be carried over to other options or another history")
    migrated = dict(stored)
    try:
        for layer in ("meta.embed.0", "analysis.embed", "response.worth.0", "recovery.score.0"):
            name = f"{layer}.weight"
            migrated[name] = rows(stored[name], old.features, task.features)
        name = "reconnaissance.score.0.weight"
        migrated[name] = _last_columns(
            stored[name], old.features[history:], task.features[history:]
        )
        if "meta.trust" not in stored:  # its networks did not talk to each other yet
            width = len(stored["meta.norm.bias"])
            for name in ("meta.of_host.weight", "meta.of_all.weight"):
                migrated[name] = np.zeros((width, width), np.float32)
            migrated["meta.trust"] = np.zeros(layout.WAIT, np.float32)
            for name in ("response.worth.2.weight", "response.worth.2.bias"):
                migrated[name] = stored[name] * Q_TO_LOGITS
    except (KeyError, IndexError, TypeError) as error:
        raise BadInput("the tensors' names or shapes are not the model's") from error
    return migrated


def _first_mapper(stored: Weights, task: Task) -> Weights:
    """Its knowledge base holds what people decided. Its tower fits no other lexicon."""
    cases = stored.get(knowledge.KNOWLEDGE)
    if cases is None or cases.shape != (knowledge.KEPT, 2 * upgrade.FIRST_WIDTH + 1):
        raise BadInput("the tensors' names or shapes are not the model's")
    start = load(task.shipped("safetensors").read_bytes())
    return start | {knowledge.KNOWLEDGE: upgrade.carried_over(cases)}


def _last_columns(values: Array, old: Sequence[str], new: Sequence[str]) -> Array:
    """Only they have names. Those before them stay."""
    unnamed = [str(place) for place in range(values.shape[1] - len(old))]
    return rows(values, [*unnamed, *old], [*unnamed, *new])


def _named_layers(task: Task) -> tuple[str, str, str]:
    """Those that read features, give features and give classes, as `training.network` has them."""
    if task.learner == "dae":
        return "encoder.0", "decoder.0", "head.0"
    last = 2 * len(task.hidden)
    if task.learner == "cnn":
        return str(last), "", str(last + 2)
    return ("0", "", str(last)) if task.classes else ("0", str(last), "")


def _places(names: Sequence[str], among: Sequence[str]) -> NDArray[np.intp]:
    """Where each name stands; -1 where it is absent."""
    known = {name: place for place, name in enumerate(among)}
    return np.array([known.get(name, -1) for name in names], np.intp)
