"""The rules that make one step of many clipped updates: one to a file, and their table."""

from typing import TYPE_CHECKING, Literal

from models.federation.rules import mean, median, multi_krum, reputation, trimmed_mean
from models.federation.rules.rule import Rule

RULES: dict[str, Rule] = {
    "reputation": reputation.combine,
    "mean": mean.combine,
    "median": median.combine,
    "trimmed_mean": trimmed_mean.combine,
    "multi_krum": multi_krum.combine,
}
DEFAULT_RULE = "reputation"

if TYPE_CHECKING:
    RuleName = str
else:  # so the configuration and the chart's schema take their choices from the table
    RuleName = Literal[*RULES]
