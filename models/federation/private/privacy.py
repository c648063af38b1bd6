"""Client-level differential privacy: DP-FedAvg (McMahan et al., "Learning Differentially Private
Recurrent Language Models").

Two fleets are neighbours if zeros take the place of one agent's updates. Who takes part is public,
so nothing is claimed for sampling.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from models.federation.contribution import Contribution
from models.weights import Floats

FEWEST_IN_A_SUM = 3  # that is decrypted: with two, either agent could subtract its own
Positive = Annotated[float, Meta(gt=0, le=1e6)]


class Privacy(Struct, frozen=True, forbid_unknown_fields=True):
    """The `aggregator.rounds.privacy` section: the budget, and the noise of each round."""

    epsilon: Positive  # training stops before more is spent
    noise: Annotated[float, Meta(ge=0.1, le=1000)] = 2.0  # its spread, in update lengths
    delta: Annotated[float, Meta(gt=0, lt=1)] = 1e-5


def shortened(delta: Floats, length: float) -> Floats:
    return delta * np.float32(length / max(float(np.linalg.norm(delta.astype("f8"))), length))


def bounded_mean(parts: Sequence[Contribution], length: float, noise: float) -> Floats:
    """The bound is fixed and the weights equal: what adapted to the updates would reveal them."""
    total = sum(shortened(part.delta, length * part.members) for part in parts)
    total = total + noise * length * _gaussian(len(parts[0].delta))
    return np.asarray(total / sum(part.members for part in parts), np.float32)


def spent(rounds: Mapping[float, int], delta: float) -> float:
    """ε after so many rounds at each level of noise."""
    from dp_accounting import GaussianDpEvent, rdp  # it takes a second to load

    accountant = rdp.RdpAccountant()
    for noise, count in rounds.items():
        accountant.compose(GaussianDpEvent(noise), count)
    return float(accountant.get_epsilon(delta))


def _gaussian(size: int) -> Floats:
    """From the kernel's generator: numpy's could be predicted, and the noise taken off again."""
    from scipy.special import ndtri

    uniform = ((np.frombuffer(os.urandom(8 * size), np.uint64) >> 12) + 0.5) / 2**52
    return np.asarray(ndtri(uniform), np.float32)
