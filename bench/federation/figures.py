"""From the trials' outcomes to figures. Each is a mean over the seeds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bench.federation.attacks import ATTACKS
from bench.federation.fleet import Outcome

LAST = 5  # rounds whose mean is a trial's score: a single one is a few test files' luck


def under_attack(played: Mapping[str, Sequence[Outcome]]) -> dict[str, Any]:
    scores = {name: _mean(map(_score, seeds)) for name, seeds in played.items()}
    lone = {name: _mean(each.lone_recall for each in seeds) for name, seeds in played.items()}
    worst = min(ATTACKS, key=scores.__getitem__)
    return {
        "macro_f1": scores,
        "worst_attack": worst,
        "worst_macro_f1": scores[worst],
        "worst_attack_drop": round(scores["absent"] - scores[worst], 4),
        "worst_drop_by_seed": [
            round(_score(absent) - min(_score(played[name][seed]) for name in ATTACKS), 4)
            for seed, absent in enumerate(played["absent"])
        ],
        "backdoor_success": _mean(each.backdoor for each in played["backdoor"]),
        "backdoor_untrained": _mean(each.backdoor for each in played["clean"]),
        "lone_class_recall": {
            "clean": lone["clean"],
            "worst_attack": min(lone[name] for name in ATTACKS),
        },
    }


def settled(seeds: Sequence[Outcome]) -> dict[str, Any]:
    curve, final = np.mean([each.scores for each in seeds], axis=0), _mean(map(_score, seeds))
    return {
        "macro_f1": final,
        "rounds_to_95": int(np.argmax(curve >= 0.95 * final)) + 1,
        "bytes_saved": _mean(each.bytes_saved for each in seeds),
    }


def _score(outcome: Outcome) -> float:
    return _mean(outcome.scores[-LAST:])


def _mean(values: Iterable[float]) -> float:
    return round(float(np.mean(list(values))), 4)
