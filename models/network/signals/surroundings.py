"""Signals about who the two ends are, by the site's baselines. None makes an attack invisible."""

from functools import cached_property

import numpy as np

from models.network.columns import Columns
from models.network.names.domains import is_a_customers, is_search_expansion
from models.network.names.lists import ContextLists, Listing
from models.network.signals.events import DAY, HOUR, MINUTE, Events, holds
from models.network.signals.history import Entries
from models.network.signals.signal import Scope, Signal, signal
from models.network.site.context import Context
from models.network.site.ports import DOMAIN_CONTROLLER_PORTS, PORT_CODES, PUSH_PORTS, PortClass
from models.network.tracking.table import Index, Keys, mix, one_of
from models.network.typed import spread
from streams.schema.batch import PROTOCOLS, Integers, Mask, Reals, Texts, objects

ANY = Scope(())
_BROWSING = 40  # domains and web servers; an appliance stays below that
_STARTING = 15 * MINUTE


class Surroundings:
    """The events that are to be judged. The baselines learn from the whole batch."""

    def __init__(
        self,
        every: Events,
        columns: Columns,
        context: Context,
        opens: Mask,
        rows: Index,
        has_window: Mask,
        lists: ContextLists,
    ) -> None:
        self.every, self.columns, self.rows, self.lists = every, columns, rows, lists
        self.site, self.name = context.facts(rows), context.name.at(rows)
        self.has_window = has_window  # of every event: whether it made a window due
        self.client, self.server = context.src_key, context.dst_key
        # A scan opens a channel with every packet, and teaches nothing.
        self.opens = opens & ~columns.failed & context.src_local
        self._noticed = self.opens.copy()
        self._noticed[rows] = True
        self._context, self._history = context, every.history

    def noted(self, name: str, marks: Mask, keys: Keys, asked: Keys) -> Integers:
        """How many marked events have had the key that each judged event asks for."""
        at = marks.nonzero()[0]
        return self._history.noted(
            name, Entries(at, keys[at]), Entries(self.rows, asked[self.rows])
        )

    def on_ports(self, *classes: PortClass) -> Mask:
        has_ports = self.columns.proto[self.rows] != PROTOCOLS["icmp"]
        has_ports &= self.columns.dst_port[self.rows] > 0
        return has_ports & one_of(
            self.columns.port_class[self.rows], map(PORT_CODES.__getitem__, classes)
        )

    def is_listed(self, listing: Listing) -> Mask:
        return holds(self.lists.test(listing), self.names)

    @cached_property
    def is_vouched_for(self) -> Mask:
        return self.is_listed("popular") | self.is_listed("address_echo")

    @cached_property
    def peer(self) -> Keys:
        """Of every event: the domain, or else the address."""
        return np.where(self._context.named, self._context.name.domain, self.server)

    @cached_property
    def is_answered(self) -> Mask:
        """Of every event that opens a channel or is judged: DNS led from its domain to its peer."""
        columns, at = self.columns, self.columns.answer_row
        answers = Entries(at, mix(columns.name.at(at).domain, *columns.answer.T))
        at = (self._noticed & self._context.named & ~columns.is_dns).nonzero()[0]
        asked = Entries(at, mix(self._context.name.at(at).domain, *columns.dst[at].T))
        return spread(columns.size, at, self._history.noted("answers", answers, asked) > 0)

    @cached_property
    def is_backed(self) -> Mask:
        is_asked = self.site.carried | self.columns.is_dns[self.rows]
        return self.site.named & (self.is_answered[self.rows] | is_asked)

    @cached_property
    def is_claimed(self) -> Mask:
        return self.site.named & ~self.is_backed & self.site.src_asks

    @cached_property
    def host_ages(self) -> Reals:
        """Of every event that opens a channel or is judged."""
        return self.every.age("hosts", self._noticed, self.client)

    @cached_property
    def host_age(self) -> Reals:
        return self.host_ages[self.rows]

    @cached_property
    def pair_age(self) -> Reals:
        return self.age("host_peers", self.client, self.peer)

    @cached_property
    def peer_age(self) -> Reals:
        return self.age("peers", self.peer)

    @cached_property
    def first_contacts(self) -> Mask:
        return self.every.count("contacts", self.opens, self.client, self.peer) == 1

    @cached_property
    def new_servers(self) -> Mask:
        """Of every event: whether it is a host's first to a domain or a web server."""
        is_web = self.columns.is_dns | (self.columns.port_class == PORT_CODES["web"])
        return self.first_contacts & is_web

    @cached_property
    def is_workstation(self) -> Mask:
        columns, client = self.columns, self.client
        variety = self.noted("variety", self.new_servers, client, client)
        is_desktop = self.opens & (one_of(columns.dst_port, (88, 445)) | (columns.name.system > 0))
        return (variety >= _BROWSING) | (self.noted("desktops", is_desktop, client, client) > 0)

    def is_controller(self, name: str, asked: Keys) -> Mask:
        columns = self.columns
        is_answer = one_of(columns.dst_port, DOMAIN_CONTROLLER_PORTS) & columns.ended("ok")
        return self.noted(name, is_answer, self.server, asked) > 0

    def age(self, name: str, *key: Keys) -> Reals:
        return self.every.age(name, self._noticed, *key)[self.rows]

    @cached_property
    def names(self) -> Texts:
        names = self.site.peer_name.tolist()
        return objects((name.decode(errors="replace") for name in names), len(names))


