"""Who tries a model in shadow, and what their trials say of it. Pure functions."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from math import ceil
from typing import Annotated

from msgspec import Meta, Struct

from streams.schema.messages import Trial

FEWEST_CANARIES, MOST_CANARIES, CANARY_SHARE = 3, 20, 0.1
CALM_RELEASES = 3
Seconds = Annotated[float, Meta(ge=0)]


class RolloutSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `aggregator.rollout` section of the configuration."""

    canaries: tuple[str, ...] = ()  # sites; by default they are drawn anew for each candidate
    shadow_seconds: Seconds = 300.0
    watch_seconds: Seconds = 86_400.0  # after a release, for a rollback


class Veto(Struct, frozen=True):
    """A model that one agent alone has stopped or rolled back.

    A liar cannot be told from the one site that a model harms. So each agent is believed once, and
    then not again until it has let some releases pass.
    """

    version: int
    releases_left: int = CALM_RELEASES


def draw_canaries(agents: Collection[str], candidate: str) -> tuple[str, ...]:
    wanted = min(max(FEWEST_CANARIES, ceil(CANARY_SHARE * len(agents))), MOST_CANARIES)
    return tuple(sorted(_shuffled(agents, candidate)[:wanted]))


def with_witnesses(
    canaries: Collection[str], agents: Collection[str], vetoed: Collection[str], candidate: str
) -> tuple[str, ...]:
    """The canaries, and a further agent for each of them that has used its veto."""
    others = _shuffled({*agents} - {*canaries, *vetoed}, candidate)
    return tuple(sorted([*canaries, *others[: len({*canaries} & {*vetoed})]]))


def _shuffled(agents: Collection[str], candidate: str) -> list[str]:
    """By the candidate's hash, so that no agent can count on being drawn, or on being left out."""
    return sorted(agents, key=lambda name: hashlib.sha256(f"{candidate}{name}".encode()).digest())


def objection(trial: Trial) -> str:
    """Why the model is worse at this site; empty if it is not."""
    if trial.wrong_after - trial.wrong_before > max(1, 0.1 * trial.verdicts):
        return f"it disagrees with {trial.wrong_after} verdicts, up from {trial.wrong_before}"
    if trial.wrong_after < trial.wrong_before:  # what it adds or drops here was asked for
        return ""
    if trial.gained > max(5, 0.02 * trial.rows):
        return f"it flags {trial.gained} more of {trial.rows} recent entities"
    if trial.lost > max(5, 0.8 * trial.flagged):
        return f"it misses {trial.lost} of the {trial.flagged} that were flagged"
    return ""


def objections(trials: Mapping[str, Sequence[Trial]]) -> dict[str, str]:
    said = {agent: "; ".join(filter(None, map(objection, of))) for agent, of in trials.items()}
    return {agent: reason for agent, reason in said.items() if reason}


def is_overruled(objectors: Collection[str], asked: int, vetoed: Collection[str]) -> bool:
    """A third must object. An agent that has used its veto needs a second, if there can be one."""
    is_believed = len(objectors) > 1 or asked == 1 or not {*objectors} & {*vetoed}
    return bool(objectors) and is_believed and 3 * len(objectors) >= asked


def is_vouched_for(trials: Mapping[str, Sequence[Trial]]) -> bool:
    """Whether an agent has had something to try the model on, and does not object."""
    calm = trials.keys() - objections(trials)
    return any(trial.rows or trial.verdicts for agent in calm for trial in trials[agent])


def after_release(vetoes: Mapping[str, Veto]) -> dict[str, Veto]:
    left = {agent: Veto(veto.version, veto.releases_left - 1) for agent, veto in vetoes.items()}
    return {agent: veto for agent, veto in left.items() if veto.releases_left}
