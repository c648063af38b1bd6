"""`init` and `topics`: what a new fleet needs before it starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from streams import admin
from streams.errors import BadConfiguration
from streams.messages import Member, Roster
from streams.signing import public_bytes, read_roster, seal, write_private_key, write_public_key
from streams.topics import FLEET_TOPICS, SITE_TOPICS, Bus
from vedette.config import Config

FIRST_PORT = 9464


def found_fleet(folder: Path, sites: Sequence[str], bus: Bus) -> dict[str, Path]:
    """Write a folder for each member of the fleet, and return their configurations."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadConfiguration(f"{folder} is not an empty folder, and keys are never overwritten")
    if len({*sites}) < len(sites):
        raise BadConfiguration("a site is named twice")
    root = Ed25519PrivateKey.generate()
    names = ("aggregator", *map(_agent, sites), "responder")
    keys = {name: Ed25519PrivateKey.generate() for name in names}
    members = [Member("aggregator", "aggregator", public_bytes(keys["aggregator"]))]
    members += [Member(_agent(s), "agent", public_bytes(keys[_agent(s)]), (s,)) for s in sites]
    members.append(Member("responder", "responder", public_bytes(keys["responder"]), (*sites,)))
    roster = seal(Roster(1, tuple(members)), root)

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private_key(folder / "root.key", root)
    for number, member in enumerate(members):
        home = folder / member.name
        home.mkdir(mode=0o700)
        write_private_key(home / "private.key", keys[member.name])
        write_public_key(home / "root.pub", root)
        (home / "roster").write_bytes(roster)
        settings: dict[str, Any] = {
            "bus": {"brokers": bus.brokers, "prefix": bus.prefix},
            "keys": {
                "private_key": "private.key",
                "roster": "roster",
                "root_public_key": "root.pub",
            },
            "state_dir": "state",
        }
        if member.role == "agent":
            # A port each, so that a whole fleet can be tried on one machine.
            settings["agent"] = {"listen": f"127.0.0.1:{FIRST_PORT + number - 1}"}
        if member.sites:
            settings["sites"] = {site: {} for site in member.sites}
        (home / "vedette.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    return {member.name: folder / member.name / "vedette.yaml" for member in members}


def create_topics(config: Config, sites: Sequence[str]) -> dict[str, bool]:
    """For the given sites, or else those of the roster or of the configuration."""
    if not sites:
        roster = config.keys and read_roster(config.keys)
        sites = [s for m in roster.members for s in m.sites] if roster else list(config.sites)
    names = [config.site(site)[0] for site in dict.fromkeys(sites)]
    of_sites = [config.bus.site_topic(kind, site) for site in names for kind in SITE_TOPICS]
    of_fleet = map(config.fleet.fleet_topic, FLEET_TOPICS)
    return admin.create_topics(config.bus, of_sites) | admin.create_topics(config.fleet, of_fleet)


def _agent(site: str) -> str:
    return f"agent-{site}"
