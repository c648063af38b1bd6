"""`agent` and `aggregator`: the configuration made into a running service."""

import signal
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge_agent.agent import Agent
from edge_agent.fleet.distiller import Distiller
from edge_agent.fleet.image_trainer import ImageTrainer
from edge_agent.fleet.packer import Packer
from edge_agent.fleet.uplink import Fleet
from edge_agent.recovery import join_fleet
from edge_agent.response.assembly import check_responses
from edge_agent.settings import SiteSettings
from models.model import Model, starting_models
from streams.errors import BadConfiguration
from streams.health import Health
from streams.messages import Member
from streams.signing import gateway_responder, read_public_key
from streams.trust import Identity
from vedette.config import Config
from vedette.guarantees import check_guarantees
from vedette.logs import start_logging

if TYPE_CHECKING:
    from models.federation.encryption import SumKey


def run_agent(
    config: Config, site: str | None, topics: tuple[str, ...], baseline: Sequence[Path]
) -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    start_logging(config.log_format)
    sites = config.sites
    if site or topics or baseline:
        name, settings = config.served_site(site)
        sites = {name: replace(settings, topics=topics or settings.topics)}
    check_responses(sites)
    models = starting_models(config.models)
    identity = Identity(config.keys, "agent", state_dir=config.state_dir) if config.keys else None
    fleet = _fleet(config, identity, sites, models) if identity else None
    gateway = gateway_responder(config.state_dir, tuple(sites))
    if config.keys:
        for name in sites:
            join_fleet(config.state_dir, name, read_public_key(config.keys.root_public_key))

    def responders() -> dict[bytes, Member]:
        return {gateway.public_key: gateway, **(identity.members("responder") if identity else {})}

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
    from aggregator.region import Region
    from aggregator.registry import Registry
    from aggregator.upstream import Upstream
    from vedette.images import image_rounds

    start_logging(config.log_format)
    if config.keys is None:
        raise BadConfiguration("the aggregator needs keys: `vedette init` makes them")
    identity = Identity(config.keys, "aggregator", "region", state_dir=config.state_dir)
    check_guarantees(config, identity)
    settings, sum_key = config.aggregator, _sum_key(config, identity)
    common = identity, Registry(config.state_dir), starting_models(config.models)
    tier: Coordinator | Region
    if settings.upstream:
        tier = Region(*common, settings.rounds, sum_key)
        upstream = Upstream(settings.upstream, tier)
    else:
        tier, upstream = (
            Coordinator(*common, settings, time.time(), image_rounds(config), sum_key),
            None,
        )
    app.serve(config.fleet, tier, upstream, Health(settings.listen), config.state_dir)


def _fleet(
    config: Config, identity: Identity, sites: Mapping[str, SiteSettings], models: dict[str, Model]
) -> Fleet:
    if strangers := sites.keys() - identity.member.sites:
        raise BadConfiguration(f"this key is not enrolled for site {', '.join(strangers)}")
    for site, each in sites.items():
        # Under one key, the aggregator would take one agent's update for a repeat of the other's.
        if (share := each.own_share).number > 1 and identity.member.name != share.own_name(
            f"agent-{site}"
        ):
            raise BadConfiguration(
                f"each agent needs its own key: run `vedette enrol --site {site} --share {share}`"
            )
    check_guarantees(config, identity)
    settings, folder, images, distiller = config.agent, config.state_dir, None, None
    pack = Packer(settings.compression, _sum_key(config, identity))
    if config.images.families:
        images = ImageTrainer(settings.train_seconds, config.images, config.device, folder)
    if settings.distil:
        learner, *others = {site.files.task for site in sites.values()}
        if others:
            raise BadConfiguration(
                "with agent.distil, all sites of an agent need one files.learner"
            )
        distiller = Distiller(settings.train_seconds, models[learner], pack)
    return Fleet(config.fleet, identity, settings, models, folder, pack, images, distiller)


def _sum_key(config: Config, identity: Identity) -> "SumKey | None":
    if not (config.keys and config.keys.sum_key):
        return None
    from models.federation.encryption import SumKey

    return SumKey(config.keys.sum_key, secret=identity.member.role == "aggregator")
