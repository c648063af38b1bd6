"""Fine-tuning a backbone, which the benchmark weighs against leaving it frozen."""

import torch
from torch import nn

from models.images.head import Labels
from models.images.picture import Picture
from models.images.shape import WIDTH

EPOCHS, BATCH, RATE = 3, 16, 1e-3


def fine_tune(network: nn.Module, pictures: Picture, labels: Labels) -> nn.Module:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    # The features differ little between files, so the classifier sees them standardised.
    whole = nn.Sequential(network, nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, int(labels.max()) + 1))
    steps = len(labels) // BATCH
    optimiser = torch.optim.Adam(whole.train().parameters(), RATE, weight_decay=1e-5)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=EPOCHS * steps)
    inputs, wanted = torch.tensor(pictures), torch.tensor(labels)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels))[: steps * BATCH].reshape(steps, BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(
                nn.functional.cross_entropy(whole(inputs[batch]), wanted[batch])
            )
            optimiser.step()
            schedule.step()
    return network.eval()
