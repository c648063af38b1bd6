"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from models.federation.contribution import Contribution
from models.federation.robust.clipping import Clipped, Mask
from models.model import Model
from models.weights import Floats, Weights


class Gathered(NamedTuple):
    """A round's updates, one a row: all finite, and within the bounds."""

    model: Model
    parts: Sequence[Contribution]
    clipped: Clipped
    worth: Floats  # what is left of each after its lateness
    memory: Weights  # what the rule kept in the round before

    @property
    def updates(self) -> Floats:
        return self.clipped.updates * self.worth[:, None]

    @property
    def members(self) -> list[int]:
        """A region's update stands for several agents."""
        return [part.members for part in self.parts]


class Combined(NamedTuple):
    """What an aggregation rule makes of a round's updates."""

    step: Floats
    distrusted: Mask | tuple[()] = ()  # for each update
    memory: Weights | None = None  # stored with the round


Rule = Callable[[Gathered], Combined]
