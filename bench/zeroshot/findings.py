"""Responses to findings of a class that the mapper and the known attacks were never shown."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from bench.network.experiments import detect
from bench.truth import Recording
from bench.zeroshot.attack import Catalogue
from bench.zeroshot.fitting import FAMILIES, FITTING
from edge_agent.response.playbook import known_attacks, shipped_responses
from edge_agent.response.selection import Selector
from models.inference import Scorer
from streams.findings import Finding

Classes = dict[str, list[Finding]]


def real(public: Iterable[Recording]) -> Classes:
    """Each finding that names an episode, under the episode's class."""
    classes: Classes = {name: [] for name in FITTING}
    for recording in public:
        for finding in detect(recording.events, []):
            named = [e.behaviour for e in recording.episodes if e.is_named_by(finding)]
            if named:
                classes[finding.behaviour if finding.behaviour in named else named[0]].append(
                    finding
                )
    return classes


def left_out(catalogue: Catalogue, classes: Classes) -> dict[str, object]:
    chosen = {name: _choices(catalogue, name, found) for name, found in classes.items()}
    right = {name: [each in FITTING[name] for each in of] for name, of in chosen.items()}
    top1 = float(np.mean([np.mean(of) for of in right.values()]))
    # The constant answer is credited even where the finding gives it no target.
    constant, fitted = Counter(each for of in FITTING.values() for each in of).most_common(1)[0]
    return {
        "findings_top1": round(top1, 3),
        "findings_gain": round(top1 - fitted / len(FITTING), 3),
        "best_constant": {constant: round(fitted / len(FITTING), 3)},
        "findings_pooled": round(float(np.concatenate(list(right.values())).mean()), 3),
        "findings_by_class": {
            name: {"fitting": f"{sum(of)} of {len(of)}", "chosen": Counter(chosen[name])}
            for name, of in right.items()
        },
    }


def _choices(catalogue: Catalogue, name: str, findings: list[Finding]) -> list[str]:
    attacks = [attack for attack in known_attacks() if attack.behaviour != name]
    lexicon, model = catalogue.fit(attacks, ~np.isin(catalogue.families, FAMILIES[name]))
    selector = Selector(shipped_responses(), attacks, lexicon)
    selector.use(Scorer(model))
    unnamed = (replace(finding, behaviour="unknown", attack=None) for finding in findings)
    return [proposal.response if proposal else "" for proposal in map(selector.propose, unnamed)]
