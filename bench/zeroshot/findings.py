"""Responses to real findings of a class that the mapper and the known attacks were never shown."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from bench.zeroshot import baselines
from bench.zeroshot.key import added
from bench.zeroshot.lessons import Lessons
from bench.zeroshot.recorded import HARMLESS, Recorded
from bench.zeroshot.scoring import (
    Chooser,
    Marked,
    calibration,
    chooser_of,
    details,
    marked,
    summary,
)
from bench.zeroshot.unseen import attacks_without, reader_without, unnamed
from edge_agent.response.advice.playbook import Response, shipped_responses
from edge_agent.response.advice.selection import Selector
from models.model import Model, shipped
from models.runtime.inference import Scorer
from models.tasks import MAPPER


def selector_without(name: str, playbook: Sequence[Response], mapper: Model) -> Selector:
    selector = Selector(playbook, attacks_without(name), reader_without(name))
    selector.use(Scorer(mapper))
    return selector


def unseen(recorded: Sequence[Recorded]) -> list[Recorded]:
    return [each._replace(findings=[*map(unnamed, each.findings)]) for each in recorded]


def left_out(lessons: Lessons, recorded: Sequence[Recorded]) -> dict[str, Any]:
    episodes, playbook = unseen(recorded), shipped_responses()
    marks = _by_mapper(lessons, episodes, playbook)
    mapper, plain = summary(marks), _by_overlap(episodes, playbook)
    plain["nearest_known"] = _by(episodes, lambda name: baselines.nearest_known(playbook, name))
    constants = {
        response.id: _by(episodes, lambda _, at=at: baselines.constant(playbook, at))  # type: ignore[misc]
        for at, response in enumerate(playbook)
    }
    best = max(constants, key=lambda name: constants[name]["top1"])
    plain["constant"] = {"response": best, **constants[best]}
    gains = {name: round(mapper["top1"] - of["top1"], 3) for name, of in plain.items()}
    return {
        **{f"findings_{name}": mapper[name] for name in ("top1", "pooled")},
        "findings_gain": min(gains.values()),
        "findings_gain_over_overlap": gains["overlap"],
        "findings_gain_over_nearest_known": gains["nearest_known"],
        "harmful": mapper["harmful"],
        "findings_sealed": mapper["sealed"],
        "findings_baselines": plain,
        **{f"findings_{name}": shown for name, shown in details(marks).items()},
        "calibration": calibration(marks),
    }


def added_entries(lessons: Lessons, recorded: Sequence[Recorded]) -> dict[str, Any]:
    """The playbook is an operator's own, of which the mapper has seen no entry."""
    episodes, playbook = unseen(recorded), added("sealed")
    marks = _by_mapper(lessons, episodes, playbook)
    mapper, plain = summary(marks), _by_overlap(episodes, playbook)
    gain = round(mapper["top1"] - plain["overlap"]["top1"], 3)
    return {**mapper, "gain_over_overlap": gain, **plain, "calibration": calibration(marks)}


def named(recorded: Sequence[Recorded]) -> dict[str, Any]:
    """The product as it ships, with nothing left out."""
    playbook = shipped_responses()
    choose = chooser_of(selector_without("", playbook, shipped(MAPPER)), playbook)
    marks = [mark for each in recorded for mark in marked(each, choose)]
    return summary(marks) | {"harmful_choices": details(marks)["harmful_choices"]}


def _by_mapper(
    lessons: Lessons, episodes: Sequence[Recorded], playbook: Sequence[Response]
) -> list[Marked]:
    marks = []
    for each in episodes:
        is_false = each.truth == HARMLESS
        mapper = lessons.mapper("", each.publisher) if is_false else lessons.mapper(each.truth)
        marks += marked(each, chooser_of(selector_without(each.truth, playbook, mapper), playbook))
    return marks


def _by_overlap(episodes: Sequence[Recorded], playbook: Sequence[Response]) -> dict[str, Any]:
    return {
        "overlap": _by(episodes, lambda name: baselines.overlap(playbook, name)),
        "overlap_with_glossary": _by(
            episodes, lambda name: baselines.overlap(playbook, name, True)
        ),
    }


def _by(episodes: Sequence[Recorded], without: Callable[[str], Chooser]) -> dict[str, Any]:
    without = cache(without)
    return summary([mark for each in episodes for mark in marked(each, without(each.truth))])
