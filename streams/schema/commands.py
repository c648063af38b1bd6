"""What people tell an agent, what it keeps of that, and its audit log."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from streams.kafka.shard import WHOLE
from streams.schema.actions import Action, State, Target
from streams.schema.findings import Verdict
from streams.schema.plans import Choice, Plan

MAX_VALID_SECONDS = 7 * 86_400
URGENT_SECONDS = 600  # an approval that arrives later would act on a network that has moved on
MAX_SILENT_SECONDS = 366 * 86_400
PASSED = "passed"  # what an agent answers of a thing that another agent of its site may hold
# Entries that tell of no deed: a look that leaves no line in the console's log, and a reply.
LOOK, REPLY = "list", "reply"
Text = Annotated[str, Meta(max_length=1000)]


class Question(Struct, frozen=True):
    """What a responder wants to know of a site's history or hosts."""

    what: Text
    arguments: dict[str, Any]
    key: bytes  # public, and made for this question: the reply is encrypted with it


class Command(Struct, frozen=True, tag=True, kw_only=True):
    """Signed by a responder. It holds for one site, once, until it expires."""

    site: str
    nonce: Annotated[str, Meta(min_length=16, max_length=64)]
    expires: float
    user: Text  # whom the key's holder claims to be
    verb: Literal[
        "approve",
        "reject",
        "undo",
        "lift",
        "resume",
        Verdict,
        "suppress",
        "retract",
        "list",
        "share",  # only asks what may be shared with the fleet
        "look-for",  # at this site alone
        "withdraw",
        "ask",
    ]
    subject: Text = ""  # the id of an action, finding, incident or suppression, or its start
    target: Target | None = None  # as the approver saw it: the actions topic is not signed
    state: State | None = None  # likewise: an action that has ended is put back only knowingly
    host: Text = ""
    behaviour: Text = ""
    peer: Text = ""
    seconds: Annotated[int, Meta(ge=0, le=MAX_SILENT_SECONDS)] = 0
    note: Text = ""
    question: Question | None = None


class Ruling(Struct, frozen=True, tag=True, omit_defaults=True):
    """A verdict or a suppression that was accepted, or its end."""

    id: str
    kind: Literal[Verdict, "suppress", "retract", "lapse"]
    host: str = ""  # an address or a range
    tenure: int | None = None
    behaviour: str = ""
    peer: str | None = None  # None for any
    until: float = 0.0  # it silences until then; zero once it does not
    taught: str = ""  # the class that it is an example of
    example: bytes = b""  # one or two rows of the flow model's inputs
    sha256: str = ""
    port: int = 0  # of the peer; zero for any
    signatures: tuple[str, ...] = ()  # of alerts from many peers, which it silences from any
    incident: str = ""  # if it was said of that whole incident
    features: str = ""  # the names of the example's values, by commas; the first release gave none
    signals: tuple[str, ...] = ()  # those that were raised
    time: float = 0.0  # of a verdict; the first release noted neither this nor the tasks
    tasks: tuple[str, ...] = ()  # for which it is an example


class Outcome(Struct, frozen=True, tag=True):
    """How a response turned out, from -1 to 1."""

    id: str  # the action's
    traits: tuple[str, ...]  # with all else that was observed
    response: str
    value: float


Feedback = Ruling | Outcome


class Refresh(Struct, frozen=True, tag=True):
    """The agent's clock, at a moment when it published its findings' newer numbers."""

    time: float
    releases_flows: bool = False  # it also ends the wait of the older NetFlow records


Journalled = Feedback | Refresh | Choice  # all but events and models that changes a pipeline


class Entry(Struct, frozen=True, kw_only=True):
    """A line of the audit log."""

    schema_version: int = 1
    time: float
    by: str
    what: str
    subject: str = ""
    detail: str = ""
    done: bool = True
    nonce: str = ""  # of the command that it answers
    action: Action | None = None
    feedback: Feedback | None = None
    plan: Plan | None = None
    share: str = str(WHOLE)  # which of the site's agents wrote it
    halted: str | None = None  # why that agent does not act, or empty
    uid: str = ""  # by which a ledger knows its own entries on the topic
    signature: bytes = b""  # of the rest, by the gateway's key


class Reply(Entry, frozen=True, kw_only=True):
    """The answer to a question. It is on the audit topic in an entry's form, but in no ledger."""

    by: str = "agent"
    what: str = REPLY
    sealed: bytes = b""
