"""The response plan: among all open incidents, which host comes first, and with what."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice

from msgspec.structs import replace

from edge_agent.response.advice import ordering
from edge_agent.response.advice.assets import Neighbours, neighbours_of, ways_to_assets
from edge_agent.response.advice.hosts import History
from edge_agent.response.advice.offers import Host
from edge_agent.response.advice.preferences import Preferences, Shown
from edge_agent.response.advice.selection import Selector
from edge_agent.response.advice.signs import Sign, signs_of
from edge_agent.settings import SiteSettings
from models.runtime.inference import Scorer
from models.tasks import POLICY
from streams.schema.actions import Proposal
from streams.schema.findings import Incident
from streams.schema.plans import STEPS, Listed, Plan, Step

MAX_HOSTS, MAX_STEPS = 64, 16


class Planner:
    """Orders the hosts of open incidents, and chooses the next step for each."""

    def __init__(
        self, settings: SiteSettings, selector: Selector, preferences: Preferences
    ) -> None:
        self._assets, self._ordering = settings.assets, settings.response.order_by
        self._selector, self._share = selector, settings.own_share
        self._preferences = preferences

    def use(self, scorers: Mapping[str, Scorer]) -> None:
        self._policy = scorers[POLICY.name]

    def plan(
        self, incidents: Iterable[Incident], talk: Iterable[tuple[str, str]], actions_of: History
    ) -> tuple[Plan, list[Proposal]]:
        """With the proposals that are new. `talk` holds pairs of local hosts."""
        signs = [sign for incident in incidents if incident.host for sign in signs_of(incident)]
        if not signs:
            return Plan(self._ordering), []
        talk = talk if self._assets.vital or self._assets.important else ()  # it takes time to list
        neighbours = neighbours_of([*talk, *((sign.host, sign.finding.host) for sign in signs)])
        hosts = self._hosts(signs, neighbours, cache(actions_of))
        weighed = hosts[:MAX_HOSTS]
        if self._ordering == "policy":
            turns = ordering.by_policy(weighed, neighbours, self._policy)
        else:
            turns = ordering.by_severity(weighed)
        listed = [*islice(turns, MAX_STEPS)]
        shown = [self._shown(*turn, rank) for rank, turn in enumerate(listed, start=1)]
        self._preferences.show(shown)
        steps, new = [], []
        for place, (at, do) in enumerate(self._preferences.correct([s.host for s in shown])):
            host, option = listed[at]
            proposal = [*host.offers, None][STEPS.index(do)]
            reason = "; ".join((host.words, *(host.caveats(proposal) if proposal else ())))
            if do != STEPS[option]:
                reason += "; analysts prefer this step for such hosts"
            elif place < at:
                reason += "; analysts take such hosts sooner"
            step = Step(host.address, host.most_severe.finding.incident_id, do, reason)
            if proposal:
                new += [proposal] * host.is_new(proposal)
                identity, target = self._id_of(host, proposal), str(proposal.target)
                step = replace(step, action=identity, title=proposal.title, target=target)
            steps.append(step)
        return Plan(self._ordering, tuple(steps), len(hosts) - len(steps)), new

    def _hosts(self, signs: list[Sign], neighbours: Neighbours, history: History) -> list[Host]:
        """By severity times importance, with those that were only probed last."""
        by_host: dict[str, list[Sign]] = {}
        # By their starts, since an end moves on with the traffic and equal hosts would swap places.
        for sign in sorted(signs, key=lambda sign: (sign.finding.start, sign.finding.id)):
            by_host.setdefault(sign.host, []).append(sign)
        roles = {host: role for sign in signs for host, role in sign.finding.roles.items()}
        ways, importance = ways_to_assets(self._assets, neighbours), self._assets.importance
        hosts = [
            Host(
                address, own, importance(address), ways.get(address), roles, history, self._selector
            )
            for address, own in by_host.items()
        ]
        entered = (sign for sign in signs if sign.kind == "entered")
        spreading = {sign.finding.host for sign in entered if sign.host != sign.finding.host}
        return sorted(
            hosts,
            key=lambda host: (
                host.is_only_probed,
                -(host.most_severe.finding.severity + (host.most_severe.kind == "confirmed"))
                * host.importance,
                host.hops,
                host.address not in spreading,
            ),
        )

    def _shown(self, host: Host, option: int, rank: int) -> Shown:
        offers = zip(STEPS, host.offers, strict=False)
        actions = {self._id_of(host, proposal): do for do, proposal in offers if proposal}
        return Shown(Listed(host.facts, rank, STEPS[option], (*actions.values(),)), actions)

    def _id_of(self, host: Host, proposal: Proposal) -> str:
        """As the ledger has it, or will."""
        return self._share.own_id(proposal.id) if host.is_new(proposal) else proposal.id
