"""An agent whose state is on a small file system, in a mount namespace of its own, that fills."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal

from bench.faults.witness import Witness, beaconing, configure
from bench.rig import Watched, wait_for
from streams.commands import URGENT_SECONDS, Command
from streams.publisher import Publisher
from streams.signing import GATEWAY_KEY, read_private_key, seal
from streams.topics import Bus
from vedette.demo.processes import stop


def run(brokers: str, folder: Path) -> dict[str, Any]:
    (folder / "state").mkdir(parents=True)
    script = 'mount -t tmpfs -o size=32m state "$2/state" && exec "$0" -c "$3" "$1" "$2"'
    code = f"import sys, {__name__} as drill; drill.inside(*sys.argv[1:])"
    command = ["unshare", "-Urm", "sh", "-c", script, sys.executable, brokers, str(folder), code]
    root = Path(__file__).parents[2]
    return dict(json.loads(subprocess.check_output(command, cwd=root)))


def inside(brokers: str, name: str) -> None:
    bus, folder = Bus(brokers, "full"), Path(name)
    publisher, ballast = Publisher(bus), folder / "state" / "ballast"
    with ExitStack() as held:
        witness = held.enter_context(closing(Witness(folder, "lab")))
        config = configure(
            folder / "vedette.yaml",
            bus={"brokers": brokers, "prefix": bus.prefix},
            sites={"lab": {"response": witness.response}},
            agent={"checkpoint_seconds": 0.2},
        )

        def start() -> Watched:
            held.callback(stop, agent := Watched("agent", config))
            return agent

        def attack() -> None:
            for call in witness.beacon():
                publisher.send(bus.site_topic("events.network", "lab"), call)
            publisher.confirm()
            wait_for(lambda: beaconing(bus, "lab") == {*witness.planted})

        def fill() -> None:
            with suppress(OSError), ballast.open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(4096))

        agent = start()
        attack()
        wait_for(lambda: witness.blocked and agent.metric("vedette_checkpoint_timestamp_seconds"))
        fill()
        attack()
        wait_for(partial(agent.metric, "vedette_faults_total", fault="disk_full"))
        stop(agent)
        fill()
        agent = start()
        attack()
        found = len(beaconing(bus, "lab")) - 1
        ballast.unlink()
        wait_for(lambda: witness.blocked == {*witness.planted})
        wait_for(partial(agent.metric, "vedette_checkpoint_timestamp_seconds"))
        fill()
        _send_command(publisher, folder / "state", "list")  # it waits, and must not hold up a lift
        _send_command(publisher, folder / "state", "lift")
        wait_for(lambda: witness.cancelled == len(witness.planted))
        while_full = {"found_while_full": found, "lifted_while_full": witness.cancelled}
        print(json.dumps({**witness.judge(bus), **while_full}))


def _send_command(publisher: Publisher, state: Path, verb: Literal["list", "lift"]) -> None:
    expires = time.time() + URGENT_SECONDS
    command = Command(site="lab", nonce=token_hex(16), expires=expires, user="drill", verb=verb)
    sealed = seal(command, read_private_key(state / GATEWAY_KEY))
    publisher.send(publisher.bus.site_topic("commands", "lab"), sealed, "lab")
    publisher.confirm()
