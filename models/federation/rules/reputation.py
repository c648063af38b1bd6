"""A mean of the agents that behave as training does, with their first layers pruned.

A site that alone holds a class lies far from the others and pulls against them, so neither counts
against it. But training pushes back: when the model moves, an honest update changes against the
move, whatever the site's data, and a negated one changes with it. Compare Zhang et al.,
"FLDetector: Defending Federated Learning Against Model Poisoning Attacks via Detecting Malicious
Clients".
"""

from collections.abc import Sequence

import numpy as np

from models.federation.contribution import Contribution
from models.federation.robust import first_layer, records
from models.federation.robust.records import Records
from models.federation.robust.sketch import WIDTH, sketch, unit
from models.federation.rules.rule import Combined, Gathered
from models.weights import Floats, flatten

TRAIL = 16  # past models whose sketches are kept: more than an update may be late
KEPT = 0.9  # the share of a running cosine that outlasts a round
# An agent's weight falls from whole at a limit to nothing at twice that.
CONTRARY_LIMIT, SHIFT_LIMIT = 0.01, 3.0


def combine(given: Gathered) -> Combined:
    """Whoever loses over half its weight is named as distrusted."""
    model, parts, clipped, worth, memory = given
    salt = memory["salt"] if "salt" in memory else _salt(parts)
    past = memory.get("trail", np.zeros((0, WIDTH), np.float32))
    trail = np.concatenate([sketch(flatten(model.learnt)[None], salt), past])[:TRAIL]
    ages = np.array([part.age for part in parts], np.float32)
    sent = unit(sketch(clipped.updates, salt)) * clipped.lengths[:, None]
    before = records.recall(memory, [part.agent for part in parts])
    now = Records(before.key, sent, ages, _contrariness(before, sent, ages, trail))

    doubt = np.maximum(now.contrary / CONTRARY_LIMIT, 2 * clipped.zeroed)
    layer = first_layer.of(clipped.updates, model)
    if layer is not None and len(parts) > 2:
        doubt = np.maximum(doubt, first_layer.shifts(layer) / SHIFT_LIMIT)
        first_layer.prune(layer)
    # Only a minority can lose weight: if most look wrong, the measure is.
    doubted = doubt > np.sort(doubt)[len(doubt) // 2]
    trust = np.where(doubted, 2 - doubt, 1).clip(0, 1)

    weights = trust * given.members
    step = (weights * worth / weights.sum()).astype(np.float32) @ clipped.updates
    kept = records.remember(memory, now) | {"salt": salt, "trail": trail}
    return Combined(step, trust < 0.5, kept)


def _contrariness(before: Records, sent: Floats, ages: Floats, trail: Floats) -> Floats:
    """The running cosine between the change of an agent's update and the move of the model."""
    known = (before.lag > 0) & (np.maximum(before.lag, ages) < len(trail))
    start, end = (trail[np.where(known, back, 0).astype(int)] for back in (before.lag, ages))
    cosines = (unit(sent - before.latest) * unit(end - start)).sum(axis=1)
    # A round in which the model stood still says nothing, and must not wash a record clean.
    return np.where(cosines == 0, before.contrary, KEPT * before.contrary + (1 - KEPT) * cosines)


def _salt(parts: Sequence[Contribution]) -> Floats:
    """The same when a round is closed again, yet no agent knows the aggregator's exact clock."""
    seen = [(part.arrived, part.delta[-8:].tolist()) for part in parts]
    return records.words(repr(seen).encode())
