"""Real intrusions through the whole pipeline: the policy's plans beside severity's."""

from collections.abc import Iterator
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple, get_args

from bench.plan.truth import MOMENTS, Intrusion, intrusions, least_gain
from bench.truth import all_events
from edge_agent import offline
from edge_agent.pipeline import Pipeline
from edge_agent.response.advice.assets import Assets
from edge_agent.response.settings import Ordering, ResponseSettings
from edge_agent.settings import SiteSettings
from models.model import starting_models
from models.network.site.topology import Network
from streams.schema.plans import Plan

ORDERINGS: tuple[Ordering, ...] = get_args(Ordering)


class Judged(NamedTuple):
    """A plan, its score, and how many of its steps would do harm."""

    plan: Plan
    score: float
    harmful: int


class Moment(NamedTuple):
    """Both plans for one moment of an intrusion."""

    intrusion: str
    has_assets: bool
    by: dict[Ordering, Judged]


def moments(data: Path, intrusion: Intrusion) -> Iterator[Moment]:
    files = sorted(path for pattern in intrusion.files for path in data.glob(pattern))
    events = all_events(files, intrusion.name)
    start = min(event.ts for event in events)
    with closing(Pipeline("replay", SiteSettings(), starting_models().values())) as pipeline:
        for part in range(MOMENTS):
            begin, end = (len(events) * each // MOMENTS for each in (part, part + 1))
            list(offline.run(pipeline, events[begin:end]))
            seconds = max(event.end for event in events[:end]) - start
            for vital in ((), intrusion.assets):
                by = {
                    each: _judged(pipeline, intrusion, each, vital, seconds) for each in ORDERINGS
                }
                yield Moment(intrusion.name, bool(vital), by)


def run(data: Path) -> dict[str, object]:
    # `python -m bench.data` does not make the folder of the alerts.
    left_out = [
        each.name for each in intrusions() if not (data / each.files[0].split("/")[0]).exists()
    ]
    every = {
        each.name: [*moments(data, each)] for each in intrusions() if each.name not in left_out
    }
    scores = {name: _scores(own) for name, own in every.items()}
    gains = [each["policy"] - each["severity"] for each in scores.values()]
    flat = [moment for own in every.values() for moment in own]
    harmful = {each: sum(m.by[each].harmful for m in flat) for each in ORDERINGS}
    several = [m for m in flat if len(m.by["policy"].plan.steps) > 1]

    def differ(*fields: str) -> int:
        def course(moment: Moment, ordering: Ordering) -> list[object]:
            return [getattr(*each) for each in product(moment.by[ordering].plan.steps, fields)]

        return sum(course(moment, "policy") != course(moment, "severity") for moment in flat)

    return {
        "intrusions": len(every),
        "left_out": left_out,
        "plans": len(flat),
        "plans_of_several_hosts": len(several),
        "orders_differ": differ("host"),
        "orders_or_steps_differ": differ("host", "do"),
        "score": _scores(flat),
        "score_with_assets": _scores([m for m in flat if m.has_assets]),
        "score_without_assets": _scores([m for m in flat if not m.has_assets]),
        "harmful_steps": harmful,
        "policy_better_on": sum(gain > 0 for gain in gains),
        "policy_worse_on": sum(gain < 0 for gain in gains),
        "least_gain": round(least_gain(gains), 4),
        "policy_wins": least_gain(gains) > 0 and harmful["policy"] <= harmful["severity"],
        "by_intrusion": scores,
    }


def _judged(
    pipeline: Pipeline, told: Intrusion, ordering: Ordering, vital: tuple[str, ...], seconds: float
) -> Judged:
    assets, response = Assets(vital=(*map(Network, vital),)), ResponseSettings(order_by=ordering)
    pipeline.advice.configure(SiteSettings(assets=assets, response=response))
    plan, proposals = pipeline.advice.plan()
    score = told.score(plan, {proposal.id: proposal for proposal in proposals}, seconds)
    return Judged(plan, score, sum(map(told.is_harmful, proposals)))


def _scores(some: list[Moment]) -> dict[Ordering, float]:
    return {each: round(mean(m.by[each].score for m in some), 4) for each in ORDERINGS}
