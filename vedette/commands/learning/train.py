"""`train`: fit the network models to a user's labelled logs."""

from collections.abc import Sequence
from pathlib import Path

from models.federation.releasing.reference import ReferenceCheck
from models.learning import flow, novelty
from models.model import Model, starting_models
from models.network import corpus
from models.tasks import FLOW, LABELS, NOVELTY
from streams.errors import VedetteError
from streams.schema.labels import Label, read_labels
from vedette.commands.learning.labelled import noting_starts, unmatched
from vedette.config import Config
from vedette.terminal import Problems, report_result, say, with_progress

REHEARSED_SITES = range(40)


def train(
    config: Config, paths: Sequence[Path], labels: Path, out: Path, site: str | None, as_json: bool
) -> None:
    files = {task: out / f"{task.name}.safetensors" for task in (FLOW, NOVELTY)}
    if taken := [str(path) for path in files.values() if path.exists()]:
        raise VedetteError(f"{taken[0]} exists, and is not overwritten")
    told, problems = read_labels(labels, LABELS), Problems()
    began: dict[Label, float] = {}
    events = noting_starts(with_progress(problems.read(paths), "events", len), told, began)
    real = corpus.examples_of(events, told, config.served_site(site)[1].network)
    for absent in unmatched(told, began):
        say(absent)
    counts = {name: int((real.labels == at).sum()) for at, name in enumerate(FLOW.classes)}
    if not real:
        raise VedetteError("the logs give no example: no host does anything ten times")
    labelled = sorted({label.behaviour for label in told})
    if others := [name for name in labelled if name not in counts]:
        say(f"The flow model has no class for {', '.join(others)}: that traffic is left out.")
    if unmet := [name for name in labelled if counts.get(name) == 0]:
        raise VedetteError(f"no traffic in the logs shows what is labelled {', '.join(unmet)}")

    out.mkdir(parents=True, exist_ok=True)
    say("Training; this takes about half a minute.")
    starts, simulated = starting_models(config.models), corpus.simulated(REHEARSED_SITES)
    trained = (
        Model(FLOW, flow.refine(starts[FLOW.name].weights, simulated, real)),
        Model(NOVELTY, novelty.train(simulated, real, starts[NOVELTY.name].weights)),
    )
    if not ReferenceCheck(starts[FLOW.name])(trained[0]):
        raise VedetteError(
            "the new model forgets attacks that the old one knew, and was not written: "
            "do the logs hold attacks that are not labelled? `vedette evaluate` with the same "
            "labels lists them as false findings"
        )
    for model in trained:
        model.save(files[model.task])
    names = [str(path.absolute()) for path in files.values()]
    lines = [
        "Examples: " + ", ".join(f"{count:,} {name}" for name, count in counts.items() if count),
        "To use the models, put this in the configuration, and evaluate on other logs:",
        f"  models: [{', '.join(names)}]",
    ]
    report_result({"examples": counts, "models": names}, lines, as_json)
    problems.finish()
