"""Makes word vectors, whose sum stands for a text's meaning.

One half of each is distilled from a sentence encoder, which knows English. The other comes from
which words go together in texts about attacks. Either alone matches mitigations worse.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from torch.nn import functional

from models.mapper.lexicon import WIDTH, Lexicon, glossary, stem, stems, words
from models.mapper.observed import WORDING
from models.weights import Floats

Encoder = Callable[[Sequence[str]], Floats]
STEPS, RATE = 60, 0.02
ANCHOR = 0.3  # holds a word to its meaning on its own, which is all that a rare one has
# A word in this share of the sentences, or of the observations' wordings, counts half.
_COMMON, _COMMON_IN_WORDING = 0.02, 0.03
_HALF = WIDTH // 2
_RAREST = 8  # sentences; a word that is in fewer is no more telling


def distil(
    encode: Encoder, sentences: Sequence[str], articles: Sequence[str], everyday: Sequence[str]
) -> Lexicon:
    """It knows the words that recur in `sentences`, those of `everyday`, and the product's own."""
    recurring = Counter(word for text in sentences for word in {*words(text)})
    own = words(" ".join([*WORDING.values(), *glossary(), *glossary().values(), *everyday]))
    known = sorted({*own, *(word for word, count in recurring.items() if count > 1)})
    alone, whole = (each - each.mean(axis=0) for each in (encode(known), encode(sentences)))
    basis = np.linalg.svd(np.vstack([whole, 0.6 * alone]), full_matrices=False)[2][:_HALF].T
    forms = defaultdict(list)
    for word, vector in zip(known, alone @ basis, strict=True):
        forms[stem(word)].append(vector)
    vocabulary = sorted(forms)
    start = np.array([np.mean(forms[word], axis=0) for word in vocabulary])
    shares = _shares(vocabulary, sentences)
    start *= (_COMMON / (_COMMON + shares) / np.linalg.norm(start, axis=1))[:, None]
    vectors = _with_topics(
        vocabulary, _fitted(vocabulary, start, sentences, whole @ basis), articles
    )

    # "The client" begins most signals, and says nothing of any.
    telling = _COMMON_IN_WORDING / (_COMMON_IN_WORDING + _shares(vocabulary, [*WORDING.values()]))
    rarity = -telling * np.log(shares + _RAREST / len(sentences))
    steps = np.abs(vectors).max(axis=1) / 127
    rounded = (vectors / steps[:, None]).round().astype(np.int8)
    return Lexicon(vocabulary, rounded, (steps * telling).astype("f4"), rarity.astype("f4"))


def _with_topics(vocabulary: Sequence[str], distilled: Floats, articles: Sequence[str]) -> Floats:
    """Adds a latent semantic analysis of the articles. In those, both halves weigh the same."""
    counter = TfidfVectorizer(analyzer=stems, vocabulary=vocabulary, sublinear_tf=True)
    counts = counter.fit_transform(articles)
    topics = TruncatedSVD(_HALF, random_state=0).fit(counts).components_.T * counter.idf_[:, None]
    halves = distilled, topics
    return np.hstack([of / np.linalg.norm((counts > 0) @ of, axis=1).mean() for of in halves])


def _shares(vocabulary: Sequence[str], texts: Sequence[str]) -> Floats:
    counts = Counter(word for text in texts for word in {*stems(text)})
    return np.array([counts[word] / len(texts) for word in vocabulary], np.float32)


def _fitted(
    vocabulary: Sequence[str], start: Floats, sentences: Sequence[str], meanings: Floats
) -> Floats:
    torch.set_num_threads(1)
    places = {word: place for place, word in enumerate(vocabulary)}
    bags = [sorted({places[w] for w in stems(text) if w in places}) for text in sentences]
    members = torch.tensor([place for bag in bags for place in bag])
    offsets = torch.tensor(np.cumsum([0, *map(len, bags[:-1])]))
    first, targets = torch.tensor(start), functional.normalize(torch.tensor(meanings))
    vectors = first.clone().requires_grad_()
    optimiser = torch.optim.Adam([vectors], RATE)
    for _ in range(STEPS):
        sums = functional.embedding_bag(members, vectors, offsets, mode="sum")
        missed = 1 - (functional.normalize(sums) * targets).sum(dim=1)
        optimiser.zero_grad()
        torch.autograd.backward(missed.sum() + ANCHOR * ((vectors - first) ** 2).sum())
        optimiser.step()
    return vectors.detach().numpy()
