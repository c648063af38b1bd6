"""How a triage model does on files that it was not trained on."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from models.features.executable import CLASSES, GROUPS, Raw, encode
from models.features.executable_columns import DLL_FLAG
from models.features.executable_verdict import Verdict, verdict
from models.inference import Scorer
from models.training.triage_data import REAL_FILES, Corpus

Mask = NDArray[np.bool_]


def detection(scorer: Scorer, test: Corpus) -> Iterator[str]:
    flagged = _flagged(scorer, test.raw)
    for table in test.views():
        yield _sides(table, flagged, test, test.tables == table)
    flags, machine = test.column("Characteristics"), test.column("Machine")
    dll = np.nan_to_num(flags).astype(int) & DLL_FLAG > 0
    slices = {
        "all": np.ones(len(test), dtype=bool),
        "32-bit": machine == 0x14C,
        "64-bit": machine == 0x8664,
        "EXE": ~dll & ~np.isnan(flags),
        "DLL": dll,
        "linker 12 or later": test.column("MajorLinkerVersion") >= 12,
        "files, EXE only": ~dll & (test.tables == REAL_FILES),
    }
    for name, which in slices.items():
        yield _sides(name, flagged, test, which)


def by_publisher(scorer: Scorer, test: Corpus) -> Iterator[str]:
    files = test[test.tables == REAL_FILES]
    flagged = _flagged(scorer, files.raw)
    for publisher in np.unique(files.origins):
        yield f"{publisher}: {_share(flagged[files.origins == publisher])}"


def under_each_view(scorer: Scorer, test: Corpus) -> Iterator[str]:
    """Rows that have every column, cut down to each table's: the gaps must not decide."""
    whole = test[np.flatnonzero(~np.isnan(test.raw).any(axis=1))]
    for table, view in test.views().items():
        if not view.all():
            flagged = _flagged(scorer, np.where(view, whole.raw, np.nan))
            yield _sides(f"columns of {table}", flagged, whole, np.ones(len(whole), dtype=bool))


def attribution(scorer: Scorer, test: Corpus) -> Iterator[str]:
    named = np.array([each.group or "" for each in _verdicts(scorer, test.raw)])
    truth = np.array(CLASSES)[test.labels]
    apt = np.isin(truth, GROUPS)
    yield f"APT samples given a group: {_share(named[apt] != '')}"
    yield f"of those, the right group: {_share((named == truth)[apt & (named != '')])}"
    yield f"ordinary malware given a group: {_share(named[truth == 'malware'] != '')}"
    whole = (truth == "malware") & (test.tables == "laurenza")
    yield f"the same, among rows with every column: {_share(named[whole] != '')}"
    yield f"harmless given a group: {_share(named[truth == 'harmless'] != '')}"


def on_table(scorer: Scorer, test: Corpus, table: str) -> str:
    return _sides(table, _flagged(scorer, test.raw), test, test.tables == table)


def _verdicts(scorer: Scorer, raw: Raw) -> list[Verdict]:
    return [verdict(probabilities) for probabilities in scorer(encode(raw))]


def _flagged(scorer: Scorer, raw: Raw) -> Mask:
    return np.array([each.suspicious for each in _verdicts(scorer, raw)], dtype=bool)


def _sides(name: str, flagged: Mask, test: Corpus, which: Mask) -> str:
    found, false = flagged[which & test.malicious], flagged[which & ~test.malicious]
    return f"{name}: malware found {_share(found)}; harmless flagged {_share(false)}"


def _share(hits: Mask) -> str:
    return f"{hits.sum()} of {len(hits)} ({hits.mean():.1%})" if len(hits) else "-"
