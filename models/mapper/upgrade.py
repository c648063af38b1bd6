"""Carries a knowledge base of the first release over to this lexicon.

`mapper.first` holds what that release's lexicon made of each trait and each shipped response.
"""

import json

import numpy as np

from models.mapper.lexicon import FILE, shipped_lexicon, unit
from models.mapper.reader import Reader
from models.weights import Floats, load, metadata_of

FIRST_WIDTH = 64


def carried_over(cases: Floats) -> Floats:
    """Each case's meanings are taken apart into what they were made of, and read again."""
    raw, reader = FILE.with_suffix(".first").read_bytes(), Reader(shipped_lexicon())
    old, named = load(raw), {kind: json.loads(of) for kind, of in metadata_of(raw).items()}
    of_traits = cases[:, :FIRST_WIDTH] @ np.linalg.pinv(old["traits"])
    traits = (np.compress(shares > shares.max() / 2, named["traits"]) for shares in of_traits)
    attacks = [reader.finding(tuple(each.tolist())).meaning for each in traits]
    # An operator's own entry becomes the mix of shipped ones that was most like it.
    of_responses = cases[:, FIRST_WIDTH:-1] @ np.linalg.pinv(old["responses"])
    texts = np.array([reader.text(text).meaning for text in named["responses"]])
    responses = list(map(unit, of_responses @ texts))
    return np.hstack([attacks, responses, cases[:, -1:]], dtype=np.float32)
