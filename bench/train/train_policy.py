"""Train the shipped response policy, and the variants that `cage` compares it with."""

from collections import deque
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from bench.cage import variants
from models.examples import Examples
from models.tasks import POLICY
from models.training.export import ship
from models.training.policy import gateway
from models.training.policy.federation import Course, train

SHIPPED = Course(rounds=1400)
LAST_ROUNDS = 10


def train_one(name: str, seed: int = 0) -> dict[str, object]:
    """Gives its loss a tick in the last rounds, while it still explored."""
    course = SHIPPED if name == POLICY.name else variants.course(name, seed)
    last = deque(train(course), LAST_ROUNDS)
    if name == POLICY.name:
        ship(last[-1].model)
        POLICY.shipped("reference").write_bytes(situations().to_bytes())
    else:
        variants.save(name, seed, last[-1])
    return {
        "loss_a_tick": round(float(np.mean([each.loss for each in last])), 3),
        "reward_weights": np.round(last[-1].reward_weights, 2).tolist(),
    }


def situations() -> Examples:
    """Some inputs, on which a device is checked, with their best options."""
    picture = gateway.backlog(20, 9, np.random.default_rng(0))
    return Examples(picture.rows(), gateway.best(picture)[0])


def run(data: Path) -> dict[str, object]:
    first = [(POLICY.name, SHIPPED.seed), *product(variants.COURSES, variants.SEEDS)]
    results: dict[str, object] = {}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for runs in (first, product(variants.FURTHER, variants.SEEDS)):
            futures = {f"{name}.{seed}": pool.submit(train_one, name, seed) for name, seed in runs}
            results |= {name: future.result() for name, future in futures.items()}
    return results
