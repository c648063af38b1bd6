"""How the mapper is fitted: its tower on matched texts, and its head on judged choices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from models.mapper.knowledge import KEPT, KNOWLEDGE, no_cases
from models.mapper.reader import IS_OWN
from models.model import Model
from models.tasks import MAPPER
from models.training.network import Siamese, weights_of
from models.weights import Floats

TOWER_STEPS, BATCH, TOWER_RATE, NOISE = 500, 128, 1e-3, 0.07
TEMPERATURE = 0.1
HEAD_STEPS, HEAD_RATE, DECAY = 200, 0.1, 0.01
HARM, EACH = 8.0, 3.0  # what a harmful choice weighs beside a miss, and each pair's own verdict
_NEVER = -99.0  # log-odds


class Matches(NamedTuple):
    """The meanings of attacks and of responses, and which of the responses fit each attack."""

    attacks: Floats
    responses: Floats
    fits: Floats
    shares: Floats  # how often each attack is drawn


class Choice(NamedTuple):
    """One finding's usable responses: the mapper's rows, and which of them fit or do harm."""

    rows: Floats
    fits: Floats
    harms: Floats
    weight: float
    is_attack: bool = True  # a false finding looks like one, so it teaches only what does harm


def fit_tower(matches: Matches, seed: int = 0) -> Siamese:
    """With a contrastive loss: each fitting response is pulled nearer than the others."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network, (attacks, responses, fits, shares) = Siamese(MAPPER), map(torch.tensor, matches)
    optimiser = torch.optim.Adam(network.tower.parameters(), TOWER_RATE)
    for _ in range(TOWER_STEPS):
        drawn = torch.multinomial(shares, BATCH, replacement=True)
        blurred = attacks[drawn] + NOISE * torch.randn(BATCH, network.width)
        cosines = network.embed(blurred) @ network.embed(responses).T
        ranking = -((cosines / TEMPERATURE).log_softmax(dim=1) * fits[drawn]).sum(dim=1).mean()
        optimiser.zero_grad()
        torch.autograd.backward(ranking)
        optimiser.step()
    return network


def cosines(network: Siamese, attacks: Floats, responses: Floats) -> Floats:
    """Between the meanings, as the tower embeds them."""
    with torch.no_grad():
        first, second = (network.embed(torch.tensor(each)) for each in (attacks, responses))
        return (first @ second.T).numpy()


def fit_head(network: Siamese, choices: Sequence[Choice]) -> Model:
    """So that the likeliest response fits and does no harm, and its chance is what it says."""
    with torch.no_grad():
        facts = pad_sequence([network.facts(torch.tensor(c.rows)) for c in choices], True)
    is_own = facts[:, :, IS_OWN].clone()
    facts[:, :, IS_OWN] = 0
    fits, harms = _padded([c.fits for c in choices]), _padded([c.harms for c in choices])
    usable = _padded([np.ones_like(c.fits) for c in choices])
    weights = functional.normalize(torch.tensor([c.weight for c in choices]), p=1, dim=0)
    is_attack = torch.tensor([c.is_attack for c in choices])
    can_fit, head = is_attack & fits.any(dim=1), network.head
    for each in head.parameters():
        torch.nn.init.zeros_(each)

    def odds() -> Tensor:
        return torch.where(usable > 0, head(facts)[:, :, 0], _NEVER)

    optimiser = torch.optim.Adam(head.parameters(), HEAD_RATE)
    for _ in range(HEAD_STEPS):
        taken = (given := odds()).softmax(dim=1)
        alone = functional.binary_cross_entropy_with_logits(given, fits, reduction="none")
        losses = -(can_fit * ((taken * fits).sum(dim=1) + 1e-6).log())
        losses += HARM * (taken * harms).sum(dim=1)
        losses += EACH * is_attack * alone.sum(dim=1) / usable.sum(dim=1)
        optimiser.zero_grad()
        torch.autograd.backward(losses @ weights + DECAY * (head.weight**2).sum())
        optimiser.step()

    with torch.no_grad():
        best, first = odds()[is_attack].max(dim=1, keepdim=True)
        right = fits[is_attack].gather(1, first)[:, 0]
        # Platt's scaling, on the first choices: only their chance is ever shown.
        said = torch.cat([best, is_own[is_attack].gather(1, first)], dim=1)
        line = LogisticRegression().fit(said, right, len(choices) * weights[is_attack])
        slope, of_own = line.coef_[0].tolist()
        head.weight.mul_(slope)[0, IS_OWN] = of_own
        head.bias.mul_(slope).add_(line.intercept_.item())
    return Model(MAPPER, weights_of(network) | {KNOWLEDGE: no_cases(KEPT)})


def _padded(parts: Sequence[Floats]) -> Tensor:
    return pad_sequence([torch.tensor(part) for part in parts], batch_first=True)
