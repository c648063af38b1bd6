"""The multi-layer perceptron behind each task, and its way in and out of torch."""

from itertools import pairwise

import torch
from torch import nn

from models.tasks import Task
from models.weights import Weights


def build(task: Task, weights: Weights | None = None) -> nn.Sequential:
    widths = (len(task.features), *task.hidden, len(task.classes or task.features))
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    network = nn.Sequential(*layers[:-1])
    if weights is not None:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network


def weights_of(network: nn.Module) -> Weights:
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}
