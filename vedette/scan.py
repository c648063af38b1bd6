"""`scan` and `events`: files in, results out, with no broker."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import msgspec

from edge_agent import offline
from edge_agent.pipeline import Output, Pipeline
from models.model import starting_models
from streams import ocsf, recording
from streams.community import community_id
from streams.errors import BadConfiguration
from streams.events import Event
from streams.findings import Finding, Incident
from streams.readers.files import executables, read_events
from vedette import report
from vedette.config import Config
from vedette.terminal import Problems, emit, with_progress

_ALWAYS = {"flow": ("src_ip", "src_port", "dst_ip", "dst_port", "proto", "bytes_out", "bytes_in")}


def scan(
    config: Config, paths: Sequence[Path], site: str | None, as_json: bool, everything: bool
) -> None:
    problems = Problems()
    is_recording = any(map(recording.is_recording, paths))
    if is_recording and len(paths) > 1:
        raise BadConfiguration("a recording is scanned on its own")
    name, settings = config.site(
        site or (recording.header(paths[0]).site if is_recording else None)
    )
    programs = executables(paths)
    models = starting_models(config.models).values()
    cores = os.cpu_count() or 1
    pipeline = Pipeline(name, settings, models, config.device, cores, images=config.images)
    with closing(pipeline):
        if is_recording:
            outputs = offline.replay(pipeline, paths[0], problems)
        else:
            events = with_progress(read_events(paths, problems, but=programs), "events")
            files = with_progress(programs, f"of {len(programs):,} executables")
            outputs = chain(offline.run(pipeline, events), offline.examine(pipeline, files))
        incidents = _incidents(outputs, as_json, problems) | {
            incident.id: incident for incident in pipeline.incidents.open.values()
        }
    if as_json:
        for incident in incidents.values():
            emit(ocsf.encode(incident))
    elif pipeline.events or programs or not problems.count:
        report.print_incidents(incidents.values(), pipeline.events, len(programs), everything)
    problems.finish()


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
    for event in read_events(paths, problems):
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
