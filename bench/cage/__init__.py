"""CAGE Challenge 2: the response policy, rules and ablations, all scored by CybORG itself."""

import csv
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from bench.cage import cyborg, replays
from bench.cage.defenders import match
from bench.cage.judge import ATTACKERS, LENGTHS, Played, score

EPISODES = 100
# Against a sleeping attacker nothing is left to chance, so the others' episodes are all alike.
SLEEPING_EPISODES = 2
OFFICIAL = ("policy", "nothing", "best_rule", "flat", "short", "unconditioned", "one_site")
PLAYBOOK = ("policy_in_playbook", "severity_in_playbook", "severity_restoring_all_in_playbook")
HELD_OUT = {"without_direct": "b_line", "without_sweeping": "meander"}
CONTINUED = ("without_sweeping", "sweeping_added", "sweeping_alone")


def played(data: Path, name: str, attacker: str) -> Played:
    few = attacker == "sleep" and name != "policy"
    return match(data, name, attacker, range(SLEEPING_EPISODES if few else EPISODES))


def published(data: Path, method: str, attacker: str) -> float:
    with (data / "cage2/published.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["method"] == method)
    return round(sum(float(row[f"{attacker}_{length}"]) for length in LENGTHS), 2)


def run(data: Path) -> dict[str, object]:
    cyborg.install()
    matches = [(name, attacker) for name in (*OFFICIAL, *PLAYBOOK) for attacker in ATTACKERS]
    matches += [*HELD_OUT.items(), *((name, "b_line") for name in CONTINUED)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        futures = {pair: pool.submit(played, data, *pair) for pair in matches}

    def scored(name: str, *attackers: str) -> dict[str, Any]:
        return score({each: futures[name, each].result() for each in attackers or ATTACKERS})

    zero_shot = {
        attacker: scored(name, attacker)
        | {"organisers_rule": published(data, "Blue React Restore", attacker)}
        for name, attacker in HELD_OUT.items()
    }
    return {
        **scored("policy"),
        "episodes": EPISODES,
        "beside": {name: scored(name) for name in OFFICIAL[1:]},
        "playbook_only": {name: scored(name) for name in PLAYBOOK},
        "zero_shot": zero_shot,
        "b_line_after_learning_more": {name: scored(name, "b_line") for name in CONTINUED},
        "replays": replays.run(),
    }
