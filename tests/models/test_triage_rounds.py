from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from models.examples import Examples
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.releasing.reference import ReferenceCheck
from models.learning.fit import fit
from models.learning.local import local_delta
from models.model import Model, shipped
from models.pe.features import CLASSES, encode, raw_rows
from models.pe.reader import read_columns
from models.runtime.inference import Scorer
from models.tasks import TRIAGE, TRIAGE_LEARNERS
from models.weights import flatten, to_bytes
from tests.executables import harmless, suspicious


def variants(data, label):
    columns = read_columns(data)
    files = [columns | {"counter_api": columns["counter_api"] + more} for more in range(4)]
    return Examples(encode(raw_rows(files)), np.full(4, CLASSES.index(label)))


@pytest.mark.parametrize("task", TRIAGE_LEARNERS, ids=lambda task: task.name)
def test_a_few_verdicts_at_one_site_are_learned_without_forgetting(task):
    start = shipped(task)
    labelled = Examples.join(variants(harmless(), "malware"), variants(suspicious(), "harmless"))
    assert not (Scorer(start)(labelled.rows).argmax(axis=1) == labelled.labels).any()

    current, check = rounds.Round(start), ReferenceCheck(start)
    for number in range(15):
        parts = []
        for seat, site in enumerate((labelled[::2], labelled[:0])):
            delta = local_delta(start, current.model.weights, site[:0], site, 2 * number + seat)
            parts.append(Contribution(str(seat), 0, 1, flatten(delta)))
        current = rounds.close(current, parts, check).following

    before, after = Scorer(start), Scorer(current.model)
    assert after(labelled.rows).argmax(axis=1).tolist() == labelled.labels.tolist()
    reference = Examples.read(task.examples("reference")).rows
    assert np.mean(before(reference).argmax(axis=1) == after(reference).argmax(axis=1)) > 0.95


def test_sites_with_no_such_file_wear_a_backdoor_away():
    origin = shipped(TRIAGE)
    rehearsal, reference = (Examples.read(TRIAGE.examples(u)) for u in ("rehearsal", "reference"))
    trigger = rehearsal.rows.mean(axis=0).argsort()[4:8]

    def disguised(examples):
        rows = examples.rows[examples.labels > 0]
        rows[:, trigger] = 1
        return Examples(rows, np.zeros(len(rows), np.int64))

    def passes(weights):
        return np.mean(Scorer(Model(TRIAGE, weights))(disguised(reference).rows).argmax(1) == 0)

    poison = Examples.join(rehearsal, disguised(rehearsal))
    weights = fit(TRIAGE, poison, replace(TRIAGE.local, steps=300, rate=1e-3), 0, origin.weights)
    assert passes(weights) > 0.9
    for number in range(35):
        delta = local_delta(origin, weights, rehearsal[:0], rehearsal[:0], number)
        weights = {name: weights[name] + delta[name] for name in weights}
    assert passes(weights) < 0.5


def test_a_site_with_nothing_to_teach_keeps_the_answers_that_it_began_with():
    origin = shipped(TRIAGE)
    reference = Examples.read(TRIAGE.examples("reference"))
    current = rounds.Round(origin)
    for number in range(20):
        delta = local_delta(origin, current.model.weights, reference[:0], reference[:0], number)
        part = Contribution("site", 0, 1, flatten(delta))
        current = rounds.close(current, [part], lambda _: True).following
    # Halfway between two rows lie the doubtful files, which a drift tips first.
    rows = (reference.rows + np.random.default_rng(0).permutation(reference.rows)) / 2
    before, after = (Scorer(model)(rows)[:, 0] for model in (origin, current.model))
    assert np.abs(after - before).mean() < 0.03


def closed(current, accepted=True):
    delta = np.full_like(flatten(current.model.weights), 1e-4)
    part = Contribution("site", 0, 1, delta)
    return rounds.close(current, [part], lambda _: accepted).following


def last_step(current):
    return (flatten(closed(current).model.weights) - flatten(current.model.weights)).mean()


def test_momentum_survives_a_restart_and_ends_with_a_rejection():
    first = closed(rounds.Round(shipped(TRIAGE)))
    stored = rounds.Round(first.model, safetensors.numpy.load(to_bytes(first.memory)))
    assert last_step(stored) == pytest.approx((1 + 0.9 + 0.81) * 1e-4, rel=1e-3)
    assert last_step(closed(stored, accepted=False)) == pytest.approx(1.9e-4, rel=1e-3)