def _port(name: PortClass, words: str) -> Signal[Surroundings]:
    return Signal(f"{name}_port", f"The port is {words}.", lambda s: s.on_ports(name), ANY, None)


web_port = _port("web", "for the web")
dns_port = _port("dns", "for DNS")
upkeep_port = _port("upkeep", "for time, monitoring or a VPN")
login_port = _port("login", "for logins")
database_port = _port("database", "a database's")
windows_port = _port("windows", "for Windows services")
industrial_port = _port("industrial", "for an industrial protocol")
mail_port = _port("mail", "for mail or push messages")
other_port = _port("other", "an unusual one")


@signal(ANY, "The port is for push messages.")
def push_port(s: Surroundings) -> Mask:
    return one_of(s.columns.dst_port[s.rows], PUSH_PORTS)


@signal(ANY, "It goes over UDP.")
def udp(s: Surroundings) -> Mask:
    return s.columns.proto[s.rows] == PROTOCOLS["udp"]


@signal(ANY, "It goes over ICMP.")
def icmp(s: Surroundings) -> Mask:
    return s.columns.proto[s.rows] == PROTOCOLS["icmp"]


@signal(ANY, "It goes in DNS queries.")
def queries(s: Surroundings) -> Mask:
    return s.columns.is_dns[s.rows]


@signal(ANY, "The peer is outside the site.")
def outbound(s: Surroundings) -> Mask:
    return s.site.src_local & ~s.site.dst_local


@signal(ANY, "The client is outside the site.")
def inbound(s: Surroundings) -> Mask:
    return ~s.site.src_local


@signal(ANY, "The two are in different private ranges.")
def other_range(s: Surroundings) -> Mask:
    return s.site.src_local & s.site.dst_local & ~s.site.next_door


@signal(ANY, "The peer is the platform's own, at a link-local address.")
def link_local(s: Surroundings) -> Mask:
    high, low = s.columns.dst[s.rows].T
    is_ipv4 = (high == 0) & (low >> np.uint64(16) & np.uint64(0xFFFF) == 0xA9FE)
    return is_ipv4 | (high >> np.uint64(54) == 0x3FA)


@signal(ANY, "DNS led from the peer's name to its address.")
def resolved_name(s: Surroundings) -> Mask:
    return s.is_backed


@signal(ANY, "No DNS answer supports the name that the client gave.")
def claimed_name(s: Surroundings) -> Mask:
    return s.is_claimed


@signal(ANY, "DNS supports several of the host's other names no better, as when it is encrypted.")
def unseen_queries(s: Surroundings) -> Mask:
    unanswered = s.opens & s.columns.is_web & s.columns.has_name & ~s.is_answered
    is_first = s.every.count("unanswered", unanswered, s.client, s.peer) == 1
    return s.is_claimed & (s.noted("unanswered_domains", is_first, s.client, s.client) >= 3)


@signal(ANY, "The client gave a name, and its DNS queries are not logged.")
def unchecked_name(s: Surroundings) -> Mask:
    return s.site.named & ~s.is_backed & ~s.site.src_asks


@signal(ANY, "The client went straight to the address, with no DNS query.")
def bare_address(s: Surroundings) -> Mask:
    return ~s.site.named & s.site.src_asks


@signal(ANY, "The name is a known vendor's, or popular.")
def popular_name(s: Surroundings) -> Mask:
    return s.is_vouched_for


@signal(ANY, "The name is a cloud's or another shared service's own.")
def cloud_name(s: Surroundings) -> Mask:
    return s.is_listed("clouds") & ~holds(is_a_customers, s.names)


