"""A mean in which an agent weighs what its conduct over the last rounds has earned.

A site that holds a rare class lies far from the others, so distance says little. Two things do:

- Training pushes back. When the model moves, an honest update changes against the move, whatever
  the site's data; a negated one changes with it. Compare Zhang et al., "FLDetector: Defending
  Federated Learning Against Model Poisoning Attacks via Detecting Malicious Clients".
- A site with false labels keeps pulling hard against all the others. It shows in running means
  (Karimireddy et al., "Learning from History for Byzantine Robust Optimization").
"""

from collections.abc import Sequence

import numpy as np

from models.federation import records
from models.federation.clipping import Clipped, Mask
from models.federation.contribution import Contribution
from models.federation.pruning import prune
from models.federation.records import Records
from models.federation.sketch import WIDTH, sketch, unit
from models.model import Model
from models.weights import Floats, Weights, flatten

TRAIL = 16  # past models whose sketches are kept: more than an update may be late
# The share of each record that outlasts a round.
COURSE_KEPT, CONTRARY_KEPT, OPPOSED_KEPT = 0.7, 0.8, 0.9
# An agent's weight falls from whole at a limit to nothing at twice that.
CONTRARY_LIMIT, OPPOSED_LIMIT = 0.02, 0.25


def combine(
    model: Model, parts: Sequence[Contribution], clipped: Clipped, worth: Floats, memory: Weights
) -> tuple[Floats, Mask, Weights]:
    """The step, who lost over half its weight, and the memory. `worth` is left after lateness."""
    salt = memory["salt"] if "salt" in memory else _salt(parts)
    past = memory.get("trail", np.zeros((0, WIDTH), np.float32))
    trail = np.concatenate([sketch(flatten(model.learnt)[None], salt), past])[:TRAIL]
    ages = np.array([part.age for part in parts], np.float32)
    sent = unit(sketch(clipped.updates, salt)) * clipped.lengths[:, None]

    before = records.recall(memory, [part.agent for part in parts])
    course = COURSE_KEPT * before.course + (1 - COURSE_KEPT) * unit(sent)
    opposed = _opposition(unit(course), clipped.lengths, _trust(before))
    now = Records(
        before.key,
        latest=sent,
        lag=ages,
        course=course,
        contrary=_contrariness(before, sent, ages, trail),
        opposed=np.maximum(OPPOSED_KEPT * before.opposed, opposed.clip(max=4 * OPPOSED_LIMIT)),
    )
    trust = _trust(now)
    weights = trust * np.array([part.members for part in parts], np.float32)
    prune(clipped.updates, model)
    step = (weights * worth / weights.sum()) @ clipped.updates
    return step, trust < 0.5, records.remember(memory, now) | {"salt": salt, "trail": trail}


def _contrariness(before: Records, sent: Floats, ages: Floats, trail: Floats) -> Floats:
    """The running cosine between the change of an agent's update and the move of the model."""
    known = (before.lag > 0) & (np.maximum(before.lag, ages) < len(trail))
    start, end = (trail[np.where(known, back, 0).astype(int)] for back in (before.lag, ages))
    cosines = (unit(sent - before.latest) * unit(end - start)).sum(axis=1)
    running = CONTRARY_KEPT * before.contrary + (1 - CONTRARY_KEPT) * cosines
    # A round in which the model stood still says nothing, and must not wash a record clean.
    return np.where(cosines == 0, before.contrary, running)


def _opposition(courses: Floats, lengths: Floats, trust: Floats) -> Floats:
    """The mean cosine against the trusted others, times how much harder the agent pulls."""
    others = trust @ courses - trust[:, None] * courses
    against = -(courses * others).sum(axis=1) / (trust.sum() - trust).clip(1)
    # Once the model has settled the updates cancel, so that everybody is a little opposed.
    against -= max(0, float(np.median(against)))
    return np.asarray(
        against * (lengths / max(float(np.median(lengths)), 1e-12)).clip(1), np.float32
    )


def _trust(of: Records) -> Floats:
    """Only a minority can lose weight: if most look wrong, the measure is."""
    doubt = np.maximum(of.contrary / CONTRARY_LIMIT, of.opposed / OPPOSED_LIMIT)
    doubted = doubt > np.sort(doubt)[len(doubt) // 2]
    return np.where(doubted, 2 - doubt, 1).clip(0, 1).astype(np.float32)


def _salt(parts: Sequence[Contribution]) -> Floats:
    """The same when a round is closed again, yet no agent knows the aggregator's exact clock."""
    return records.words(
        repr([(part.arrived, part.delta[-8:].tolist()) for part in parts]).encode()
    )
