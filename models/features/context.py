"""What the site's traffic so far says about each event's two addresses."""

import numpy as np

from models.features.columns import Columns
from models.features.names import NAME
from models.features.site import Topology
from models.features.table import Column, Mask, Table, mix

_SYSTEMS_BEHIND_NAT = (1, 2, 3, 4)


def address_table(capacity: int) -> Table:
    return Table(
        capacity,
        name=NAME,
        resolved="?",
        asks="?",
        proxy="?",
        resolver="?",
        channels="i8",
        holder="u8",
        holder_before="u8",
        handovers="i8",
        host_name="S32",
        **{f"system{system}": "?" for system in _SYSTEMS_BEHIND_NAT},
    )


class Context:
    """Each event touches its source, its destination, and then the addresses in its answer."""

    def __init__(self, events: Columns, addresses: Table, topology: Topology) -> None:
        self._events, self._topology = events, topology
        rows = np.arange(events.size)
        self._row = np.concatenate([rows, rows, events.answer_row])
        self._in_time = self._row.argsort(kind="stable")
        self._place = np.empty_like(self._in_time)
        self._place[self._in_time] = np.arange(len(self._row))
        self._src, self._dst = (
            self._place[: events.size],
            self._place[events.size : 2 * events.size],
        )
        keys = np.concatenate([events.src["key"], events.dst["key"], events.answer["key"]])
        self._visit = addresses.visit(keys[self._in_time])
        self._row = self._row[self._in_time]
        self._learn_names()
        self._learn_roles()
        self._learn_leases()

    def locate(self, opens_channel: Mask) -> None:
        """Tell inside from outside.

        Where neither address is known to be local, the site's own is the one that takes part in
        far more channels: every channel that the sensor sees has one end inside.
        """
        events = self._events
        channels = self._visit.total("channels", self._marks(opens_channel, opens_channel))
        unplaced = ~events.src["local"] & ~events.dst["local"] & (not self._topology.local)
        at_src, at_dst = channels[self._src], channels[self._dst]
        inbound = unplaced & (at_dst > at_src + 16)
        self.src_local = events.src["local"] | (unplaced & ~inbound)
        self.dst_local = events.dst["local"] | inbound
        self.next_door = events.dst["local"] & (events.src["block"] == events.dst["block"])

    def _learn_names(self) -> None:
        events = self._events
        has_name = events.name["key"] != 0
        is_web = events.is_kind("http") | events.is_kind("tls")
        claims = is_web & has_name & ~events.detail["connect"]
        answered = self._marks(answers=has_name[events.answer_row])
        names = self._visit.latest(
            "name", events.name.take(self._row), answered | self._marks(dst=claims)
        )
        # The peer's name: the event's own, or else the last that led to its address.
        self.name = names.take(self._dst)
        own = (is_web & has_name) | events.is_dns
        self.name[own] = events.name[own]
        self.resolved = self._ever("resolved", answered)[self._dst]
        # Only where a host's DNS is logged does a peer without a name mean anything.
        self.src_asks = self._ever("asks", self._marks(events.is_dns & (events.dst_port == 53)))[
            self._src
        ]

    def _learn_roles(self) -> None:
        events, topology = self._events, self._topology
        served = events.ended("ok") & events.dst["local"]
        proxy = self._ever("proxy", self._marks(dst=served & events.detail["connect"]))
        asked = served & events.is_dns & (events.dst_port == 53)
        resolver = self._ever("resolver", self._marks(dst=asked))
        # One machine checks its connection as one operating system; a router's clients, as many.
        systems = sum(
            self._ever(f"system{system}", self._marks(events.name["system"] == system)).astype("u1")
            for system in _SYSTEMS_BEHIND_NAT
        )

        def role(seen: Mask, setting: object, name: str) -> tuple[Mask, Mask]:
            if setting is None:
                return seen[self._src], seen[self._dst]
            return events.src[name], events.dst[name]

        self.src_proxy, self.dst_proxy = role(proxy, topology.proxies, "proxy")
        self.src_resolver, self.dst_resolver = role(resolver, topology.resolvers, "resolver")
        self.src_nat, _ = role(np.greater_equal(systems, 3), topology.nat, "nat")

    def _learn_leases(self) -> None:
        """An address that goes to another machine starts a new history, under a new key."""
        events = self._events
        leased = self._marks(events.is_kind("lease") & events.detail["given"])
        holder = self._visit.latest("holder", events.detail["key"][self._row], leased)
        before = self._visit.previous("holder_before", holder)
        handovers = self._visit.total("handovers", (before != 0) & (before != holder))
        self.src_key = mix(events.src["key"], handovers[self._src])
        self.dst_key = mix(events.dst["key"], handovers[self._dst])
        self.src_tenure, self.dst_tenure = handovers[self._src], handovers[self._dst]
        names = self._visit.latest("host_name", events.name["text"][self._row], leased)
        self.src_name, self.dst_name = names[self._src], names[self._dst]

    def _ever(self, name: str, marks: Mask) -> Column:
        return self._visit.latest(name, marks, marks)

    def _marks(
        self, src: Mask | None = None, dst: Mask | None = None, answers: Mask | None = None
    ) -> Mask:
        marks = np.zeros(len(self._row), np.bool_)
        places = (self._src, self._dst, self._place[2 * self._events.size :])
        for place, given in zip(places, (src, dst, answers), strict=True):
            if given is not None:
                marks[place[given]] = True
        return marks
