"""`agent` and `aggregator`: the configuration made into a running service."""

import signal
import threading
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from edge_agent.agent import Agent
from edge_agent.fleet import Fleet
from edge_agent.image_trainer import ImageTrainer
from edge_agent.response.assembly import check_responses
from models.model import starting_models
from streams.errors import BadConfiguration
from streams.health import Health
from streams.signing import Identity, gateway_responder
from vedette.config import Config
from vedette.terminal import start_logging


def run_agent(
    config: Config, site: str | None, topics: tuple[str, ...], baseline: Sequence[Path]
) -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    start_logging()
    sites = config.sites
    if site or topics or baseline:
        name, settings = config.served_site(site)
        sites = {name: replace(settings, topics=topics or settings.topics)}
    check_responses(sites)
    models = starting_models(config.models)
    gateway = gateway_responder(config.state_dir, tuple(sites))
    fleet, responders = None, {gateway.public_key: gateway}
    if config.keys:
        identity = Identity(config.keys, "agent")
        if strangers := sites.keys() - identity.member.sites:
            raise BadConfiguration(f"this key is not enrolled for site {', '.join(strangers)}")
        responders |= identity.members("responder")
        images = None
        if config.images.families:
            images = ImageTrainer(
                config.agent.train_seconds, config.images, config.device, config.state_dir
            )
        fleet = Fleet(config.fleet, identity, config.agent, models, images)
    agent = Agent(
        config.bus,
        sites,
        config.agent,
        models,
        config.device,
        config.state_dir,
        fleet,
        config.images,
        responders,
    )
    agent.run(stop, baseline)


def run_aggregator(config: Config) -> None:
    # Only the aggregator pays for loading Faust.
    from aggregator import app
    from aggregator.coordinator import Coordinator
    from aggregator.fleet_view import FleetView
    from aggregator.registry import Registry
    from vedette.images import image_rounds

    if config.keys is None:
        raise BadConfiguration("the aggregator needs keys: `vedette init` makes them")
    start_logging()
    identity = Identity(config.keys, "aggregator")
    models, rounds = starting_models(config.models), config.aggregator.rounds
    coordinator = Coordinator(
        identity, Registry(config.state_dir), models, rounds, image_rounds(config)
    )
    health = Health(config.aggregator.listen)
    app.serve(config.fleet, coordinator, FleetView(identity), health, config.state_dir)
