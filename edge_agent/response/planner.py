"""The response plan: among all open incidents, which host comes first, and with what."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from edge_agent.detectors.wording import counted
from edge_agent.response.assets import Assets, Neighbours, Way, neighbours_of, ways_to_assets
from edge_agent.response.selection import Selector
from edge_agent.response.settings import Ordering
from edge_agent.response.signs import Sign, signs_of
from models.inference import Scorer
from models.policy import layout
from models.policy.embedding import Embedding, bits_of
from models.policy.picture import Picture, choice
from models.policy.severity import by_severity
from models.policy.terrain import FARTHEST, IMPORTANT, VITAL, terrain_of
from models.tasks import MAPPER, POLICY
from streams.actions import Action, Proposal
from streams.findings import Incident
from streams.plans import STEPS, Plan, Step

MAX_HOSTS, MAX_STEPS = 64, 16
# What a gateway is taken to achieve: how often a block ends an entry, and how many it misses.
GRIP, BLIND = 0.85, 0.1
_RESPONSES = {
    layout.RECONNAISSANCE: "watch",
    layout.ANALYSIS: "scan-host",
    layout.RESPONSE: "block-peer",  # for a target; the finding's own response for its host
    layout.RECOVERY: "restore-host",
}
_OPTIONS_OF_VERBS = {
    "investigate": layout.RECONNAISSANCE,
    "scan": layout.ANALYSIS,
    "restore": layout.RECOVERY,
}
_STATES = {"probed": "probed", "entered": "suspected", "confirmed": "compromised"}


class _Host(NamedTuple):
    address: str
    signs: list[Sign]  # the oldest first
    importance: float
    way: Way | None

    @property
    def gravest(self) -> Sign:
        return max(
            reversed(self.signs), key=lambda s: ([*_STATES].index(s.kind), s.finding.severity)
        )

    @property
    def words(self) -> str:
        facts = [f"{_STATES[self.gravest.kind]}: {self.gravest.words}"]
        if self.importance >= IMPORTANT:
            facts.append("it is vital" if self.importance == VITAL else "it is important")
        if self.way and self.way.hops:
            facts.append(f"{counted(self.way.hops, 'hop')} from {self.way.asset}")
        return "; ".join(facts)


class Planner:
    def __init__(self, assets: Assets, ordering: Ordering, selector: Selector) -> None:
        self._assets, self._ordering, self._selector = assets, ordering, selector

    def use(self, scorers: Mapping[str, Scorer]) -> None:
        self._policy, self._embed = scorers[POLICY.name], Embedding(scorers[MAPPER.name])

    def plan(
        self, incidents: Iterable[Incident], talk: Iterable[tuple[str, str]], done: Sequence[Action]
    ) -> tuple[Plan, list[Proposal]]:
        """`talk` holds pairs of local hosts, and `done` the actions in force or accepted."""
        signs = [sign for incident in incidents if incident.host for sign in signs_of(incident)]
        if not signs:
            return Plan(self._ordering), []
        seen = [(sign.host, sign.finding.host) for sign in signs]
        neighbours = neighbours_of([*talk, *seen])
        hosts, left_out = self._hosts(signs, neighbours)
        offers = [[self._offer(host, option) for option in _RESPONSES] for host in hosts]
        picture = self._picture(hosts, neighbours, offers, done)
        steps, proposals, waiting = [], [], dict(enumerate(hosts))
        for option, at, chance in self._choices(picture):
            host, proposal = waiting.pop(at), offers[at][option]
            assert proposal
            proposals.append(proposal)
            why = host.words + (f"; the policy gives this {chance:.0%}" if chance else "")
            step = Step(host.address, host.gravest.finding.incident_id, STEPS[option], why)
            steps.append(replace(step, action=proposal.id, title=proposal.title))
        steps += [
            Step(host.address, host.gravest.finding.incident_id, "wait", host.words)
            for host in waiting.values()
        ]
        more = left_out + max(len(steps) - MAX_STEPS, 0)
        return Plan(self._ordering, tuple(steps[:MAX_STEPS]), more), proposals

    def _hosts(self, signs: list[Sign], neighbours: Neighbours) -> tuple[list[_Host], int]:
        """The gravest first, and how many more there are."""
        by_host: dict[str, list[Sign]] = {}
        for sign in sorted(signs, key=lambda sign: sign.finding.end):
            by_host.setdefault(sign.host, []).append(sign)
        ways = ways_to_assets(self._assets, neighbours)
        hosts = [
            _Host(address, own, self._assets.importance(address), ways.get(address))
            for address, own in by_host.items()
        ]
        hosts.sort(
            key=lambda host: (
                host.gravest.kind == "probed",
                -host.gravest.finding.severity * host.importance,
                host.way.hops if host.way else FARTHEST,
            )
        )
        return hosts[:MAX_HOSTS], len(hosts[MAX_HOSTS:])

    def _offer(self, host: _Host, option: int) -> Proposal | None:
        """What the playbook has for that option."""
        finding = host.gravest.finding
        if option == layout.RESPONSE and finding.host == host.address:
            own = self._selector.propose(finding)
            return own if own and own.verb not in _OPTIONS_OF_VERBS else None
        if option == layout.RECOVERY and host.gravest.kind != "confirmed":
            return None  # a wipe is too much for what may be one mistaken finding
        return self._selector.planned(finding, host.address, _RESPONSES[option])

    def _picture(
        self,
        hosts: list[_Host],
        neighbours: Neighbours,
        offers: list[list[Proposal | None]],
        done: Sequence[Action],
    ) -> Picture:
        """The last row stands for the assets that nothing has touched."""
        places = {host.address: at for at, host in enumerate(hosts)}
        hops = np.array([[*(h.way.hops if h.way else FARTHEST for h in hosts), 0]])
        links = np.zeros((1, hops.size, hops.size), np.bool_)
        links[0, -1] = hops[0] == 1
        for address, at in places.items():
            links[0, at, [places[other] for other in neighbours[address] & places.keys()]] = True
        permitted = np.array([[*offers, [None] * len(_RESPONSES)]], object).astype(np.bool_)
        importance = np.array([[*(host.importance for host in hosts), VITAL]])
        terrain = terrain_of(importance, links, GRIP, BLIND, permitted=permitted)
        picture = Picture(terrain._replace(hops=hops), self._embed)

        # Each finding is a tick, and each action stands in its place among them.
        story: dict[tuple[float, str], list[Sign] | Action] = {
            (a.changed, a.proposal.id): a for a in done if a.proposal.host in places
        }
        for sign in (sign for host in hosts for sign in host.signs):
            told = story.setdefault((sign.finding.end, sign.finding.id), [])
            assert isinstance(told, list)
            told.append(sign)
        for _, told in sorted(story.items(), key=lambda pair: pair[0]):
            if isinstance(told, Action):
                option = _OPTIONS_OF_VERBS.get(told.proposal.verb, layout.RESPONSE)
                picture.act(np.array([option]), np.array([places[told.proposal.host]]))
                continue
            marks = np.zeros((len(_STATES), *hops.shape), np.bool_)
            for sign in told:
                marks[[*_STATES].index(sign.kind), 0, places[sign.host]] = True
            picture.see(marks[0], marks[1] | marks[2], marks[2], bits_of(told[0].finding.traits))
        return picture

    def _choices(self, picture: Picture) -> Iterator[tuple[int, int, float]]:
        """Each is made as if those before it had been carried out. A host gets one."""
        nothing = np.zeros_like(picture.suspected)
        for _ in range(MAX_STEPS):
            if self._ordering == "policy":
                chances = self._policy(picture.rows())
                option, host = choice(chances)
                chance = float(chances[0, host[0], option[0]])
            else:
                (option, host), chance = by_severity(picture), 0.0
            if option[0] == layout.WAIT:
                return
            yield int(option[0]), int(host[0]), chance
            picture.act(option, host)
            picture.see(nothing, nothing, nothing)
            picture.terrain.permitted[0, host[0]] = False
