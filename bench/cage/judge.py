"""Episodes in CybORG, seen through the agent's own observation adapter."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.cage import sensors
from bench.cage.cyborg import environment
from bench.cage.network import network_of
from models.policy.layout import OPTIONS, RECONNAISSANCE, WAIT
from models.policy.picture import Index, Picture

Defender = Callable[[Picture], tuple[Index, Index]]
ATTACKERS, LENGTHS = ("b_line", "meander", "sleep"), (30, 50, 100)
_ACTIONS = ("", "Analyse", "Remove", "Restore")
_OUTAGE = -10  # no tick costs this much unless the operational server is down


@dataclass
class Played:
    """The outcome of a defender's games."""

    rewards: list[list[float]] = field(default_factory=list)  # by episode, then step
    stays: list[int] = field(default_factory=list)  # steps from entry to eviction, on valued hosts
    options: list[int] = field(default_factory=list)


def play(
    data: Path,
    defender: Defender,
    attacker: str,
    seeds: Sequence[int],
    with_decoys: bool = True,
    detailed: bool = True,
) -> Played:
    text, played = (data / "cage2/scenario2.json").read_text(), Played()
    network = network_of(json.loads(text), with_decoys)
    worth = zip(network.hosts, network.topology.importance[0], strict=True)
    valued = {name for name, importance in worth if importance >= 1}
    cyborg, wrapped = environment(json.loads(text), attacker)
    for seed in seeds:
        random.seed(seed)
        wrapped.reset()
        numbers = _numbers(wrapped)
        picture, rewards, since = Picture(network.topology), [], dict[str, int]()
        for step in range(max(LENGTHS)):
            option, host = defender(picture)
            chosen, at = int(option[0]), int(host[0])
            action = "Sleep", ""
            if chosen == RECONNAISSANCE:
                action = network.decoys[at][picture.decoys[0, at]], network.hosts[at]
            elif chosen != WAIT:
                action = _ACTIONS[chosen], network.hosts[at]
            bits, reward, *_ = wrapped.step(numbers[action])
            picture.act(option, host)
            if detailed:
                picture.see(
                    *sensors.from_connections(bits, cyborg.get_observation("Blue"), network)
                )
            else:
                picture.see(*sensors.from_bits(bits))
            rewards.append(reward)
            played.options.append(chosen)
            # The true state is for the score alone.
            sessions = cyborg.environment_controller.state.sessions["Red"].values()
            held = {session.host for session in sessions} & valued
            played.stays += [step - since[name] for name in since.keys() - held]
            since = {name: since.get(name, step) for name in held}
        played.stays += [max(LENGTHS) - start for start in since.values()]
        played.rewards.append(rewards)
    return played


def _numbers(wrapped: Any) -> dict[tuple[str, str], int]:
    actions = enumerate(wrapped.env.env.possible_actions)
    return {(type(a).__name__, getattr(a, "hostname", "")): number for number, a in actions}


def score(played: dict[str, Played]) -> dict[str, Any]:
    """No defender knows when an episode ends, so the short cells are the long ones' first steps."""
    cells, totals, conduct = dict[str, object](), [], {}
    for attacker, of_attacker in played.items():
        rewards = np.array(of_attacker.rewards)
        sums = [rewards[:, :length].sum(axis=1) for length in LENGTHS]
        cells |= {f"{attacker}_{n}": _mean(of) for n, of in zip(LENGTHS, sums, strict=True)}
        totals.append(np.sum(sums, axis=0))
        if attacker != "sleep":
            shares = np.bincount(of_attacker.options, minlength=len(OPTIONS)) / rewards.size
            conduct[attacker] = {
                "contained": round(float((rewards.min(axis=1) > _OUTAGE).mean()), 3),
                "steps_to_respond": round(float(np.mean(of_attacker.stays or 0)), 2),
                "options": dict(zip(OPTIONS, shares.round(2).tolist(), strict=True)),
            }
    total, margin = _mean(sum(np.resize(of, max(map(len, totals))) for of in totals))
    return {"total": total, "total_pm": margin, "cells": cells, "against": conduct}


def _mean(scores: Any) -> tuple[float, float]:
    """With half of its 95% interval."""
    margin = 1.96 * scores.std(ddof=1) / np.sqrt(len(scores))
    return round(float(scores.mean()), 2), round(float(margin), 2)
