"""Advice as the pipeline and the response service use it."""

from collections.abc import Mapping

from edge_agent.correlation.correlator import Correlator
from edge_agent.response.advice.hosts import History
from edge_agent.response.advice.planner import Planner
from edge_agent.response.advice.playbook import known_attacks, read_playbook
from edge_agent.response.advice.preferences import Preferences
from edge_agent.response.advice.selection import Selector
from edge_agent.response.safety.site_view import SiteView
from edge_agent.settings import SiteSettings
from models.mapper.lexicon import shipped_lexicon
from models.mapper.reader import Reader
from models.runtime.inference import Scorer
from models.tasks import MAPPER
from streams.schema.actions import Proposal
from streams.schema.commands import Outcome
from streams.schema.plans import Plan


class Advisor:
    """One site's selector, which proposes a response to a finding, and its planner."""

    def __init__(
        self,
        settings: SiteSettings,
        scorers: Mapping[str, Scorer],
        correlation: Correlator,
        view: SiteView,
    ) -> None:
        self._scorers, self._correlation, self._view = scorers, correlation, view
        self.preferences, self._builds = Preferences(), 0
        self._build(settings, outcomes=[])

    def configure(self, settings: SiteSettings) -> None:
        """A playbook that cannot be read raises BadConfiguration, and changes nothing."""
        self._build(settings, self.selector.outcomes)

    @property
    def revision(self) -> int:
        """It goes up whenever the same findings may give another plan."""
        return self._builds + self.preferences.revision

    def use(self, scorers: Mapping[str, Scorer]) -> None:
        self._scorers = scorers
        self.selector.use(scorers[MAPPER.name])
        self._planner.use(scorers)

    def plan(self, actions_of: History = lambda _: ()) -> tuple[Plan, list[Proposal]]:
        """The next steps for the open incidents, and those of their proposals that are new."""
        incidents = self._correlation.store.open
        return self._planner.plan(incidents, self._view.local_pairs(), actions_of)

    def _build(self, settings: SiteSettings, outcomes: list[Outcome]) -> None:
        playbook = read_playbook(settings.playbook)
        self.selector = Selector(playbook, known_attacks(), Reader(shipped_lexicon()))
        self._planner = Planner(settings, self.selector, self.preferences)
        self.use(self._scorers)
        self.selector.recall(outcomes)
        self._builds += 1
