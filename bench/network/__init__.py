"""Network detection on real recordings, each network held out in turn, with default settings."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from bench import episodes
from bench.network import experiments, per_flow, plain_rules, untouched
from bench.network.scoring import Findings, Score, score
from bench.train.train_flow import simulated, simulated_only
from bench.truth import recordings
from models.tasks import FLOW


def run(data: Path) -> dict[str, object]:
    public = recordings(data)
    corpus = episodes.corpus.Corpus(data, public)
    practice = simulated()
    networks = sorted({recording.network for recording in public})
    groups = [networks[start :: experiments.GROUPS] for start in range(experiments.GROUPS)]
    starts = simulated_only(practice)
    signals = {network: corpus.model(episodes.corpus.publisher_of(network)) for network in networks}
    lab = experiments.Lab(public, practice, starts, signals)

    def scored(parts: list[Findings]) -> Score:
        return score(public, {name: found for part in parts for name, found in part.items()})

    with ProcessPoolExecutor(2, get_context("spawn"), experiments.enter, (lab,)) as pool:
        held_out = dict(zip(networks, pool.map(experiments.held_out, networks), strict=True))
        autoencoders = {network: models[1] for network, models in held_out.items()}
        unshown = pool.map(partial(experiments.zero_day, groups, autoencoders), FLOW.classes[1:])
        fleet, own = pool.map(experiments.fleet, groups), pool.map(experiments.own, networks)
        zero_day = {
            name: scored([found]) for name, found in zip(FLOW.classes[1:], unshown, strict=True)
        }
        compared = {"fleet_model": scored(list(fleet)), "own_model": scored(list(own))}
        compared["after_rounds"] = scored(list(pool.map(experiments.after_rounds, groups)))

    found = {name: of for n in networks for name, of in lab.findings([n], held_out[n]).items()}
    vedette = scored([found])
    compared["statistics_alone"] = scored([lab.statistics_alone()])
    compared["plain_rules"] = scored([{r.pattern: plain_rules.findings(r.events) for r in public}])
    compared["per_flow_model"] = scored(
        [per_flow.findings(public, network) for network in networks]
    )
    unseen = {name: result.of_class(name) for name, result in zero_day.items()}
    return {
        **vedette.summary(),
        # TRUTH.csv calls this network harmless, but 192.168.3.1 probes 1,000 ports of one host.
        "false_per_host_day_without_dapt": score(
            [r for r in public if r.network != "dapt"], found
        ).summary()["false_per_host_day"],
        "episodes": len(vedette.episodes),
        "host_days": round(vedette.host_days, 1),
        "missed": vedette.missed,
        "false_findings": vedette.false,
        "zero_day_detected": round(sum(map(sum, unseen.values())) / len(vedette.episodes), 3),
        "zero_day_false_per_host_day": max(
            r.summary()["false_per_host_day"] for r in zero_day.values()
        ),
        "zero_day_by_class": {name: f"{sum(hits)} of {len(hits)}" for name, hits in unseen.items()},
        **{name: result.summary() for name, result in compared.items()},
        "outside_truth": untouched.run(data, {n: [*held_out[n], signals[n]] for n in networks}),
        "wider_set": episodes.comparison.compare(data, corpus),
    }
