"""The JSON API. The page does all that it does through these."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from streams.commands import MAX_SILENT_SECONDS
from streams.findings import Severity
from streams.messages import Steer
from streams.status import Status
from vedette import commander
from vedette.console import export, views
from vedette.console.context import Asker, Console, Found, Page, Reading, Running, Wanted
from vedette.console.queries import Filter, Queries
from vedette.overseer import Overseer

DAY, INDEX_SECONDS = 86_400, 3
Days = Annotated[float, Field(gt=0, le=MAX_SILENT_SECONDS / DAY)]
Text = Annotated[str, Field(max_length=1000)]
_SHAPES = (views.Queue, views.Incident, views.Responses, views.Said, Status)
_REFERENCES, SCHEMAS = msgspec.json.schema_components(
    _SHAPES, ref_template="#/components/schemas/{name}"
)

router = APIRouter(prefix="/api")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Verdict(Body):
    verdict: Literal["true", "false", "authorised", "retract"]
    finding: Annotated[str, Field(description="One of the incident's; by default all serious")] = ""
    days: Annotated[Days, Field(description="How long false and authorised silence")] = 90
    note: Text = ""


class Suppression(Body):
    host: Annotated[Text, Field(description="An address or a range")]
    behaviour: Text
    peer: Annotated[Text, Field(description="By default any")] = ""
    days: Days = 7
    note: Text = ""


class Decision(Body):
    decision: Literal["approve", "reject", "undo"]
    target: Annotated[Text, Field(description="To approve: the action's `target`, as shown")] = ""


class Steering(Body):
    verb: Steer
    version: Annotated[int | None, Field(ge=0, lt=2**53)] = None


def _gives(shape: type) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {"application/json": {"schema": _REFERENCES[_SHAPES.index(shape)]}}}}


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _tell(console: Console, site: str, user: str, *commands: dict[str, Any]) -> Response:
    if site not in console.config.sites:
        raise HTTPException(404, "There is no such site.")

    def ask(command: dict[str, Any]) -> Any:
        return commander.ask(console.config, site, user, command.pop("verb"), **command)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, commands))
    # So that the caller's next request sees what this one did.
    with closing(Queries(console.follower.path)) as queries:
        until = time.monotonic() + INDEX_SECONDS
        while time.monotonic() < until and not all(queries.has_heard(site, a) for a in answers):
            time.sleep(0.03)
    done = all(answer.done for answer in answers)
    details = dict.fromkeys(a.detail or a.what for a in answers if a.done == done)
    return _json(views.Said(done, "\n".join(details)), 200 if done else 409)


@router.get("/incidents", responses=_gives(views.Queue))
def list_incidents(wanted: Wanted, queries: Reading, page: Page = 1) -> Response:
    """The gravest and newest first, 50 a page."""
    return _json(queries.queue(wanted, page))


@router.get("/sites/{site}/incidents/{incident}", responses=_gives(views.Incident))
def show_incident(found: Found) -> Response:
    return _json(found)


@router.post("/sites/{site}/incidents/{incident}/verdict", responses=_gives(views.Said))
def give_verdict(body: Verdict, found: Found, console: Running, user: Asker) -> Response:
    """409 if the agent declines, and 504 if it does not answer."""
    records = [f.record for f in found.findings if f.verdict or body.verdict != "retract"]
    serious = [record for record in records if record.severity_id >= Severity.MEDIUM]
    named = [record for record in records if record.metadata.uid == body.finding]
    if not (chosen := named if body.finding else serious or records):
        raise HTTPException(
            404, "The incident has no such finding, or it has no verdict to retract."
        )
    told = {"verb": body.verdict, "seconds": round(body.days * DAY), "note": body.note}
    commands = (told | {"subject": record.metadata.uid} for record in chosen)
    return _tell(console, found.summary.site, user.name, *commands)


@router.get("/responses", responses=_gives(views.Responses))
def list_responses(queries: Reading) -> Response:
    """Plans, open actions, what is silenced, and who did what."""
    return _json(queries.responses())


@router.post("/sites/{site}/actions/{action}", responses=_gives(views.Said))
def decide(
    site: str, action: str, body: Decision, queries: Reading, console: Running, user: Asker
) -> Response:
    if not (found := queries.action(site, action)):
        raise HTTPException(404, "There is no such action.")
    target = found.proposal.target
    if body.decision == "approve" and body.target != str(target):
        raise HTTPException(409, f"The action's target is {target}: give that as `target`.")
    return _tell(
        console, site, user.name, {"verb": body.decision, "subject": action, "target": target}
    )


@router.post("/sites/{site}/suppressions", responses=_gives(views.Said))
def suppress(site: str, body: Suppression, console: Running, user: Asker) -> Response:
    told = body.model_dump(exclude={"days"}) | {"seconds": round(body.days * DAY)}
    return _tell(console, site, user.name, told | {"verb": "suppress"})


@router.delete("/sites/{site}/silences/{ruling}", responses=_gives(views.Said))
def end_silence(site: str, ruling: str, console: Running, user: Asker) -> Response:
    """Ends a suppression, or retracts a verdict."""
    return _tell(console, site, user.name, {"verb": "retract", "subject": ruling})


@router.get("/fleet", responses=_gives(Status))
def show_fleet(console: Running) -> Response:
    if not console.follower.status:
        raise HTTPException(404, "No aggregator has been heard.")
    return _json(console.follower.status)


@router.post("/fleet/models/{task}", responses=_gives(views.Said))
def steer(task: str, body: Steering, console: Running, user: Asker) -> Response:
    """Pin, unpin or roll back. The console's key must be in `aggregator.steered_by`."""
    answer = Overseer(console.config, as_json=False).ask(user.name, body.verb, task, body.version)
    return _json(views.Said(answer.done, answer.text))


@router.get("/changes")
def count_changes(console: Running) -> dict[str, float]:
    """Numbers that change when the sites' pages do, and when the fleet's does."""
    status = console.follower.status
    return {"sites": console.follower.changes, "fleet": status.sent if status else 0}


@router.get("/export.ocsf", response_class=StreamingResponse)
def export_ocsf(wanted: Wanted, console: Running) -> Response:
    """Each incident and its findings as they were published, one record a line."""
    return _file(console, wanted, export.as_ocsf, "incidents.ocsf.jsonl", "application/x-ndjson")


@router.get("/export.csv", response_class=StreamingResponse)
def export_csv(wanted: Wanted, console: Running) -> Response:
    """A row for each incident."""
    return _file(console, wanted, export.as_csv, "incidents.csv", "text/csv")


def _file(
    console: Console,
    wanted: Filter,
    write: Callable[[Queries, Filter], Iterator[bytes]],
    name: str,
    kind: str,
) -> Response:
    def chunks() -> Iterator[bytes]:
        with closing(Queries(console.follower.path)) as queries:
            lines = write(queries, wanted)
            while some := list(islice(lines, 200)):
                yield b"".join(some)

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks(), media_type=kind, headers=headers)
