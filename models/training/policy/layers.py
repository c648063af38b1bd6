"""The parts that the policy's networks share."""

from torch import Tensor, nn

FORBIDDEN = -1e4  # a logit
WIDTH = 32


def perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


def briefed(layers: nn.Sequential, inputs: Tensor, brief: Tensor) -> Tensor:
    """A perceptron's score of each host, with the meta-controller's brief in its hidden layer."""
    scores: Tensor = layers[2]((layers[0](inputs) + brief).relu())
    return scores
