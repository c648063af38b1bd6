"""What an agent asks of its training process."""

from msgspec import Struct


class Lesson(Struct, frozen=True):
    task: str
    origin: bytes  # the weights that the fleet began with
    weights: bytes
    ordinary: bytes  # examples that nobody labelled and nothing spoke against
    labelled: bytes
    seed: int
