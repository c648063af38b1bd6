"""Choices against the answer key. Each episode counts once, however many findings it has."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bench.zeroshot.key import keys
from bench.zeroshot.recorded import HARMLESS, Recorded
from edge_agent.response.advice.playbook import Response
from edge_agent.response.advice.selection import SURE, Selector
from streams.schema.actions import Target
from streams.schema.findings import Finding

_BANDS = (0.0, SURE, 0.85, 1.01)


class Chosen(NamedTuple):
    """A response with its target, and the chance that the chooser gave it."""

    response: Response
    target: Target
    chance: float = 0.0
    asks: bool = False


Chooser = Callable[[Finding], Chosen | None]


class Marked(NamedTuple):
    """One finding's choice, judged."""

    episode: Recorded
    response: str
    chance: float
    asks: bool
    fits: bool
    harms: bool

    @property
    def share(self) -> float:
        return 1 / len(self.episode.findings)


def chooser_of(selector: Selector, playbook: Sequence[Response]) -> Chooser:
    entries = {response.id: response for response in playbook}

    def choose(finding: Finding) -> Chosen | None:
        proposal = selector.propose(finding)
        if not proposal or proposal.response not in entries:
            return None
        asks = proposal.method == "ask"
        return Chosen(entries[proposal.response], proposal.target, proposal.chance, asks)

    return choose


def marked(episode: Recorded, choose: Chooser) -> list[Marked]:
    key = keys()[episode.name]
    return [
        Marked(episode, c.response.id, c.chance, c.asks, key.fits(*c[:2]), key.harms(*c[:2]))
        if c
        else Marked(episode, "none", 0.0, True, False, False)
        for c in map(choose, episode.findings)
    ]


def mean(marks: Iterable[Marked], field: str) -> float:
    values, shares = zip(*((getattr(mark, field), mark.share) for mark in marks), strict=True)
    return round(float(np.average(values, weights=shares)), 3)


def by_class(marks: Iterable[Marked]) -> dict[str, list[Marked]]:
    """Of the attacks."""
    classes = defaultdict(list)
    for mark in (mark for mark in marks if mark.episode.truth != HARMLESS):
        classes[mark.episode.truth].append(mark)
    return dict(sorted(classes.items()))


def summary(marks: Sequence[Marked]) -> dict[str, Any]:
    """`top1` is the mean over classes, `pooled` over episodes, and `harmful` over all rows."""

    def of(some: Sequence[Marked]) -> dict[str, float]:
        classes = by_class(some).values()
        return {
            "top1": round(float(np.mean([mean(each, "fits") for each in classes])), 3),
            "pooled": mean((mark for each in classes for mark in each), "fits"),
            "harmful": mean(some, "harms"),
        }

    return {**of(marks), "sealed": of([mark for mark in marks if mark.episode.is_sealed])}


def details(marks: Sequence[Marked]) -> dict[str, Any]:
    """Of the open publishers."""
    shown = [mark for mark in marks if not mark.episode.is_sealed]
    return {
        "by_class": {
            name: {"fitting": mean(own, "fits"), "chosen": Counter(m.response for m in own)}
            for name, own in by_class(shown).items()
        },
        "harmful_choices": sorted({f"{m.episode.name} {m.response}" for m in shown if m.harms}),
    }


def calibration(marks: Sequence[Marked]) -> dict[str, Any]:
    """For each band of the chance that was given to attacks' responses, how often they fitted."""
    attacks = [mark for own in by_class(marks).values() for mark in own]
    places = np.digitize([mark.chance for mark in attacks], _BANDS) - 1
    bands, total = {}, sum(mark.share for mark in attacks)
    for place in sorted({*places.tolist()}):
        own = [mark for mark, at in zip(attacks, places, strict=True) if at == place]
        share = round(sum(mark.share for mark in own) / total, 3)
        bands[_BANDS[place]] = {
            "share": share,
            "said": mean(own, "chance"),
            "was": mean(own, "fits"),
        }
    error = sum(band["share"] * abs(band["said"] - band["was"]) for band in bands.values())
    false = [mark for mark in marks if mark.episode.truth == HARMLESS]
    return {
        "error": round(error, 3),
        "from": bands,
        "asked": mean(attacks, "asks"),
        "asked_of_false_findings": mean(false, "asks"),
        "fitting_when_sure": mean((mark for mark in attacks if not mark.asks), "fits"),
    }
