"""The child's side of `edge_agent.child`."""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection


def serve(answer: Callable[[bytes], bytes]) -> None:
    # Ctrl-C reaches the whole process group; the parent decides when we stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with Connection(int(sys.argv[1])) as parent, suppress(EOFError, ConnectionError):
        while True:
            parent.send_bytes(answer(parent.recv_bytes()))
