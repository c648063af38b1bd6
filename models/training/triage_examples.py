"""Training examples in which neither a missing column nor a table's size gives the label away."""

import numpy as np
from numpy.typing import NDArray

from models.examples import Examples
from models.features.executable import Raw, encode
from models.training.triage_data import REAL_FILES, Corpus

DRAWS = 100_000
MASKED_SHARE = 0.75
# Real files are few and are what the agent meets; the largest table is also the most varied.
EMPHASIS = {REAL_FILES: 3, "brazilian": 2}


def draw(corpus: Corpus, seed: int) -> Examples:
    """Rows with all their columns, as real files have, and rows cut down to some table's."""
    random = np.random.default_rng(seed)
    drawn = random.choice(len(corpus), DRAWS, p=_chances(corpus))
    raw = _completed(corpus, random)[drawn]
    views = np.array([view for view in corpus.views().values() if not view.all()])
    masked = random.random(DRAWS) < MASKED_SHARE
    raw[masked[:, None] & ~random.choice(views, DRAWS)] = np.nan
    return Examples(encode(raw), corpus.labels[drawn])


def _chances(corpus: Corpus) -> NDArray[np.float64]:
    """Half harmless, half not. Large tables, classes, publishers and clusters are damped."""
    kinds = np.char.add(corpus.tables, corpus.labels.astype(str))
    chances = _total(np.char.add(kinds, corpus.origins), np.ones(len(corpus))) ** -0.5
    chances /= _total(kinds, chances) ** 0.5
    chances *= [EMPHASIS.get(table, 1) for table in corpus.tables]
    chances /= _total(corpus.malicious.astype(str), chances)
    return np.asarray(chances / chances.sum())


def _total(keys: NDArray[np.str_], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each row, the sum of the values of all rows with its key."""
    _, groups = np.unique(keys, return_inverse=True)
    return np.bincount(groups, values)[groups].astype(np.float64)


def _completed(corpus: Corpus, random: np.random.Generator) -> Raw:
    """Each row borrows the columns that it lacks from a similar row of the same side.

    Most malware comes from tables with gaps. Left so, it would teach the model that a file with
    every column, which is any real file, is harmless or from an APT group.
    """
    raw, views = corpus.raw.copy(), corpus.views()
    for side in (corpus.malicious, ~corpus.malicious):
        present = [table for table in views if (side & (corpus.tables == table)).any()]
        # Tables with gaps lend first, so that ordinary malware borrows little from APT samples.
        present.sort(key=lambda table: int(views[table].sum()))
        for table in present:
            takers = np.flatnonzero(side & (corpus.tables == table))
            for lender in present:
                gaps = np.isnan(raw[takers[0]]) & views[lender]
                if gaps.any():
                    offers = corpus.raw[side & (corpus.tables == lender)]
                    shared = views[lender] & ~gaps
                    nearest = _similar(raw[takers], offers, shared, random)
                    raw[np.ix_(takers, gaps)] = offers[nearest][:, gaps]
    return raw


def _similar(
    rows: Raw, offers: Raw, shared: NDArray[np.bool_], random: np.random.Generator
) -> NDArray[np.intp]:
    ours, theirs = (encode(np.where(shared, each, np.nan)) for each in (rows, offers))
    distances = (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    # The noise spreads the choice over offers that are about equally near.
    return np.asarray((distances + random.random(distances.shape, np.float32)).argmin(axis=1))
