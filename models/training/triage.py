"""Train the three triage models and write them into the package."""

from argparse import ArgumentParser
from pathlib import Path

import msgspec
import numpy as np

from models.examples import Examples
from models.federation.distilling import distillation
from models.learning.fit import fit
from models.model import Model
from models.pe.features import encode
from models.pe.verdict import verdict
from models.schedule import Schedule
from models.tasks import ANSWERS, TRIAGE, TRIAGE_LEARNERS, Task
from models.training.export import ship, ship_graphs
from models.training.network import logits, untrained
from models.training.pe.calibration import calibrate, harmless_bias, probabilities
from models.training.pe.data import FOLDS, REAL_FILES, TEST_FOLD, Corpus, load
from models.training.pe.examples import Pool
from models.training.pe.forest import Teaching, teach
from models.training.pe.synthetic import DRAWS, clear_cases, generate, refilled
from models.weights import Floats, Weights

SEED = 0
SCHEDULE = Schedule(steps=3000, rate=5e-3, noise=0.1, decay=0.2, balance=0)


def learn(task: Task, teaching: Teaching, bias: float = 0.0) -> Model:
    weights = fit(task, teaching.examples, SCHEDULE, SEED, untrained(task, SEED), teaching.targets)
    return _biased(task, weights, bias)


def _biased(task: Task, weights: Weights, bias: float) -> Model:
    """`bias` is added to the harmless logit in place, and so sets the operating point."""
    *_, output_bias = weights.values()
    output_bias[0] += bias
    return Model(task, weights)


def held_out_logits(training: Corpus, held_out: Corpus) -> dict[Task, Floats]:
    teaching, rows = teach(Pool(training, training.views(), SEED), SEED), encode(held_out.raw)
    return {task: logits(task, learn(task, teaching).weights, rows) for task in TRIAGE_LEARNERS}


def train_and_ship(whole: Corpus) -> None:
    """No row of the test fold is learned. Its harmless programs help to set the thresholds."""
    for task in TRIAGE_LEARNERS:
        ship_graphs(task)
    corpus, further = whole[whole.folds != TEST_FOLD], whole[whole.folds == TEST_FOLD]
    splits = [corpus.folds == fold for fold in range(FOLDS) if fold != TEST_FOLD]
    scored = [held_out_logits(corpus[~split], corpus[split]) for split in splits]
    held_out = corpus[np.concatenate([np.flatnonzero(split) for split in splits])]

    pool = Pool(corpus, corpus.views(), SEED)
    teaching, models = teach(pool, SEED), []
    for task in TRIAGE_LEARNERS:
        outputs = np.vstack([each[task] for each in scored])
        unbiased = learn(task, teaching).weights
        more = logits(task, unbiased, encode(further.raw[further.programs]))
        bias = harmless_bias(programs := np.vstack([outputs[held_out.programs], more]))
        chances = probabilities(outputs, bias)
        calibration = calibrate(chances, held_out.labels, probabilities(programs, bias), bias)
        models.append(_biased(task, unbiased, bias))
        ship(models[-1])
        task.shipped("calibration").write_bytes(msgspec.json.encode(calibration) + b"\n")
        real = [verdict(row, calibration) for row in chances[held_out.tables == REAL_FILES]]
        print(
            f"{task.name}: of {len(real)} real files in cross-validation, "
            f"{sum(each.suspicious for each in real)} are suspicious, "
            f"and {sum(bool(each.group) for each in real)} get a group's name"
        )
    _ship_examples(corpus, pool, models)


def _ship_examples(corpus: Corpus, pool: Pool, models: list[Model]) -> None:
    made = generate(*pool.whole(DRAWS), corpus, models, SEED)
    # Rounds must hold the answers for real files above all, so rows like theirs are added.
    real = corpus[corpus.tables == REAL_FILES]
    like_real = generate(real.raw, real.labels, corpus, models, SEED).sample(1500, 0)
    files = {
        TRIAGE.shipped("rehearsal"): Examples.join(_some(made[::2], 800, 40), like_real),
        TRIAGE.shipped("reference"): _some(clear_cases(made[1::2], models), 250, 40),
        ANSWERS.shipped("states"): refilled(distillation.rehearsed().rows, made, models[0], SEED),
    }
    for path, examples in files.items():
        path.write_bytes(examples.to_bytes())


def _some(made: Examples, of_the_first_two: int, of_each_group: int) -> Examples:
    """Harmless files and ordinary malware vary far more than one group's files do."""
    common = made.labels < 2
    return Examples.join(
        made[common].sample(of_the_first_two, of_the_first_two),
        made[~common].sample(0, of_each_group),
    )


def main() -> None:
    parser = ArgumentParser(prog="python -m models.training.triage", description=__doc__)
    parser.add_argument("tables", type=Path, help="holds a folder for each public table")
    parser.add_argument("harmless", type=Path, nargs="+", help="holds a folder for each publisher")
    arguments = parser.parse_args()

    corpus = load(arguments.tables, arguments.harmless)
    if REAL_FILES not in corpus.tables:
        parser.error("the harmless folders hold no PE file in a subfolder")
    train_and_ship(corpus)


if __name__ == "__main__":
    main()
