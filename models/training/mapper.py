"""How the lexicon and the Siamese network are fitted together, with a contrastive loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from torch.nn import functional

from models.mapper.knowledge import KEPT, KNOWLEDGE, no_cases
from models.mapper.lexicon import WIDTH, Lexicon, stems
from models.mapper.nearness import MARGIN, SHARPNESS
from models.model import Model
from models.tasks import MAPPER
from models.training.network import Siamese, weights_of
from models.weights import Floats

STEPS, BATCH, RATE = 200, 128, 1e-3
TEMPERATURE = 0.1
SHORTEST = 0.15  # a word that the reading hardly has starts this long, so that it still counts
PAIRWISE = 2.0  # the weight of the term that puts the margin between fitting and other pairs


@dataclass(frozen=True)
class Matches:
    """Attacks, responses, and which of the responses fit each attack."""

    attacks: Sequence[str]
    responses: Sequence[str]
    fits: Floats
    shares: Floats  # how often each attack is drawn
    weight: float = 1.0
    dropped: float = 0.35  # the share of an attack's words that each step hides


def train(
    matches: Sequence[Matches], reading: Sequence[str], own: Sequence[str], seed: int = 0
) -> tuple[Lexicon, Model]:
    """Word vectors start from which words go together in `reading`. No word of `own` is dropped."""
    common = TfidfVectorizer(analyzer=stems, min_df=3).fit(reading).vocabulary_
    vocabulary = sorted({*common, *(word for text in own for word in stems(text))})
    counter = TfidfVectorizer(analyzer=stems, vocabulary=vocabulary, sublinear_tf=True)
    corpus = counter.fit_transform([*reading, *own])
    start = TruncatedSVD(WIDTH, random_state=seed).fit(corpus).components_.T
    rare = np.isin(vocabulary, [word for text in own for word in stems(text)])
    rare &= np.linalg.norm(start, axis=1) < SHORTEST
    start[rare] += np.random.default_rng(seed).normal(0, SHORTEST / WIDTH**0.5, (rare.sum(), WIDTH))

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    vectors = torch.tensor(start, dtype=torch.float32).contiguous().requires_grad_()
    network = Siamese(MAPPER)
    optimiser = torch.optim.Adam([vectors, *network.parameters()], RATE)

    def bags(texts: Sequence[str]) -> torch.Tensor:
        return torch.tensor(counter.transform(texts).toarray(), dtype=torch.float32)

    def embedded(bag: torch.Tensor, dropped: float) -> torch.Tensor:
        rows, words = bag.nonzero(as_tuple=True)
        shown = bag.index_put((rows, words), functional.dropout(bag[rows, words], dropped))
        return network.embed(functional.normalize(shown @ vectors))

    sets = [(bags(each.attacks), bags(each.responses), each) for each in matches]
    for _ in range(STEPS):
        optimiser.zero_grad()
        for attacks, responses, each in sets:
            drawn = torch.multinomial(torch.tensor(each.shares), BATCH, replacement=True)
            cosines = embedded(attacks[drawn], each.dropped) @ embedded(responses, 0).T
            torch.autograd.backward(each.weight * _loss(cosines, torch.tensor(each.fits)[drawn]))
        optimiser.step()

    rarity = counter.idf_[:, None].astype(np.float32)
    # Rounded as the file will hold them, so that what is measured is what is shipped.
    stored = (vectors.detach().numpy() * rarity).astype("f2").astype(np.float32)
    weights = weights_of(network) | {KNOWLEDGE: no_cases(KEPT)}
    return Lexicon(vocabulary, stored), Model(MAPPER, weights)


def _loss(cosines: torch.Tensor, fits: torch.Tensor) -> torch.Tensor:
    """Each fitting response is pulled nearer than the others, which are pushed past the margin."""
    ranking = -((cosines / TEMPERATURE).log_softmax(dim=1) * fits).sum(dim=1).mean()
    pairwise = functional.binary_cross_entropy_with_logits(
        SHARPNESS * (cosines - MARGIN), fits, pos_weight=torch.tensor(4.0)
    )
    return ranking + PAIRWISE * pairwise
