"""What counts among the releases that a `models` topic or an exported file holds."""

from collections.abc import Iterable
from contextlib import suppress

from models.federation.releasing.release import verify
from streams.schema.messages import Release, Stage
from streams.trust.roster import Trust
from streams.trust.signing import Refused


def newest_releases(found: Iterable[bytes], trust: Trust, now: float) -> dict[bytes, Release]:
    """Of each task and stage, by its sealed form. Of two with one version, the later counts."""
    newest: dict[tuple[str, Stage], tuple[bytes, Release]] = {}
    for sealed in found:
        with suppress(Refused):
            release = verify(sealed, trust, now)
            key = release.task, release.stage
            if key not in newest or release.version >= newest[key][1].version:
                newest[key] = sealed, release
    return dict(newest.values())
