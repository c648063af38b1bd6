"""`topics`: what must exist on the buses before a fleet starts."""

from collections.abc import Sequence

from streams import admin
from streams.topics import FLEET_TOPICS, SITE_TOPICS
from streams.trust import Trust
from vedette.config import Config


def create_topics(config: Config, sites: Sequence[str]) -> dict[str, bool]:
    """For the given sites, or else those of the roster or of the configuration."""
    if not sites and config.keys and list(config.sites) == ["default"]:
        roster = Trust(config.keys.roster, config.keys.root_public_key).roster
        sites = [site for member in roster.members for site in member.sites]
    names = [config.site(site)[0] for site in dict.fromkeys(sites or config.sites)]
    of_sites = [config.bus.site_topic(kind, site) for site in names for kind in SITE_TOPICS]
    of_fleet = map(config.fleet.fleet_topic, FLEET_TOPICS)
    return admin.create_topics(config.bus, of_sites) | admin.create_topics(config.fleet, of_fleet)
