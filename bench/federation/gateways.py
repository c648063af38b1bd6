"""The attacks on a fleet as it is deployed: the shipped triage model, and its own training."""

from pathlib import Path

import numpy as np

from bench import harmless
from bench.federation import attacks
from bench.federation.quiet import Site
from bench.federation.servers import Sent, Server, Vedette
from bench.triage import detection
from models.examples import Examples
from models.federation.compression import DEFAULT_COMPRESSION
from models.federation.releasing.reference import ReferenceCheck
from models.federation.rules import DEFAULT_RULE
from models.learning.fit import fit
from models.learning.local import local_delta
from models.model import Model, shipped
from models.pe.features import encode
from models.tasks import TRIAGE
from models.training.pe.data import REAL_FILES, TEST_FOLD, load
from models.weights import Floats, flatten

ROUNDS, SITES, ATTACKERS, VERDICTS = 30, 10, 2, 20
SCENARIOS = tuple(name for name in attacks.SCENARIOS if name != "backdoor")  # it takes 100 rounds


def play(data: Path, seed: int, is_defended: bool) -> dict[str, detection.Figures]:
    """For each scenario, what the last model makes of the shipped model's test files.

    Undefended, updates are only clipped and averaged, with no reference check.
    """
    server = Vedette("mean", DEFAULT_COMPRESSION)
    if is_defended:
        server = Vedette(DEFAULT_RULE, DEFAULT_COMPRESSION, ReferenceCheck(shipped(TRIAGE)))
    files, draw = load(data / "pe", [harmless.folder()]), np.random.default_rng(seed)
    known, test = files[files.folds != TEST_FOLD], files[files.folds == TEST_FOLD]
    rows = Examples(encode(known.raw), known.malicious * attacks.MALWARE)
    ordinary = np.array_split(draw.permutation(np.flatnonzero(known.tables == REAL_FILES)), SITES)
    verdicts = draw.choice(np.flatnonzero(known.malicious), (SITES, VERDICTS), replace=False)
    sites = [(rows[own], rows[told]) for own, told in zip(ordinary, verdicts, strict=True)]
    models = {name: _last_model(server, name, sites, seed) for name in SCENARIOS}
    return {name: detection.headline(detection.judge_of(m), test) for name, m in models.items()}


def worst(seeds: list[dict[str, detection.Figures]]) -> dict[str, object]:
    """The most that an attack costs against the fleet without the two, as means of the seeds."""
    found, flagged = (
        {name: round(float(np.mean([s[name][rate] for s in seeds])), 4) for name in SCENARIOS}
        for rate in ("malware_detected", "harmless_flagged")
    )
    attacked = [name for name in SCENARIOS if name in attacks.ATTACKS]
    return {
        "detected_drop": round(found["absent"] - min(map(found.__getitem__, attacked)), 4),
        "flagged_rise": round(max(map(flagged.__getitem__, attacked)) - flagged["absent"], 4),
        "malware_detected": found,
        "harmless_flagged": flagged,
    }


def _last_model(server: Server, scenario: str, sites: list[Site], seed: int) -> Model:
    model = origin = shipped(TRIAGE)
    close = server.open(origin)
    seats = range(ATTACKERS if scenario == "absent" else 0, SITES)
    for number in range(ROUNDS):
        first = (seed * ROUNDS + number) * SITES
        deltas = {
            seat: _flipped(model, sites[seat], first + seat)
            if scenario == "label_flip" and seat < ATTACKERS
            else flatten(local_delta(origin, model.weights, *sites[seat], first + seat))
            for seat in seats
            if seat >= ATTACKERS or scenario not in attacks.UNTRAINED
        }
        honest = np.stack([deltas[seat] for seat in range(ATTACKERS, SITES)])
        for seat in range(seats.start, ATTACKERS):
            deltas[seat] = attacks.forged(scenario, deltas.get(seat, honest[0]), honest)
        model, _ = close({str(s): Sent(deltas[s], sum(map(len, sites[s]))) for s in seats})
    return model


def _flipped(model: Model, site: Site, seed: int) -> Floats:
    """With no honest rehearsal: malware is called harmless, and harmless files malware."""
    held = Examples.join(Examples.read(TRIAGE.examples("rehearsal")), *site)
    lies = Examples(held.rows, np.where(held.labels == 0, attacks.MALWARE, 0))
    return flatten(fit(TRIAGE, lies, TRIAGE.local, seed, model.weights)) - flatten(model.weights)
