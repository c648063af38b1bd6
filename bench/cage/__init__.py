"""CAGE Challenge 2: the response policy, rules and ablations, scored by CybORG itself."""

import csv
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from bench.cage import cyborg, simulated
from bench.cage.defenders import RULES, defender
from bench.cage.judge import ATTACKERS, LENGTHS, play, score
from bench.cage.variants import SEEDS, reward_weights
from bench.plan import replays

EPISODES, EPISODES_A_SEED = 100, 20  # a cell; a variant plays other episodes with each seed
# Against a sleeping attacker nothing is left to chance, so the others' episodes are all alike.
SLEEPING_EPISODES = 2
ATTACKER_SEEDS = 100  # added to a seed; no defender met an attacker that began from these
PLAYBOOK = ("policy", "best_rule", "severity", "severity_restoring_all")
ABLATED = (
    *("all_parts", "fixed_reward", "no_trained_attacker"),
    *("no_roles_or_stages", "flat", "one_site"),
)
ATTACKED = ("policy", "best_rule", "severity_restoring_all", *ABLATED[:3])
HELD_OUT = {"without_direct": "b_line", "without_sweeping": "meander"}
CONTINUED = ("without_sweeping", "sweeping_added", "sweeping_alone")


def match(data: Path, name: str, **how: bool) -> dict[str, Any]:
    few = {"sleep": SLEEPING_EPISODES} if name != "policy" or how else {}
    defence = defender(name)
    return score({a: play(data, defence, a, range(few.get(a, EPISODES)), **how) for a in ATTACKERS})


def by_seed(data: Path, name: str, *attackers: str, with_decoys: bool = True) -> dict[str, Any]:
    """A variant's total, where the sleeping attacker adds nothing."""
    totals = []
    for place, seed in enumerate(SEEDS):
        episodes = range(place * EPISODES_A_SEED, (place + 1) * EPISODES_A_SEED)
        games = partial(play, data, defender(name, seed), seeds=episodes, with_decoys=with_decoys)
        totals.append(score({a: games(attacker=a) for a in attackers or ATTACKERS[:2]})["total"])
    return _spread("total", totals)


def attacked(name: str) -> dict[str, Any]:
    losses = [
        simulated.against_a_new_attacker(defender(name, s), ATTACKER_SEEDS + s) for s in SEEDS
    ]
    return _spread("loss_a_tick", losses)


def at_a_gateway(name: str) -> dict[str, Any]:
    return _spread("share", [simulated.at_a_gateway(defender(name, seed)) for seed in SEEDS])


def published(data: Path, method: str, attacker: str) -> float:
    with (data / "cage2/published.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["method"] == method)
    return round(sum(float(row[f"{attacker}_{length}"]) for length in LENGTHS), 2)


def run(data: Path) -> dict[str, object]:
    cyborg.install()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        submit: Callable[..., object] = pool.submit
        game, games = partial(submit, match, data), partial(submit, by_seed, data)
        asked = {
            "policy": game("policy"),
            "beside": {name: game(name) for name in ("nothing", "best_rule")},
            "playbook_only": {f"{n}_in_playbook": game(n, with_decoys=False) for n in PLAYBOOK},
            "from_the_wrappers_bits": {
                "policy": game("policy", detailed=False),
                "policy_in_playbook": game("policy", detailed=False, with_decoys=False),
            },
            "trained_attacker": {name: submit(attacked, name) for name in ATTACKED},
            "ablations": {name: games(name) for name in ABLATED},
            "ablations_in_playbook": {name: games(name, with_decoys=False) for name in ABLATED},
            "good_steps_at_a_gateway": {
                name: submit(at_a_gateway, name) for name in ("policy", *ABLATED)
            },
            "zero_shot": {attacker: games(name, attacker) for name, attacker in HELD_OUT.items()},
            "b_line_after_learning_more": {name: games(name, "b_line") for name in CONTINUED},
        }
    found = {key: _results(futures) for key, futures in asked.items()}
    for attacker, scores in found["zero_shot"].items():
        scores["organisers_rule"] = published(data, "Blue React Restore", attacker)
    losses = {name: of["loss_a_tick"] for name, of in found["trained_attacker"].items()}
    best_of_rules = min(loss for name, loss in losses.items() if name in RULES)
    return {
        **found.pop("policy"),
        "playbook_total": found["playbook_only"]["policy_in_playbook"]["total"],
        "beats_best_rule_against_trained_attacker": losses["policy"] < best_of_rules,
        "episodes": EPISODES,
        **found,
        "learned_reward_weights": [reward_weights("all_parts", seed) for seed in SEEDS],
        "replays": replays.run(data),
    }


def _results(asked: Any) -> Any:
    return {k: _results(v) for k, v in asked.items()} if isinstance(asked, dict) else asked.result()


def _spread(name: str, values: list[float]) -> dict[str, Any]:
    return {name: round(float(np.mean(values)), 3), "seeds": np.round(values, 3).tolist()}
