"""Simulated analysts at two sites, and how much of their habit reaches the plan of a third."""

from collections.abc import Callable, Sequence
from random import Random
from statistics import mean
from typing import NamedTuple

from bench.plan.incidents import incidents, planner_of
from edge_agent.fleet.trainer import MIN_EXAMPLES
from edge_agent.response.advice.preferences import Preferences, Shown
from edge_agent.response.entries import APPROVED, OVERRULED
from edge_agent.settings import SiteSettings
from models.federation import compression, rounds
from models.federation.contribution import Contribution
from models.federation.distilling import plan_distillation
from models.model import Model, shipped
from models.tasks import PLAN_ANSWERS, SHIFT
from streams.schema.commands import Outcome
from streams.schema.plans import Do, Listed

DECISIONS, ROUNDS, FLEETS = (0, 3, 5, 10, 20, 40), (1, 5), 10
PLANS, HELD_OUT = 900, 300
SLIPS = 0.1  # the share of decisions that approve any step at random
Course = Sequence[tuple[Listed, Do]]


class Habit(NamedTuple):
    """The hosts that analysts treat in their own way: they take them first, or reject a step."""

    is_about: Callable[[Listed], bool]
    rejects: Do | None = None

    def is_met(self, course: Course) -> bool:
        if self.rejects:
            return all(do != self.rejects for host, do in course if self.is_about(host))
        return self.is_about(course[0][0])


HABITS = {
    "data_theft_first": Habit(lambda host: "exfiltration" in host.facts),
    "examine_suspected_servers": Habit(
        lambda host: {"server", "suspected"} <= {*host.facts}, rejects="contain"
    ),
}
NO_HABIT = Habit(lambda host: host.rank == 1)


class _Kept(Preferences):
    """Keeps the last plan that it was shown."""

    def show(self, plan: Sequence[Shown]) -> None:
        self.plan = [shown.host for shown in plan]


def plans(count: int) -> list[list[Listed]]:
    """By the default settings, for two to six incidents each."""
    draw, kept, made = Random(0), _Kept(), []
    planner = planner_of(SiteSettings(), kept)
    for _ in range(count):
        planner.plan(incidents(draw, draw.randint(2, 6)), (), lambda _: ())
        made.append(kept.plan)
    return made


def course(site: Preferences, plan: Sequence[Listed]) -> Course:
    return [(plan[at], do) for at, do in site.correct(plan)]


def taught(habit: Habit, met: Sequence[Sequence[Listed]], draw: Random) -> Preferences:
    """A site after one decision on each of these plans."""
    site = Preferences()
    for number, plan in enumerate(met):
        site.show([Shown(h, {f"{number} {h.rank} {do}": do for do in h.offered}) for h in plan])
        host = next(filter(habit.is_about, plan))
        do, value = (habit.rejects, OVERRULED) if habit.rejects else (host.advised, APPROVED)
        if draw.random() < SLIPS:
            host = draw.choice(plan)
            do, value = host.advised, APPROVED
        for choice in site.choices_in([Outcome(f"{number} {host.rank} {do}", (), "", value)]):
            site.learn(choice)
    return site


def update_of(site: Preferences, head: Model, name: str) -> Contribution:
    delta = plan_distillation.trained(head, site.compared)[SHIFT] - head.weights[SHIFT]
    packed = compression.pack(delta.ravel(), compression.DEFAULT_COMPRESSION)
    return Contribution(name, 0, len(site.compared), compression.unpack(packed, head.size))


def run() -> dict[str, object]:
    every = plans(PLANS)
    found = {name: _of_habit(habit, every) for name, habit in HABITS.items()}
    return found | {"no_habit": _of_habit(NO_HABIT, every)}


def _of_habit(habit: Habit, every: list[list[Listed]]) -> dict[int, dict[str, float]]:
    """By each site's decisions: the share of new plans with such a host that meet the habit."""
    tests, pool = (
        [plan for plan in part if any(map(habit.is_about, plan))]
        for part in (every[:HELD_OUT], every[HELD_OUT:])
    )

    def share(site: Preferences) -> float:
        return mean(habit.is_met(course(site, plan)) for plan in tests)

    def fleet(decisions: int, draw: Random) -> dict[str, float]:
        sites = {name: taught(habit, draw.sample(pool, decisions), draw) for name in "ab"}
        shares, third = {"own_site_alone": share(sites["a"])}, Preferences()
        training = {name: s for name, s in sites.items() if len(s.compared) >= MIN_EXAMPLES}
        current = rounds.Round(shipped(PLAN_ANSWERS))
        for number in range(1, max(ROUNDS) + 1):
            if parts := [update_of(site, current.model, name) for name, site in training.items()]:
                current = rounds.close(current, parts, plan_distillation.is_sound).following
            if number in ROUNDS:
                third.use(current.model)
                shares[f"third_site_after_round_{number}"] = share(third)
        return shares

    def averaged(decisions: int) -> dict[str, float]:
        fleets = [fleet(decisions, Random(seed)) for seed in range(FLEETS)]
        return {name: round(mean(each[name] for each in fleets), 3) for name in fleets[0]}

    return {decisions: averaged(decisions) for decisions in DECISIONS}
