"""SIGHUP as a request that waits until a service asks for it."""

import logging
import signal
import threading

log = logging.getLogger(__name__)


def hold() -> None:
    """Before any thread starts. Threads and child processes inherit it, so none dies of one."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])


def has_come() -> bool:
    return signal.sigtimedwait([signal.SIGHUP], 0) is not None


def answer(text: str) -> None:
    """For a service that has nothing to do on one but to say so."""

    def listen() -> None:
        while signal.sigwait([signal.SIGHUP]):
            log.info("SIGHUP: %s", text)

    threading.Thread(target=listen, name="hangup", daemon=True).start()
