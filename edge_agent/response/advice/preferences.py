"""What a site's analysts have decided about the plan's steps, and what the plan makes of that."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from edge_agent.response.entries import APPROVED, OVERRULED
from models.examples import Examples
from models.federation.distilling.plan_distillation import fitted
from models.model import Model, shipped
from models.policy import preference
from models.tasks import PLAN_ANSWERS
from models.weights import Floats
from streams.schema.commands import Feedback, Outcome
from streams.schema.plans import Choice, Do, Listed

MAX_CHOICES, MAX_SHOWN = 128, 1024


class Shown(NamedTuple):
    """A host as a plan listed it, with the id of each action that it could be given."""

    host: Listed
    actions: Mapping[str, Do]


class Preferences:
    """Corrects a plan by the fleet's release and by the site's own decisions."""

    def __init__(self) -> None:
        self.revision = 0  # it goes up with each decision and release
        self._shown: dict[str, tuple[Shown, Sequence[Shown]]] = {}  # by action, with its plan
        self._release = shipped(PLAN_ANSWERS)
        self._weights: Floats | None = None
        self.recall([])

    def use(self, release: Model) -> None:
        self._release = release
        self._changed()

    def learn(self, choice: Choice) -> None:
        """An action's newest decision takes the place of its earlier one."""
        others = [known for known in self.choices if known.id != choice.id]
        self.recall([*others, choice][-MAX_CHOICES:])

    def recall(self, choices: list[Choice]) -> None:
        self.choices = choices
        self._compared: Examples | None = None
        self._changed()

    @property
    def compared(self) -> Examples:
        if self._compared is None:
            self._compared = preference.comparisons(self.choices)
        return self._compared

    def correct(self, hosts: Sequence[Listed]) -> list[tuple[int, Do]]:
        if self._weights is None:
            self._weights = fitted(self._release, self.compared)
        return preference.corrected(self._weights, hosts)

    def show(self, plan: Sequence[Shown]) -> None:
        """Note a plan, so that a later decision can be read against it."""
        for shown in plan:
            for action in shown.actions:
                self._shown.pop(action, None)
                self._shown[action] = shown, plan
        for action in [*self._shown][:-MAX_SHOWN]:
            del self._shown[action]

    def choices_in(self, feedback: Iterable[Feedback]) -> Iterator[Choice]:
        """People's decisions on what a plan has offered, each with what that plan held."""
        earlier = {choice.id: choice for choice in self.choices}
        for each in feedback:
            if not isinstance(each, Outcome) or each.value not in (APPROVED, OVERRULED):
                continue
            is_approved = each.value == APPROVED
            if known := earlier.get(each.id):
                do, host, others = known.do, known.host, known.others
            elif each.id in self._shown:
                shown, plan = self._shown[each.id]
                # The next plan comes seconds later, so this one may list what is decided by now.
                waiting = (
                    s for s in plan if s is not shown and earlier.keys().isdisjoint(s.actions)
                )
                do, host = shown.actions[each.id], shown.host
                others = tuple(s.host for s in waiting if s.host.advised != "wait")
            else:
                continue
            earlier[each.id] = Choice(each.id, do, is_approved, host, others)
            yield earlier[each.id]

    def _changed(self) -> None:
        self._weights = None
        self.revision += 1
