"""The responses that can be chosen, and the attacks whose responses are known."""

from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, get_args

import msgspec
from msgspec import Meta, Struct

from models.mapper.lexicon import shipped_lexicon
from models.mapper.observed import BEHAVIOURAL, PLACES, Observed
from models.mapper.traits import PHRASES
from streams import yaml_file
from streams.errors import BadConfiguration
from streams.kafka.topics import Name
from streams.schema.actions import EFFECTS, MAX_SECONDS, Cost, Effect, Scope, Verb

SHIPPED = Path(__file__).with_suffix(".yaml")
MAX_ENTRIES = 200
_CHOICES = {"action": Verb, "scope": Scope, "effect": Effect, "cost": Cost}


class KnownAttack(Struct, frozen=True):
    """An attack pattern, with the responses that are known to suit it."""

    id: str
    behaviour: str
    traits: tuple[str, ...]
    responses: tuple[str, ...]

    def is_like(self, behaviour: str, observed: Observed) -> bool:
        """A sensor's alert and an indicator name their attack only by their traits."""
        if behaviour not in ("alert", "intel"):
            return behaviour == self.behaviour
        own = {*self.traits}
        needs_no_signal = own <= PHRASES.keys()
        does_the_same = not (own & BEHAVIOURAL).isdisjoint(observed)
        return needs_no_signal and does_the_same and (own & PLACES).issubset(observed)


@cache
def known_attacks() -> list[KnownAttack]:
    listed = yaml_file.read_shipped(SHIPPED.with_name("attacks.yaml"))
    return msgspec.convert(listed, list[KnownAttack])


class Response(Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of the playbook."""

    id: Name
    title: Annotated[str, Meta(min_length=1, max_length=200)]
    description: Annotated[str, Meta(max_length=2000)]
    action: Verb
    scope: Scope
    only: tuple[str, ...] = ()  # the finding must have one of these traits
    answers: tuple[str, ...] = ()  # behaviours for which this is the known response
    effect: Effect = ""
    seconds: Annotated[int, Meta(ge=0, le=MAX_SECONDS)] = 0
    cost: Cost = "medium"
    reversible: bool = True
    enabled: bool = True
    d3fend: Annotated[str, Meta(pattern=r"^(D3-[A-Z]+)?\Z")] = ""
    mitigation: Annotated[str, Meta(pattern=r"^(M\d{4})?\Z")] = ""

    def __post_init__(self) -> None:
        if wrong := sorted({*self.only} - PHRASES.keys()):
            raise ValueError(f"{wrong[0]!r} is not one of the traits {', '.join(PHRASES)}")
        behaviours = dict.fromkeys(attack.behaviour for attack in known_attacks())
        if wrong := sorted({*self.answers} - behaviours.keys()):
            raise ValueError(f"{wrong[0]!r} is not one of the behaviours {', '.join(behaviours)}")
        if self.effect and self.scope not in EFFECTS[self.effect]:
            raise ValueError(f"{self.effect} needs a scope of {', '.join(EFFECTS[self.effect])}")
        if self.effect and not self.seconds:
            raise ValueError("an effect needs `seconds`, since every action expires")

    @property
    def text(self) -> str:
        return f"{self.title}. {self.description}"

    @property
    def is_own(self) -> bool:
        """Whether an operator added it."""
        return all(self.id != shipped.id for shipped in shipped_responses())


@cache
def shipped_responses() -> list[Response]:
    return msgspec.convert(yaml_file.read_shipped(SHIPPED), list[Response])


def read_playbook(own: Path | None = None) -> list[Response]:
    """An operator's entries, then the shipped ones. One with a shipped id changes that entry."""
    shipped = {response.id: response for response in shipped_responses()}
    listed = (yaml_file.read(own) if own else None) or []
    if not isinstance(listed, list) or len(listed) > MAX_ENTRIES:
        raise BadConfiguration(f"{own}: expected up to {MAX_ENTRIES} entries of `- id: ...`")
    added: dict[str, Response] = {}
    for number, entry in enumerate(listed, start=1):
        try:
            given = msgspec.convert(entry, dict[str, object])
            base = msgspec.to_builtins(shipped.get(str(given.get("id")), {}))
            if not base and "title" not in given:
                (nearest,) = get_close_matches(str(given.get("id")), shipped, n=1, cutoff=0)
                raise ValueError(f"a new entry needs a title; or did you mean the id {nearest}?")
            for key in given.keys() & _CHOICES.keys():
                given[key] = yaml_file.chosen(given[key], get_args(_CHOICES[key]), key)
            response = msgspec.convert(base | given, Response, strict=False)
            if response.id in added:
                raise ValueError(f"the id {response.id} is used twice")
            if not shipped_lexicon().read(response.text).words:
                raise ValueError("the mapper knows none of its words: describe it in English")
        except (BadConfiguration, ValueError) as error:
            raise BadConfiguration(f"{own}, entry {number}: {error}".replace("`$.", "`")) from error
        added[response.id] = response
    rest = (response for response in shipped.values() if response.id not in added)
    return [response for response in (*added.values(), *rest) if response.enabled]
