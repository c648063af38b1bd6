"""What a request's handler is given."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, NamedTuple, cast

from fastapi import Depends, HTTPException, Query, Request

from vedette.config import Config
from vedette.console import views
from vedette.console.access import Access, User
from vedette.console.follower import Follower
from vedette.console.queries import Filter, Queries


class Console(NamedTuple):
    config: Config
    access: Access
    follower: Follower


def _console(request: Request) -> Console:
    return cast(Console, request.app.state.console)


def _user(request: Request) -> User:
    return cast(User, request.state.user)


def _queries(request: Request) -> Iterator[Queries]:
    with closing(Queries(_console(request).follower.path)) as queries:
        yield queries


Running = Annotated[Console, Depends(_console)]
Asker = Annotated[User, Depends(_user)]
Reading = Annotated[Queries, Depends(_queries)]
Wanted = Annotated[Filter, Depends()]
Page = Annotated[int, Query(ge=1, le=1_000_000)]


def _incident(site: str, incident: str, queries: Reading) -> views.Incident:
    if found := queries.incident(site, incident):
        return found
    raise HTTPException(404, "There is no such incident.")


Found = Annotated[views.Incident, Depends(_incident)]
