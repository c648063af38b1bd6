"""Federated learning under attack, beside Flower, and what quiet rounds cost the shipped models."""

import os
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, get_args

from bench.federation import backdoor, figures, flower, gateways, privacy, quiet
from bench.federation.attacks import SCENARIOS
from bench.federation.fleet import Trial, play
from bench.federation.servers import Server, Vedette
from bench.triage import sites, table
from models.examples import Examples
from models.federation.compression import DEFAULT_COMPRESSION, Compression
from models.federation.rules import DEFAULT_RULE, RULES

SEEDS = (0, 1, 2)
ROUNDS, SETTLED = 30, 80  # the longer runs say what the final score is


def run(data: Path) -> dict[str, Any]:
    flower.install()
    corpus, rows = table.read(data / "pe/laurenza_apt/clean.csv.xz")
    examples = Examples(rows, corpus.labels)
    fifths = {seed: sites.random_fifth(corpus.labels, seed) for seed in SEEDS}
    splits = {seed: table.selected(examples[~out], examples[out]) for seed, out in fifths.items()}

    ours = {rule: Vedette(rule, DEFAULT_COMPRESSION) for rule in RULES}
    theirs = {name: flower.Flower(name) for name in flower.STRATEGIES}
    packed = {how: Vedette(DEFAULT_RULE, how) for how in get_args(Compression)}
    compared: list[Server] = [*ours.values(), *theirs.values()]
    trials = [Trial(server, name, ROUNDS) for server, name in product(compared, SCENARIOS)]
    trials += [Trial(server, "clean", SETTLED) for server in packed.values()]
    with ProcessPoolExecutor(min(2, len(os.sched_getaffinity(0))), get_context("spawn")) as pool:
        shipped = pool.submit(quiet.run, data)
        patient = [pool.submit(backdoor.passes, data, seed) for seed in SEEDS]
        deployed = {
            name: [pool.submit(gateways.play, data, seed, is_defended) for seed in SEEDS]
            for name, is_defended in (("default", True), ("undefended", False))
        }
        pending = {
            trial: [pool.submit(play, trial, seed, *split) for seed, split in splits.items()]
            for trial in trials
        }
        played = {trial: [each.result() for each in seeds] for trial, seeds in pending.items()}

    rules, strategies = (
        {
            name: figures.under_attack({s: played[Trial(server, s, ROUNDS)] for s in SCENARIOS})
            for name, server in servers.items()
        }
        for servers in (ours, theirs)
    )
    long = {how: figures.settled(played[Trial(s, "clean", SETTLED)]) for how, s in packed.items()}
    default, usual = rules[DEFAULT_RULE], long[DEFAULT_COMPRESSION]
    best_clean = max(rule["macro_f1"]["clean"] for rule in rules.values())
    return {
        "default_rule": DEFAULT_RULE,
        "default_compression": DEFAULT_COMPRESSION,
        "worst_attack_drop": default["worst_attack_drop"],
        "backdoor_success": default["backdoor_success"],
        "clean_cost": round(best_clean - default["macro_f1"]["clean"], 4),
        "lone_class_recall": default["lone_class_recall"]["worst_attack"],
        "quiet_recall_drop": shipped.result()["recall_drop"],
        "rounds_to_95": usual["rounds_to_95"],
        "bytes_saved": usual["bytes_saved"],
        "compression_cost": round(long["none"]["macro_f1"] - usual["macro_f1"], 4),
        "rules": rules,
        "flower": {
            "version": flower.VERSION,
            "best_robust": max(flower.ROBUST, key=lambda name: strategies[name]["worst_macro_f1"]),
            "strategies": strategies,
        },
        "compression": long,
        "shipped": shipped.result(),
        "shipped_backdoor": [each.result() for each in patient],
        "shipped_under_attack": {
            name: gateways.worst([each.result() for each in seeds])
            for name, seeds in deployed.items()
        },
        "privacy": privacy.run(data),
    }
