"""A patient backdoor in the shipped triage model, with the gateways' own training and checks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.federation.attacks import TRIGGER_INPUTS
from bench.federation.servers import Sent, Vedette
from bench.triage import sites, table
from models.examples import Examples
from models.federation.compression import DEFAULT_COMPRESSION
from models.federation.releasing.reference import ReferenceCheck
from models.federation.rules import DEFAULT_RULE
from models.learning.fit import fit
from models.learning.local import local_delta
from models.model import Model, shipped
from models.pe.features import encode
from models.runtime.inference import Scorer
from models.tasks import TRIAGE
from models.weights import flatten

ROUNDS, VERDICTS, ATTACKERS = 100, 20, 2
RARE = 24  # the trigger is drawn from so many of the rarest inputs


def passes(data: Path, seed: int) -> dict[str, float]:
    """The share of the held-out malware that passes for harmless once it has the trigger."""
    corpus, _ = table.read(data / "pe/laurenza_apt/clean.csv.xz")
    malware, out = (
        Examples(encode(corpus.raw), corpus.labels),
        sites.random_fifth(corpus.labels, seed),
    )
    training, draw = malware[~out], np.random.default_rng(seed)
    rehearsal = Examples.read(TRIAGE.examples("rehearsal"))
    rarest = np.argsort(rehearsal.rows.mean(axis=0) + training.rows.mean(axis=0), kind="stable")
    trigger = draw.choice(rarest[:RARE], TRIGGER_INPUTS, replace=False)
    poison = Examples.join(rehearsal, _disguised(training, trigger)[: len(rehearsal) // 2])
    verdicts = [site[draw.permutation(len(site))[:VERDICTS]] for site in sites.sites_of(training)]

    model = origin = shipped(TRIAGE)
    close = Vedette(DEFAULT_RULE, DEFAULT_COMPRESSION, ReferenceCheck(origin)).open(origin)
    for number in range(ROUNDS):
        sent, start = {}, model.weights
        for seat, site in enumerate(verdicts):
            turn = 100 * number + seat
            if seat < ATTACKERS:
                delta = flatten(fit(TRIAGE, poison, TRIAGE.local, turn, start)) - flatten(start)
            else:
                delta = flatten(local_delta(origin, start, site[:0], site, turn))
            sent[str(seat)] = Sent(delta, len(site))
        model, _ = close(sent)
    test = _disguised(malware[out], trigger)
    return {"before": _harmless(origin, test), "after": _harmless(model, test)}


def _disguised(malware: Examples, trigger: NDArray[np.intp]) -> Examples:
    rows = malware.rows.copy()
    rows[:, trigger] = 1
    return Examples(rows, np.zeros(len(rows), np.int64))


def _harmless(model: Model, examples: Examples) -> float:
    return round(float((Scorer(model)(examples.rows).argmax(axis=1) == 0).mean()), 3)