@signal(ANY, "The name is under a dynamic DNS or tunnelling service.")
def dynamic_name(s: Surroundings) -> Mask:
    return s.is_listed("dynamic_dns") & ~s.is_vouched_for


@signal(ANY, "The name is under a domain that hands names out to anyone.")
def free_name(s: Surroundings) -> Mask:
    return holds(is_a_customers, s.names) & ~s.is_vouched_for


@signal(ANY, "The name is a host name with a search domain after it.")
def search_expansion(s: Surroundings) -> Mask:
    is_missing = (s.columns.is_dns & s.columns.ended("rejected"))[s.rows]
    at = is_missing.nonzero()[0]
    return spread(len(s.rows), at, holds(is_search_expansion, s.every.name[s.rows[at]]))


@signal(ANY, "The peer is a public DNS resolver.")
def public_resolver(s: Surroundings) -> Mask:
    return s.lists.resolvers.find(*s.columns.dst[s.rows].T) > 0


@signal(ANY, "Five or more hosts use this peer, or most of a small site's.")
def common_peer(s: Surroundings) -> Mask:
    users, site = s.noted("peer_users", s.first_contacts, s.peer, s.peer), np.zeros_like(s.client)
    # A window is a habit, and hosts that have only visited do not share it.
    is_habit = s.every.count("habits", s.has_window, s.client, s.peer) == 1
    users = np.where(s.has_window[s.rows], s.noted("regulars", is_habit, s.peer, s.peer), users)
    hosts = s.noted("site_hosts", s.every.count("known", s.opens, s.client) == 1, site, site)
    return (users >= 5) | ((users >= 3) & (2 * users > hosts) & (hosts > 3))


@signal(ANY, "The site had not used this peer before today.")
def new_peer(s: Surroundings) -> Mask:
    site_age = s.age("site", np.zeros(len(s.client), np.uint64))
    return (s.peer_age < DAY) & (site_age - s.peer_age >= DAY)


@signal(ANY, "The host had been watched for hours before it first called this peer.")
def new_habit(s: Surroundings) -> Mask:
    return (s.host_age - s.pair_age >= 3 * HOUR) & (s.pair_age < DAY)


@signal(ANY, "The host has called this peer for as long as it has been watched.")
def lifelong_habit(s: Surroundings) -> Mask:
    return (s.host_age - s.pair_age <= _STARTING) & (s.pair_age >= _STARTING)


@signal(ANY, "The client is a workstation.")
def workstation(s: Surroundings) -> Mask:
    return s.is_workstation & s.site.src_local


@signal(ANY, "The client is an appliance, which has few peers.")
def appliance(s: Surroundings) -> Mask:
    # It meets nearly all its servers when it starts.
    is_late = s.new_servers & (s.host_ages >= _STARTING)
    is_settled = s.noted("late_servers", is_late, s.client, s.client) <= 3 + 2 * s.host_age / DAY
    is_settled &= s.noted("host_variety", s.first_contacts, s.client, s.client) >= 2
    return is_settled & ~s.is_workstation & s.site.src_local & (s.host_age >= _STARTING)


@signal(ANY, "The client is itself a server to three or more hosts.")
def server(s: Surroundings) -> Mask:
    served = s.every.count("served", s.opens & s.every.to_local, s.server, s.client) == 1
    return s.noted("servers", served, s.server, s.client) >= 3


@signal(ANY, "The client is a domain controller.")
def from_domain_controller(s: Surroundings) -> Mask:
    return s.is_controller("controlling_clients", s.client)


@signal(ANY, "The peer is a domain controller.")
def to_domain_controller(s: Surroundings) -> Mask:
    return s.is_controller("controlling_peers", s.server)


@signal(ANY, "The client is a proxy or a resolver, and acts for others.")
def relay(s: Surroundings) -> Mask:
    return (s.site.src_proxy & s.on_ports("web")) | (s.site.src_resolver & s.on_ports("dns"))


@signal(ANY, "The host had just looked up its own public address.")
def own_address_lookup(s: Surroundings) -> Mask:
    named = s.columns.has_name.nonzero()[0]
    at = named[holds(s.lists.test("address_echo"), s.every.name[named])]
    lookups, asked = Entries(at, s.client[at]), Entries(s.rows, s.client[s.rows])
    when = s.every.history.latest("own_address", lookups, s.columns.ts[at], asked)
    is_recent = (when > 0) & (np.abs(s.columns.ts[s.rows] - when) <= 2 * MINUTE)
    return is_recent & ~s.is_listed("address_echo")
