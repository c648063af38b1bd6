"""`agent` and `aggregator`: the configuration made into a running service."""

import logging
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from edge_agent.agent import Agent
from edge_agent.fleet.distiller import Distiller
from edge_agent.fleet.image_trainer import ImageTrainer
from edge_agent.fleet.packer import Packer
from edge_agent.fleet.uplink import Fleet
from edge_agent.outputs.sinks import sinks_of
from edge_agent.response.assembly import check_responses
from edge_agent.settings import SiteSettings
from edge_agent.state.recovery import join_fleet
from edge_agent.state.site_state import SiteState
from models.indicators.feeds import check_paths
from models.model import Model, starting_models
from models.network.site.topology import ListFiles
from streams.errors import BadConfiguration
from streams.health import Health
from streams.local_topics import LocalTopics
from streams.schema.messages import Member
from streams.schema.status import Standing
from streams.trust.roster import Identity
from streams.trust.signing import gateway_responder, read_public_key
from vedette.commands.no_bus import check_without_bus, sites_without_input
from vedette.config import Config, Source
from vedette.console.companion import Companion
from vedette.fleet.extras import check_extras
from vedette.fleet.guarantees import check_guarantees
from vedette.fleet.local_status import Notice
from vedette.intel.keeper import Keeper
from vedette.logs import start_logging
from vedette.reload.reloader import Reloader
from vedette.reload.scopes import AgentScope, AggregatorScope

if TYPE_CHECKING:
    from models.federation.private.encryption import SumKey


def run_agent(
    source: Source,
    site: str | None,
    inputs: Mapping[str, object],
    baseline: Sequence[Path],
    with_console: bool = False,
) -> None:
    """`inputs` holds keys of the site; those that are empty stay as they are configured."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    given = {key: value for key, value in inputs.items() if value}
    reloader = Reloader(source, AgentScope(site, given, bool(site or given or baseline)))
    config, sites = reloader.config, reloader.config.sites
    start_logging(config.log_format)
    _check_agent(config)
    _warn_of_a_new_name(config)
    check_responses(sites)
    console = Companion(source, config) if with_console else None
    check_paths([feed for each in sites.values() for feed in each.intel])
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
        config.console.address,
    )
    notice = Notice(config.state_dir, sites, source.path)
    notice.write(reloader.standing)

    keepers = {
        name: Keeper(name, each.intel, each.network.lists, config.state_dir)
        for name, each in sites.items()
    }

    def configure(edited: Config) -> None:
        _check_agent(edited)
        known = {feed for each in reloader.config.sites.values() for feed in each.intel}
        check_paths([f for each in edited.sites.values() for f in each.intel if f not in known])
        agent.configure(edited.sites)
        for name, each in edited.sites.items():
            keepers[name].configure(each.intel, each.network.lists)

    def keep_up() -> None:
        reloader.keep_up(configure)
        agent.use_feeds({name: keeper.index for name, keeper in keepers.items()})
        notice.write(reloader.standing)
        if fleet:
            fleet.standing = reloader.standing
        if console:
            console.keep_up()

    with closing(console) if console else nullcontext():
        agent.run(stop, keep_up, baseline)


def run_aggregator(source: Source) -> None:
    # Only the aggregator pays for loading Faust.
    from aggregator import app
    from aggregator.coordinator import Coordinator
    from aggregator.region import Region
    from aggregator.registry import Registry
    from aggregator.upstream import Upstream
    from vedette.commands.learning.images import image_rounds

    reloader = Reloader(source, AggregatorScope())
    config = reloader.config
    start_logging(config.log_format)
    if config.keys is None:
        raise BadConfiguration("the aggregator needs keys: `vedette init` makes them")
    identity = Identity(config.keys, "aggregator", "region", state_dir=config.state_dir)
    check_guarantees(config, identity)
    check_extras(config, identity.member.role)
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

    check_paths(settings.intel)
    if isinstance(tier, Coordinator):
        keeper = Keeper("", settings.intel, ListFiles(), config.state_dir, tier.bulletins.use_feeds)

    def configure(edited: Config) -> None:
        check_guarantees(edited, identity)
        check_extras(edited, identity.member.role)
        feeds = edited.aggregator.intel
        check_paths([feed for feed in feeds if feed not in reloader.config.aggregator.intel])
        if isinstance(tier, Coordinator):
            tier.configure(edited.aggregator)
            keeper.configure(feeds, ListFiles())

    def report(standing: Standing) -> None:
        tier.standing = standing

    reloader.keep_up_in_thread(configure, report)
    health = Health(settings.listen, "aggregator.listen")
    app.serve(config.fleet, tier, upstream, health, config.state_dir)


def _check_agent(config: Config) -> None:
    """Of all sites, before any takes an edit over."""
    check_without_bus(config)
    if idle := sites_without_input(config):
        raise BadConfiguration(
            f"site {idle[0]} has nothing to read: give logs to follow, or an interface"
        )
    for name, site in config.sites.items():
        sinks_of(name, site.outputs, config.console.address)


def _warn_of_a_new_name(config: Config) -> None:
    known = LocalTopics.sites(config.state_dir)
    is_new = not any(SiteState.path(config.state_dir, site).exists() for site in config.sites)
    if known and is_new:
        logging.getLogger(__name__).warning(
            "This site starts empty. The findings and the history in %s are those of %s: "
            "use that name to go on with them",
            config.state_dir,
            ", ".join(known),
        )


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
    check_extras(config, "agent")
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
    from models.federation.private.encryption import SumKey

    return SumKey(config.keys.sum_key, secret=identity.member.role == "aggregator")
