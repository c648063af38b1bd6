"""A process that holds NET_ADMIN, so that the one which reads events and files need not.

It takes blocks, never rules, and checks them again. So an agent that was broken into can do no more
to the firewall than its own guard allows without a configuration.
"""

import logging
import os
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import msgspec

from edge_agent.response import firewall
from edge_agent.response.actuators.actuator import Failed
from edge_agent.response.firewall import Table
from edge_agent.response.never_touch import NeverTouch
from streams.actions import EFFECTS

log = logging.getLogger(__name__)
MAX_BYTES, SECONDS = 1 << 20, 15.0
DONE = b"done"


def ask(path: Path, table: Table) -> None:
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(SECONDS)
            line.connect(str(path))
            line.sendall(msgspec.json.encode(table))
            line.shutdown(socket.SHUT_WR)
            answer = _read(line)
    except OSError as error:
        raise Failed(f"no enforcer answers at {path}: {error.strerror or error}") from error
    if answer != DONE:
        raise Failed(f"the enforcer refused: {answer.decode(errors='replace')}")


def serve(path: Path) -> None:
    """Its rules stay when it ends; the kernel expires them."""
    firewall.run("list tables")
    if path.is_socket():
        path.unlink()
    with socket.socket(socket.AF_UNIX) as server:
        os.umask(0o117)  # for its user and group alone
        server.bind(str(path))
        server.listen()
        log.info("Ready: taking blocks at %s", path)
        while True:
            with server.accept()[0] as line, suppress(OSError):
                line.settimeout(2)
                line.sendall(_answer(_read(line)))


def _answer(request: bytes) -> bytes:
    try:
        table = msgspec.json.decode(request, type=Table)
        _check(table)
        firewall.write(table)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, Failed) as error:
        log.error("Refused: %r", str(error))
        return str(error).encode()
    return DONE


def _check(table: Table) -> None:
    never_touch = NeverTouch([])
    never_touch.look_around([])
    for target in (block.target for block in table.blocks):
        if target.scope not in EFFECTS["block"] or not target.is_whole:
            raise Failed("a target is not one well-formed address")
        for text in filter(None, (target.src, target.dst)):
            if what := never_touch.address(ip_address(text)):
                raise Failed(f"{text} is {what}")


def _read(line: socket.socket) -> bytes:
    with line.makefile("rb") as stream:
        return stream.read(MAX_BYTES)
