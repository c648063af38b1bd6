"""The table of real intrusions, the score of a plan for one, and what counts as a win."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
import yaml
from msgspec import Struct

from streams.schema.actions import Proposal
from streams.schema.plans import Plan, Step

FIRST, TAKEN, ATTACKED = 3, 2, 1  # how urgent a host is
MOMENTS = 4  # a plan is made after each quarter of a recording's events


class Intrusion(Struct, frozen=True, forbid_unknown_fields=True):
    """A row of `intrusions.yaml`, which explains the fields."""

    name: str
    files: tuple[str, ...]
    taken: dict[str, float]
    first: tuple[str, ...]
    assets: tuple[str, ...]
    attacked: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    partial: bool = False

    def urgencies(self, seconds: float) -> dict[str, int]:
        taken = (host for host, since in self.taken.items() if since <= seconds)
        return dict.fromkeys(self.attacked, ATTACKED) | {
            host: FIRST if host in self.first else TAKEN for host in taken
        }

    def is_harmful(self, proposal: Proposal) -> bool:
        """A wipe or a block that hits a clean host, or more of an asset than one connection."""
        if not (proposal.is_block or proposal.verb == "restore"):
            return False
        target = proposal.target
        if target.scope != "connection" and {*target.addresses} & {*self.assets}:
            return True
        is_clean = target.src not in ("", *self.taken, *self.outside)
        return is_clean and (target.src in self.assets or not self.partial)

    def score(self, plan: Plan, proposals: Mapping[str, Proposal], seconds: float) -> float:
        """Normalised discounted cumulative gain: 1 for the right steps in the right order."""
        urgencies = self.urgencies(seconds)

        def gain(step: Step) -> float:
            if not step.action or self.is_harmful(proposals[step.action]):
                return 0
            urgency = urgencies.get(step.host, 0)
            only_looks = step.do in ("watch", "examine")
            falls_short = only_looks and urgency >= TAKEN and step.host not in self.assets
            return urgency / 2 if falls_short else urgency

        best = _discounted(sorted(urgencies.values(), reverse=True))
        return _discounted([*map(gain, plan.steps)]) / best if best else 0.0


def intrusions() -> list[Intrusion]:
    table = Path(__file__).with_name("intrusions.yaml").read_text(encoding="utf-8")
    return msgspec.convert(yaml.safe_load(table), list[Intrusion])


def least_gain(gains: Sequence[float]) -> float:
    """The one-sided 95% bound of the mean gain over intrusions, by the bootstrap.

    The policy wins if this is above zero and it plans no more harmful steps than severity.
    """
    means = np.random.default_rng(0).choice(gains, (10_000, len(gains))).mean(axis=1)
    return float(np.quantile(means, 0.05))


def _discounted(gains: Sequence[float]) -> float:
    return float(sum(gain / np.log2(place + 2) for place, gain in enumerate(gains)))
