"""Fine-tuning a backbone on the files of one machine."""

import numpy as np
import torch
from torch import nn

from models.images.samples import Samples
from models.images.shape import WIDTH

EPOCHS, BATCH, RATE = 3, 16, 1e-3


def fine_tune(network: nn.Module, samples: Samples) -> nn.Module:
    labels = np.unique(samples.families, return_inverse=True)[1]
    torch.manual_seed(0)
    torch.set_num_threads(1)
    # The features differ little between files, so the classifier sees them standardised.
    whole = nn.Sequential(network, nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, int(labels.max()) + 1))
    steps = max(len(labels) // BATCH, 1)
    optimiser = torch.optim.Adam(whole.train().parameters(), RATE, weight_decay=1e-5)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=EPOCHS * steps)
    inputs, wanted = torch.tensor(np.stack([*samples.pictures()])), torch.tensor(labels)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels))[: steps * BATCH].reshape(steps, -1):
            optimiser.zero_grad()
            torch.autograd.backward(
                nn.functional.cross_entropy(whole(inputs[batch]), wanted[batch])
            )
            optimiser.step()
            schedule.step()
    return network.eval()
