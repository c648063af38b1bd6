"""`scan` and `events`: files in, results out, with no broker."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, tee
from pathlib import Path

import msgspec

from edge_agent import offline
from edge_agent.pipeline import Output, Pipeline
from models.model import starting_models
from streams import ocsf, recording
from streams.community import community_id
from streams.errors import BadConfiguration
from streams.events import MAX_FILE_BYTES, Event
from streams.findings import Finding, Incident
from streams.readers.files import Problem, executables
from vedette import report
from vedette.config import Config
from vedette.terminal import Problems, emit, with_progress

_ALWAYS = {"flow": ("src_ip", "src_port", "dst_ip", "dst_port", "proto", "bytes_out", "bytes_in")}


def scan(
    config: Config,
    paths: Sequence[Path],
    site: str | None,
    as_json: bool,
    everything: bool,
    page: Path | None = None,
) -> None:
    problems = Problems()
    is_recording = any(map(recording.is_recording, paths))
    if is_recording and len(paths) > 1:
        raise BadConfiguration("a recording is scanned on its own")
    if is_recording and not site:
        name, settings = config.site(recording.header(paths[0]).site)
    else:
        name, settings = config.served_site(site)
    if page and (
        page.is_dir() or not page.parent.is_dir() or page.resolve() in map(Path.resolve, paths)
    ):
        raise BadConfiguration(
            f"--html cannot write {page}: name a file in a folder that exists, and no input"
        )
    programs = executables(paths)
    streamed: Counter[str] = Counter()
    models = starting_models(config.models).values()
    cores = os.cpu_count() or 1
    pipeline = Pipeline(name, settings, models, config.device, cores, images=config.images)
    repeats: list[Finding] = []
    if page:
        pipeline.on_repeat = repeats.append
    with closing(pipeline):
        if is_recording:
            outputs = offline.replay(pipeline, paths[0], problems)
        else:
            events = with_progress(problems.read(paths, but=programs), "events")
            events = _counting(events, streamed)
            files = with_progress(programs, f"of {len(programs):,} executables")
            outputs = chain(offline.run(pipeline, events), offline.examine(pipeline, files))
        outputs, kept = tee(outputs) if page else (outputs, iter(()))
        incidents = _incidents(outputs, as_json, problems) | {
            incident.id: incident for incident in pipeline.incidents.open.values()
        }
        plan, planned = pipeline.plan()
    if not (pipeline.events or programs or problems.count):
        for path in paths:
            problems(Problem(path, None, "holds no event of a kind that Vedette reads"))
    if page:  # first, since a pager that is closed early ends the command
        from vedette.console.report import html

        told = chain(kept, planned, incidents.values())
        read = f"{', '.join(path.name for path in paths[:3])}{' and more' * (len(paths) > 3)}"
        read += f"; {problems.count:,} parts could not be read" * bool(problems.count)
        page.write_bytes(html(name, told, repeats, plan, everything, read).encode())
    if as_json:
        for incident in incidents.values():
            emit(ocsf.encode(incident, plan))
    elif pipeline.events or programs:
        counts = pipeline.events - streamed["chunks"], len(programs) + streamed["programs"]
        report.print_incidents(incidents.values(), plan, *counts, problems.unexamined, everything)
    problems.finish()


def _counting(events: Iterator[Event], streamed: Counter[str]) -> Iterator[Event]:
    """An executable in an archive or a pipe comes as chunks, or as one bare event if too large."""
    for event in events:
        if (file := event.file) and (file.data or (file.size > MAX_FILE_BYTES and not event.uid)):
            streamed.update(chunks=1, programs=int(not file.offset))
        yield event


def _incidents(outputs: Iterator[Output], as_json: bool, problems: Problems) -> dict[str, Incident]:
    incidents = {}
    for output in outputs:
        if isinstance(output, Incident):
            incidents[output.id] = output
        elif isinstance(output, Finding):
            problems.unexamined += output.behaviour == "unexamined"
            if as_json:
                emit(ocsf.encode(output))
    return incidents


def print_events(paths: Sequence[Path]) -> None:
    if any(map(recording.is_recording, paths)):
        raise BadConfiguration("a recording is read by `vedette scan` and `vedette replay`")
    problems = Problems()
    for event in problems.read(paths):
        if not (event.file and event.file.offset):  # a large file travels in chunks, and is one
            emit(msgspec.json.encode(_public(event)))
    problems.finish()


def _public(event: Event) -> dict[str, object]:
    if event.file:
        event = msgspec.structs.replace(event, file=msgspec.structs.replace(event.file, data=b""))
    fields: dict[str, object] = {"kind": event.kind, "ts": event.ts}
    fields |= {name: getattr(event, name) for name in _ALWAYS.get(event.kind, ())}
    fields |= msgspec.to_builtins(event)
    if identity := community_id(event):
        fields["community_id"] = identity
    return fields
