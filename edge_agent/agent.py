"""The agent's main loop."""

import ctypes
import gc
import logging
import threading
import time
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from edge_agent import metrics, offline
from edge_agent.evaluation import serious
from edge_agent.fleet.uplink import Fleet
from edge_agent.pipeline import Pipeline
from edge_agent.response.assembly import responder_of
from edge_agent.response.desk import Signers
from edge_agent.response.playbook import read_playbook
from edge_agent.response.post import Post
from edge_agent.settings import AgentSettings, SiteSettings
from edge_agent.state import SiteState
from edge_agent.worker import SiteWorker
from models.images.settings import ImageSettings
from models.inference import Device
from models.model import Model, unpack
from streams.errors import BadInput
from streams.health import Health
from streams.publisher import BusError, Publisher
from streams.readers.files import read_events
from streams.topics import Bus

log = logging.getLogger(__name__)
POLL_SECONDS = 0.05
CONNECT_SECONDS = 2.0
REDISCOVER_SECONDS = 30.0
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Agent:
    def __init__(
        self,
        bus: Bus,
        sites: Mapping[str, SiteSettings],
        settings: AgentSettings,
        models: dict[str, Model],
        device: Device,
        state_dir: Path,
        fleet: Fleet | None,
        images: ImageSettings,
        responders: Signers,
    ) -> None:
        self._models, self._fleet = dict(models), fleet
        publisher = self._publisher = Publisher(bus)
        states = {site: SiteState(state_dir, site) for site in sites}
        self._workers = []
        for site, state in states.items():
            pipeline = Pipeline(site, sites[site], models.values(), device, images=images)
            self._resume_models(state, pipeline)
            metrics.start_at_zero(site, (each.id for each in read_playbook(sites[site].playbook)))
            post = Post(site, responder_of(site, sites[site], state_dir), responders, publisher)
            self._workers.append(
                SiteWorker(site, sites[site].topics, pipeline, state, post, publisher, settings)
            )
        self._health = Health(settings.listen)
        self._next_connect = 0.0

    def run(self, stop: threading.Event, baseline: Sequence[Path] = ()) -> None:
        """A baseline is for an agent with one site."""
        # A batch makes many short-lived objects and no cycles; collecting for each is wasted.
        gc.freeze()
        gc.set_threshold(100_000)
        # Nor are its arrays worth handing back to the kernel, only to be faulted in again.
        for threshold in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(threshold, 16 << 20)
        try:
            if baseline and not self._learn(self._workers[0], baseline, stop):
                return
            while not stop.is_set():
                self._turn()
            if not all([worker.checkpoint(patience=10) for worker in self._workers]):  # noqa: C419
                log.warning("Kafka did not confirm all findings; the next start sends them again")
        finally:
            if self._fleet:
                self._fleet.close(self._workers)
            for worker in self._workers:
                worker.close()

    def _learn(self, worker: SiteWorker, paths: Sequence[Path], stop: threading.Event) -> bool:
        """False if it was stopped half-way; then nothing of it is kept."""
        if worker.pipeline.events:
            log.info("The baseline is skipped: %s already has a history", worker.site)
            return True

        def going_on(_: object) -> bool:
            self._health.beat()
            return not stop.is_set()

        events = read_events(paths, lambda problem: log.warning("Baseline: %r", str(problem)))
        logs = (event for event in takewhile(going_on, events) if event.kind != "file")
        found = serious(offline.run(worker.pipeline, logs))
        if stop.is_set():
            return False
        if not worker.pipeline.events:
            raise BadInput("no event could be read from the baseline")
        worker.keep_baseline()
        told = worker.pipeline.events, len(found)
        log.info("Learned from %d events. `vedette scan` shows the %d findings in them", *told)
        return True

    def _turn(self) -> None:
        self._health.beat()
        if time.monotonic() >= self._next_connect:
            self._connect()
        if self._fleet:
            self._fleet.adopt(self._models)
        for worker in self._workers:
            worker.step(self._models, POLL_SECONDS / len(self._workers))
            worker.measure()
        metrics.OUTBOX.labels("site").set(self._publisher.waiting)
        if self._fleet:
            self._fleet.contribute(self._models, self._workers)

    def _connect(self) -> None:
        try:
            others = self._fleet.brokers if self._fleet else []
            missing = [
                t for worker in self._workers for t in worker.connect(CONNECT_SECONDS, others)
            ]
            trouble = f"waiting for {', '.join(missing)} to be created" if missing else ""
        except BusError as error:
            trouble = str(error)
        if trouble:
            log.warning("Not ready: %s", trouble)
        elif not self._health.ready:
            log.info("Ready: watching %s", ", ".join(worker.site for worker in self._workers))
        self._health.ready = not trouble
        try:
            if self._fleet:
                self._fleet.connect(CONNECT_SECONDS)
        except BusError as error:
            log.warning("Detecting without the fleet: %s", error)
        self._next_connect = time.monotonic() + (CONNECT_SECONDS if trouble else REDISCOVER_SECONDS)

    def _resume_models(self, state: SiteState, pipeline: Pipeline) -> None:
        """Go on with the last release adopted, also when the fleet is out of reach."""
        for stored in {stored.task: stored for stored in state.models()}.values():
            try:
                model = unpack(stored)
            except BadInput as error:
                log.warning("Using the starting model: %s", error)
                continue
            pipeline.swap(model)
            if model.version > self._models[stored.task].version:
                self._models[stored.task] = model
