"""A model as a signed release, and back."""

import hashlib
from collections.abc import Mapping, Sequence

from models.model import Model, unpack
from models.schemas import shipped_schemas
from models.tasks import TASKS
from models.weights import to_bytes
from streams.errors import BadInput
from streams.schema.messages import Release, Stage
from streams.trust.roster import Trust
from streams.trust.signing import Refused

VALID_SECONDS = 30 * 86_400


def release_of(
    model: Model,
    stage: Stage,
    now: float,
    canaries: Sequence[str] = (),
    bases: Mapping[int, str] | None = None,
) -> Release:
    manifest = model.task.name, model.task.schema, model.version, model.sha256, now + VALID_SECONDS
    return Release(*manifest, to_bytes(model.weights), stage, (*canaries,), dict(bases or {}))


def verify(sealed: bytes, trust: Trust, now: float) -> Release:
    _, release = trust.unseal(sealed, Release, "aggregator")
    if hashlib.sha256(release.tensors).hexdigest() != release.sha256:
        raise Refused("hash", "the weights are not those that the manifest names")
    if release.expires < now:
        raise Refused("expired", f"{release.task} model {release.version} has expired")
    return release


def model_of(release: Release) -> Model:
    """A release for use is migrated from an earlier schema. Nothing is trained or tried across one.

    A later schema is refused, since its model may rely on features that this release lacks.
    """
    task = TASKS.get(release.task)
    is_readable = release.stage == "fleet" and release.schema in shipped_schemas()
    try:
        if task and release.schema != task.schema and not is_readable:
            raise BadInput(f"{release.task!r} model {release.version} is for other features")
        return unpack(release)
    except BadInput as error:
        raise Refused("schema", f"{error}, so this one keeps its own") from error
