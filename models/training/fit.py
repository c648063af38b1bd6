"""The one training loop: for the shipped weights, a user's own, and a site's share of a round."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from models.examples import Examples
from models.tasks import Task
from models.training.network import build, weights_of
from models.weights import Weights

SWAPPED = 0.3  # the share of an autoencoder's inputs that it gets from another row


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 3e-3  # at the first step; it falls to zero along a cosine
    batch: int = 256
    decay: float = 1e-2
    noise: float = 0.05  # spread of the Gaussian noise added to the inputs
    balance: float = 0.5  # 0 draws classes as they occur, 1 draws each equally often


def fit(
    task: Task, examples: Examples, schedule: Schedule, seed: int, start: Weights | None = None
) -> Weights:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network = build(task, start)
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.rate, weight_decay=schedule.decay, fused=True
    )
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, schedule.steps)

    rows, labels = torch.tensor(examples.rows), torch.tensor(examples.labels)
    chance = np.bincount(examples.labels)[examples.labels] ** -float(schedule.balance)
    batches = np.random.default_rng(seed).choice(
        len(examples), (schedule.steps, schedule.batch), p=chance / chance.sum()
    )
    for batch in torch.tensor(batches):
        clean = rows[batch]
        noisy = clean + schedule.noise * torch.randn_like(clean)
        if task.classes:
            loss = functional.cross_entropy(network(noisy), labels[batch])
        else:
            swapped = torch.where(torch.rand_like(clean) < SWAPPED, clean.roll(1, dims=0), noisy)
            loss = functional.mse_loss(network(swapped), clean)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        cosine.step()
    return weights_of(network)
