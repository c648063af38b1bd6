"""The console's pages."""

from dataclasses import asdict
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from edge_agent.response.rulings import SUPPRESSIBLE
from vedette.console.access import SESSION_SECONDS
from vedette.console.context import Console, Found, Page, Reading, Running, Wanted
from vedette.console.queries import PAGE
from vedette.console.rendering import render

router = APIRouter(include_in_schema=False)


def _page(console: Console, request: Request, name: str, **values: object) -> Response:
    user, follower = request.state.user, console.follower
    text = render(
        name,
        user=user,
        can_act=user.role == "responder",
        csrf=console.access.token("csrf", user, SESSION_SECONDS),
        has_cookie=console.access.cookie in request.cookies,
        sites=[*console.config.sites],
        behaviours=SUPPRESSIBLE,
        troubles=follower.troubles,
        lag=follower.lag,
        fleet=follower.status,
        **values,
    )
    return HTMLResponse(text)


@router.get("/login")
def sign_in(request: Request, console: Running, token: str = "") -> Response:
    access = console.access
    if not (found := access.spend("link", token)):
        if access.session_of(request):
            return RedirectResponse("/", 303)
        raise HTTPException(401, "This link was used before, has expired or is not valid.")
    user, seconds = found[0], min(found[1], SESSION_SECONDS)
    response, session = RedirectResponse("/", 303), access.token("session", user, seconds)
    response.set_cookie(
        access.cookie, session, int(seconds), secure=access.is_secure, httponly=True
    )
    return response


@router.post("/logout")
def sign_out(request: Request, console: Running) -> Response:
    console.access.spend("session", request.cookies.get(console.access.cookie, ""))
    response = Response("{}", media_type="application/json")
    response.delete_cookie(console.access.cookie)
    return response


@router.get("/")
def queue(
    request: Request, console: Running, wanted: Wanted, queries: Reading, page: Page = 1
) -> Response:
    query = urlencode({name: value for name, value in asdict(wanted).items() if value})
    found = queries.queue(wanted, page)
    return _page(
        console, request, "queue", queue=found, wanted=wanted, query=query, page=page, size=PAGE
    )


@router.get("/sites/{site}/incidents/{incident}")
def incident(request: Request, console: Running, found: Found) -> Response:
    return _page(console, request, "incident", incident=found)


@router.get("/responses")
def responses(request: Request, console: Running, queries: Reading) -> Response:
    return _page(console, request, "responses", responses=queries.responses())


@router.get("/fleet")
def fleet(request: Request, console: Running) -> Response:
    return _page(console, request, "fleet", in_fleet=console.config.keys is not None)
