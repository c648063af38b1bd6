"""What the site's traffic so far says about each event's two addresses."""

from collections.abc import Mapping
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import DTypeLike

from models.network.columns import Columns
from models.network.names.facts import NAME, NameFacts
from models.network.site.addresses import AddressBook
from models.network.site.facts import SiteFacts
from models.network.site.ports import DOMAIN_CONTROLLER_PORTS, PORT_CODES
from models.network.tracking.rings import raw
from models.network.tracking.table import Column, Index, Mask, Table, mix, one_of
from streams.schema.addresses import is_given
from streams.schema.batch import Integers
from streams.schema.findings import Role

_SYSTEMS = (1, 2, 3, 4)  # the values of `NameFacts.system`
_SERVICES = [PORT_CODES[name] for name in ("web", "dns", "database", "mail")]
_ROLES: tuple[Role, ...] = get_args(Role)  # a host with several has the first
_MARKED_BLOCK = -1  # stands for the range of the addresses that a sensor has marked as local


def context_tables(capacity: int) -> dict[str, Table]:
    flags: tuple[str, ...] = ("resolved", "asks", "proxy", "resolver", "industrial", "local")
    flags += _ROLES
    flags += tuple(f"system{system}" for system in _SYSTEMS)
    leases = {"holder": "u8", "handovers": "i8", "host_name": "S32"}
    names: dict[str, DTypeLike] = {"name": NAME, "namings": "i8", "first_domain": "u8"}
    return {
        "addresses": Table(capacity, channels="i8", **names, **leases, **dict.fromkeys(flags, "?")),
        "prefixes": Table(capacity // 8, local="?"),  # IPv6 /64s
    }


class End(NamedTuple):
    """One side of each event."""

    entry: Index  # in the visit of the address table
    group: Mask
    subnet: Column


class Context:
    """Learns from one batch what its addresses are, and answers as of each event.

    An event has an entry for its source, its destination, and each address in its DNS answer.
    """

    def __init__(self, events: Columns, tables: Mapping[str, Table], book: AddressBook) -> None:
        self._events, self._configured = events, book.configured
        answers = np.bincount(events.answer_row, minlength=events.size)
        src = 2 * np.arange(events.size) + answers.cumsum() - answers
        self._answers = 2 * (events.answer_row + 1) + np.arange(len(events.answer_row))
        touched = np.empty((2 * events.size + len(self._answers), 2), np.uint64)
        for entries, given in (
            (src, events.src),
            (src + 1, events.dst),
            (self._answers, events.answer),
        ):
            touched.view("V16")[entries] = np.ascontiguousarray(given).view("V16")
        keys = mix(touched[:, 0], touched[:, 1])
        self._visit = tables["addresses"].visit(keys)
        self._known = book.describe(touched[self._visit.firsts])
        self.src, self.dst = (
            End(entry, self._of(self._known.group, entry), self._of(self._known.subnet, entry))
            for entry in (src, src + 1)
        )
        self._block = self._known.block[self._visit.group]
        if not book.configured:
            self._learn_local(touched[:, 0], tables["prefixes"])
        self._local = self._block != 0
        self._learn_names()
        self._learn_roles()
        self._learn_leases()
        self.src_key, self.dst_key = (
            mix(keys[end.entry], self._handovers.at(end.entry)) for end in (self.src, self.dst)
        )

    def locate(self, opens_channel: Mask) -> None:
        """Tell inside from outside.

        Where neither address is known to be local, the site's own is the one that takes part in
        far more channels: every channel that the sensor sees has one end inside.
        """
        src, dst = self.src.entry, self.dst.entry
        opening = np.zeros(len(self._visit.group), np.bool_)
        opening[src], opening[dst] = opens_channel, opens_channel
        channels = self._visit.total("channels", opening)
        # An IPv6 site has public addresses, but two in one /64 are on the same link.
        src_prefix, dst_prefix = self._events.src[:, 0], self._events.dst[:, 0]
        may_guess = is_given(self._events.src) & is_given(self._events.dst) & (not self._configured)
        self._on_link = (src_prefix != 0) & (src_prefix == dst_prefix) & may_guess
        src_local, dst_local = (self._local[end] | self._on_link for end in (src, dst))
        unplaced = ~src_local & ~dst_local & may_guess
        inbound = unplaced & (channels[dst] > channels[src] + 16)
        self.src_local, self.dst_local = src_local | (unplaced & ~inbound), dst_local | inbound

    def namings(self) -> tuple[Index, Column]:
        """The events in which a name led to an address, in their order, and those addresses.

        An outsider may ask a server for any name, so that does not count.
        """
        events, claims = self._events, self._claims[self.src_local[self._claims]]
        rows = np.concatenate([events.answer_row[self._answered], claims])
        named = np.concatenate([events.answer[self._answered], events.dst[claims]])
        order = rows.argsort(kind="stable")
        return rows[order], named[order]

    def local_answers(self) -> Index:
        """The DNS events whose answer is an address of the site."""
        return self._events.answer_row.compress(self._answered & self._local[self._answers])

    def facts(self, rows: Index) -> SiteFacts[Mask, Integers, Column]:
        events, src, dst = self._events, self.src.entry[rows], self.dst.entry[rows]
        dst_local, dst_proxy = self.dst_local[rows], self._has_role("proxy", dst)
        carried = (events.is_web[rows] & dst_proxy) | (events.is_dns[rows] & dst_local)
        same_range = self._local[dst] & (self._block[src] == self._block[dst])
        name = self.name.at(rows)
        return SiteFacts(
            src_local=self.src_local[rows],
            dst_local=dst_local & ~carried,
            carried=carried,
            next_door=(same_range | self._on_link[rows]) & ~carried,
            peer_name=name.text,
            named=self.named[rows],
            vendor=name.vendor,
            resolved=self._resolved.at(dst),
            src_asks=self._asks.at(src),
            src_name=self._host_names.at(src),
            dst_name=self._host_names.at(dst),
            src_tenure=self._handovers.at(src),
            dst_tenure=self._handovers.at(dst),
            src_nat=self._has_role("nat", src),
            dst_nat=self._has_role("nat", dst),
            src_proxy=self._has_role("proxy", src),
            dst_proxy=dst_proxy,
            src_resolver=self._has_role("resolver", src),
            dst_resolver=self._has_role("resolver", dst),
            src_industrial=self._has_role("industrial", src),
            dst_industrial=self._has_role("industrial", dst),
        )

    def first_domain(self, rows: Index) -> Column:
        """The key of the first domain that DNS led to each destination, or zero."""
        return self._first_domains.at(self.dst.entry[rows])

    def to_proxy(self, rows: Index) -> Mask:
        return self._has_role("proxy", self.dst.entry[rows])

    def roles(self, end: End, rows: Index) -> list[Role | None]:
        """What that end of each event is for, if it is local and no ordinary host."""
        entries = end.entry[rows]
        holds = [self._roles[flag].at(entries) for flag in _ROLES]
        is_local = (self.src_local if end is self.src else self.dst_local)[rows]
        firsts = np.argmax([*(each & is_local for each in holds), np.ones(len(rows), bool)], axis=0)
        return [(*_ROLES, None)[first] for first in firsts.tolist()]

    def _has_role(self, role: str, entries: Index) -> Mask:
        """By the operator's settings, or else by the traffic."""
        if role in self._known.roles:
            return self._of(self._known.roles[role], entries)
        if role == "nat":
            # One machine checks its connection as one operating system, a router's as many.
            return np.asarray(np.sum([seen.at(entries) for seen in self._systems], axis=0) >= 3)
        return self._roles[role].at(entries)

    def _learn_local(self, prefix: Column, prefixes: Table) -> None:
        """An address that a sensor has marked as local is the site's from then on, with its /64."""
        events, outside = self._events, self._block == 0
        marked = np.zeros(len(outside), np.bool_)
        marked[self.src.entry] = events.src_marked_local & ~self.src.group
        marked[self.dst.entry] = events.dst_marked_local & ~self.dst.group
        entries = outside.nonzero()[0]
        is_local = self._visit.mark("local", (marked & outside).nonzero()[0]).at(entries)
        self._block[entries[is_local]] = _MARKED_BLOCK
        if len(entries := entries[prefix[entries] != 0]):
            local = prefixes.visit(mix(prefix[entries])).mark("local", marked[entries].nonzero()[0])
            self._block[entries[local.at(np.arange(len(entries)))]] = _MARKED_BLOCK

    def _learn_names(self) -> None:
        events = self._events
        is_web = events.has_name & events.is_web
        claims = self._claims = (is_web & ~events.detail.connect).nonzero()[0]
        # The answer about a service, or to a reverse query, also carries hosts' addresses.
        asked = events.name.at(events.answer_row).text
        is_host = ~np.strings.startswith(asked, b"_") & (np.strings.find(asked, b"._") < 0)
        is_host &= ~(
            np.strings.endswith(asked, b"-addr.arpa") | np.strings.endswith(asked, b"ip6.arpa")
        )
        answered = self._answered = events.has_name[events.answer_row] & is_host
        entries = np.concatenate([self._answers[answered], self.dst.entry[claims]])
        rows = np.concatenate([events.answer_row[answered], claims])
        own = events.name.records
        names = self._visit.assign("name", entries, own.take(events.name.rows[rows]))
        records = np.concatenate([raw(own), raw(names.values)]).view(NAME)
        inherited = len(own) + names.places(self.dst.entry)
        # The peer's name: the event's own, or else the last that led to its address.
        self.name = NameFacts(
            records, np.where(is_web | events.is_dns, events.name.rows, inherited)
        )
        self.named: Mask = self.name.key != 0
        resolved = self._answers[answered]
        self._resolved = self._visit.mark("resolved", resolved)
        is_first = self._visit.tally("namings", resolved).at(resolved) == 1
        domains = events.name.at(events.answer_row[answered][is_first]).domain
        self._first_domains = self._visit.assign("first_domain", resolved[is_first], domains)
        # Only where a host's DNS is logged does a peer without a name mean anything.
        self._asks = self._visit.mark(
            "asks", self.src.entry[events.is_dns & (events.dst_port == 53)]
        )

    def _learn_roles(self) -> None:
        events, dst = self._events, self.dst.entry
        served = events.ended("ok") & self._local[dst]
        # Anyone can send CONNECT to a web server, and some answer it with a redirect.
        to_proxy = (events.detail.connect & ~events.is_redirected) | (events.dst_port == 3128)
        to_proxy &= self._local[self.src.entry]
        is_industrial = events.port_class == PORT_CODES["industrial"]
        controls = events.is_traffic & events.ended("ok") & is_industrial
        commands = controls | (is_industrial & events.is_kind("request"))
        has_directory = one_of(events.dst_port, DOMAIN_CONTROLLER_PORTS) | events.calls_directory
        serves = served & one_of(events.port_class, _SERVICES)
        self._roles = {
            "controller": self._visit.mark("controller", dst[commands]),
            "station": self._visit.mark("station", self.src.entry[commands]),
            "domain-controller": self._visit.mark("domain-controller", dst[served & has_directory]),
            "server": self._visit.mark("server", dst[serves]),
            "industrial": self._visit.mark(
                "industrial", np.append(self.src.entry[controls], dst[controls])
            ),
            "proxy": self._visit.mark("proxy", dst[served & events.is_kind("http") & to_proxy]),
            "resolver": self._visit.mark(
                "resolver", dst[served & events.is_dns & (events.dst_port == 53)]
            ),
        }
        system = events.name.system
        self._systems = [
            self._visit.mark(f"system{n}", self.src.entry[system == n]) for n in _SYSTEMS
        ]

    def _learn_leases(self) -> None:
        """An address that goes to another machine starts a new history, under a new key."""
        events = self._events
        rows = (events.is_kind("lease") & events.detail.given).nonzero()[0]
        entries, holder = self.src.entry[rows], events.detail.key[rows]
        before = self._visit.assign("holder", entries, holder).before(entries)
        handed_over = entries[(before != 0) & (before != holder)]
        self._handovers = self._visit.tally("handovers", handed_over)
        names = events.name.at(rows).text.astype("S32")
        self._host_names = self._visit.assign("host_name", entries, names)

    def _of(self, by_address: Column, entries: Index) -> Column:
        return by_address[self._visit.group[entries]]
