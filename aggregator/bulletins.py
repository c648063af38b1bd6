"""The fleet's shared indicators, allowlist and feeds, as the aggregator keeps and publishes them.

Callers are within the registry's `changing`.
"""

import hashlib
import logging
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import get_args

from msgspec.structs import replace

from aggregator.registry import Registry
from models.federation.releasing.release import VALID_SECONDS
from models.indicators.index import Index
from models.indicators.screen import objection
from models.network.names.lists import ContextLists
from models.network.site.topology import ListFiles
from streams.errors import VedetteError
from streams.readers.intel.values import required
from streams.schema.events import CHUNK_BYTES
from streams.schema.intel import MOST_SHARED, Allow, Bulletin, Part, Shared, Sharing
from streams.schema.messages import Member
from streams.trust.chunks import MAX_CHUNKS

log = logging.getLogger(__name__)
_MOST_BYTES = (MAX_CHUNKS - 1) * CHUNK_BYTES


class Bulletins:
    """Each change gets a higher version, which is stored before it is signed."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._lists = registry, ContextLists(ListFiles())
        # In place of the feeds' index, these hold its hash.
        self._current = {part: Bulletin(part, 0, 0) for part in get_args(Part)}
        self._current |= {each.part: each for each in registry.bulletins()}
        self._feeds: bytes | None = None  # until they have been read
        self.unannounced: set[Part] = set()

    def use_feeds(self, index: Index) -> None:
        """Safe from another thread. Where a feed lies, and what it set aside, stays here."""
        kept = (feed for feed in index.feeds if feed.counts)
        reports = [
            replace(feed, stamp="", error="", set_aside_examples=(), unreadable_examples=())
            for feed in kept
        ]
        packed = zlib.compress(index.only(reports).to_bytes(), 1) if reports else b""
        if len(packed) > _MOST_BYTES:
            log.error("The feeds are not sent: %d indicators are too many for a fleet", len(index))
        else:
            self._feeds = packed

    def recover(self, published: Iterable[Bulletin], now: float) -> None:
        """Go on from what the fleet already has, if the registry was lost or is an old backup."""
        for bulletin in published:
            if bulletin.version > self._current[bulletin.part].version:
                self._change(replace(bulletin, index=_digest(bulletin.index)), now)

    def apply(self, asked: Sharing, sender: Member, is_trusted: bool, now: float) -> str:
        """`is_trusted` lets the sender withdraw what any site has shared. Raises VedetteError."""
        values, current = [required(text) for text in asked.values], self._current["shared"]
        names = {indicator.value for indicator in values}
        if asked.verb == "withdraw":
            found = [each for each in current.shared if each.value in names]
            if unknown := names - {each.value for each in found}:
                raise VedetteError(f"{min(unknown)} is not shared; a feed's entry is allowlisted")
            if others := [e for e in found if not is_trusted and e.site not in sender.sites]:
                raise VedetteError(
                    f"{others[0].value} is shared by {others[0].site}, which is not one of "
                    f"{sender.name}'s sites"
                )
            kept = tuple(each for each in current.shared if each.value not in names)
            self._change(replace(current, shared=kept), now)
            gone = sorted(f"{each.value} (from {each.site})" for each in found)
            return f"withdrawn from the fleet: {', '.join(gone)}"

        if asked.site not in sender.sites:
            raise VedetteError(f"{sender.name} is not enrolled for site {asked.site!r}")
        if len(asked.reasons) != len(values) or not (all(asked.reasons) and asked.seconds):
            raise VedetteError("each shared indicator needs a reason and a time to last")
        for indicator in values:
            if cause := objection(indicator, self._lists):
                raise VedetteError(f"{indicator.value} is {cause}, and is not shared")
        by, until = f"{asked.user} ({sender.name})", now + asked.seconds
        added = {
            indicator.value: Shared(indicator.value, asked.site, reason, by, now, until)
            for indicator, reason in zip(values, asked.reasons, strict=True)
        }
        kept = tuple(e for e in current.shared if e.site != asked.site or e.value not in names)
        if len(kept) + len(added) > MOST_SHARED:
            raise VedetteError(f"{MOST_SHARED:,} are shared already: put them into a feed")
        self._change(replace(current, shared=(*kept, *added.values())), now)
        return f"shared with the fleet: {', '.join(added)}"

    def due(self, allow: tuple[Allow, ...], now: float) -> list[Bulletin]:
        """Those to be signed and sent. A fleet that has never had any gets none."""
        told, feeds = self._current["shared"], self._feeds
        if allow != told.allow or any(each.expires < now for each in told.shared):
            shared = tuple(each for each in told.shared if each.expires >= now)
            self._change(replace(told, shared=shared, allow=allow), now)
        if feeds is not None and _digest(feeds) != self._current["feeds"].index:
            self._change(replace(self._current["feeds"], index=_digest(feeds)), now)
        parts = self.unannounced - ({"feeds"} if feeds is None else set())
        self.unannounced -= parts
        due = (self._current[part] for part in sorted(parts, reverse=True))
        return [
            replace(each, expires=now + VALID_SECONDS, index=each.index and (feeds or b""))
            for each in due
            if each.version
        ]

    def _change(self, bulletin: Bulletin, now: float) -> None:
        # By the clock too, so that versions go on rising when registry and topic are both lost.
        changed = replace(bulletin, version=max(bulletin.version + 1, int(now * 1000)))
        self._current[changed.part] = changed
        self._registry.save_bulletin(changed)
        self.unannounced.add(changed.part)


@lru_cache(maxsize=1)
def _digest(index: bytes) -> bytes:
    return index and hashlib.sha256(index).digest()
