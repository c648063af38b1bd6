"""Train the triage model, write it into the package and print its held-out figures."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from models.inference import Scorer
from models.model import Model
from models.tasks import TRIAGE
from models.training import triage_figures as figures
from models.training.export import ship
from models.training.fit import Schedule, fit
from models.training.triage_data import REAL_FILES, TEST_FOLD, Corpus, load
from models.training.triage_examples import draw

SEED = 0
SCHEDULE = Schedule(steps=2500, noise=0.25, decay=0.1, balance=0)


def train(corpus: Corpus) -> Model:
    return Model(TRIAGE, fit(TRIAGE, draw(corpus, SEED), SCHEDULE, SEED))


def main() -> None:
    parser = ArgumentParser(prog="python -m models.training.triage", description=__doc__)
    parser.add_argument("tables", type=Path, help="holds laurenza_apt, clamp, rwarmor, brazilian")
    parser.add_argument("harmless", type=Path, nargs="+", help="holds a folder for each publisher")
    arguments = parser.parse_args()

    corpus = load(arguments.tables, arguments.harmless)
    if REAL_FILES not in corpus.tables:
        parser.error("the harmless folders hold no PE file in a subfolder")
    held_out = corpus.folds == TEST_FOLD
    training, test = corpus[~held_out], corpus[held_out]
    model = train(training)
    ship(model)

    scorer = Scorer(model)
    print(f"{len(training)} rows trained on, {len(test)} held out")
    _print("Detection", figures.detection(scorer, test))
    _print("Harmless files flagged, by publisher", figures.by_publisher(scorer, test))
    _print("Whole rows with columns hidden", figures.under_each_view(scorer, test))
    _print("Attribution", figures.attribution(scorer, test))
    _print(
        "Each table, scored by a model trained without it",
        (
            figures.on_table(Scorer(train(training[training.tables != table])), test, table)
            for table in corpus.views()
        ),
    )


def _print(heading: str, lines: Iterable[str]) -> None:
    print(f"\n{heading}")
    for line in lines:
        print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
