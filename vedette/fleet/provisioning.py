"""`init`, `enrol` and `revoke`: the roster, and a folder for each member, beside the root key."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

from models.federation.private.privacy import FEWEST_IN_A_SUM
from streams import yaml_file
from streams.errors import BadConfiguration
from streams.extras import need_extra
from streams.kafka.shard import WHOLE, Shard
from streams.kafka.topics import Bus, Name
from streams.schema.messages import Member, Role, Roster
from streams.store import replace_file
from streams.trust.roster import Trust
from streams.trust.signing import (
    public_bytes,
    read_private_key,
    read_public_key,
    seal,
    write_private_key,
    write_public_key,
)
from vedette.config import load
from vedette.fleet import member_bus

AGENT_PORT, AGGREGATOR_PORT = 9464, 9463
MAX_ROSTER_BYTES = 950_000  # it travels as one message


def provision_fleet(
    folder: Path, sites: Sequence[str], bus: Bus, region: str = "", encrypt: bool = False
) -> dict[str, Path]:
    """Returns each member's configuration."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadConfiguration(f"{folder} is not an empty folder, and keys are never overwritten")
    _check_names([*sites, *filter(None, [region])])
    if encrypt and region and len(sites) < FEWEST_IN_A_SUM:
        raise BadConfiguration("--encrypt needs three sites: no smaller sum is decrypted")
    if encrypt and not region:
        raise BadConfiguration("--encrypt needs --region: the aggregator must never get one update")
    if encrypt:
        need_extra("encryption", "--encrypt")
    authorities = member_bus.authorities(bus)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    root = Ed25519PrivateKey.generate()
    write_private_key(folder / "root.key", root)
    write_public_key(folder / "root.pub", root)
    replace_file(folder / "roster", seal(Roster(0, ()), root))
    pattern = {"bus": member_bus.written(bus, "MEMBER")}
    replace_file(folder / "bus.yaml", yaml.safe_dump(pattern).encode())
    if authorities:
        replace_file(folder / member_bus.CA, authorities)
    if encrypt:
        from models.federation.private.encryption import new_keys

        secret, public = new_keys()
        replace_file(folder / "aggregator" / "sum.key", secret)
        replace_file(folder / "sum.pub", public)
    fleet = FleetFolder(folder)
    fleet.add("aggregator", "aggregator")
    fleet.enrol(sites, region)
    fleet.add("responder", "responder", sites)
    return fleet.sign()


class FleetFolder:
    """Changes are checked first, and written only by `sign`."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "root.key").exists():
            raise BadConfiguration(f"{folder} has no root.key: give the folder that `init` made")
        self._folder, self._root = folder, read_private_key(folder / "root.key")
        roster = Trust(folder / "roster", folder / "root.pub").roster
        self._version, self._members = roster.version, {m.name: m for m in roster.members}
        self._new: dict[str, Ed25519PrivateKey | None] = {}
        self._shares: dict[str, Shard] = {}
        self.bus = load(folder / "bus.yaml").bus
        self._encrypts = (folder / "sum.pub").exists()

    def enrol(
        self,
        sites: Sequence[str],
        region: str = "",
        public_key: Path | None = None,
        share: Shard = WHOLE,
    ) -> None:
        _check_names([*sites, *filter(None, [region])])
        if self._encrypts and sites and not region:
            raise BadConfiguration("this fleet encrypts its updates, so an agent needs a --region")
        parent = region and f"region-{region}"
        if parent and parent not in self._members:
            self.add(parent, "region")
        for site in sites:
            self.add(name := share.own_name(f"agent-{site}"), "agent", [site], parent, public_key)
            self._shares[name] = share
        if everywhere := self._members.get("responder"):
            served = tuple(dict.fromkeys((*everywhere.sites, *sites)))
            self._members["responder"] = replace(everywhere, sites=served)

    def add_responder(self, name: str, sites: Sequence[str], public_key: Path | None) -> None:
        _check_names([name])
        known = [site for m in self._members.values() if m.role == "agent" for site in m.sites]
        if strangers := [site for site in sites if site not in known]:
            raise BadConfiguration(f"no agent serves {strangers[0]}")
        self.add(f"responder-{name}", "responder", sites or [*dict.fromkeys(known)], "", public_key)

    def add(
        self,
        name: str,
        role: Role,
        sites: Sequence[str] = (),
        region: str = "",
        public_key: Path | None = None,
    ) -> None:
        if name in self._members:
            raise BadConfiguration(
                f"{name} is enrolled already: `--rotate {name}` gives it a new key"
            )
        self._members[name] = Member(name, role, self._key(name, public_key), (*sites,), region)

    def rotate(self, name: str, public_key: Path | None = None) -> None:
        member = self._named(name)
        home = self._folder / member.name
        if home.is_dir() and not (public_key or (home / "private.key").exists()):
            raise BadConfiguration(f"{member.name} makes its own key: give the new --public-key")
        self._members[member.name] = replace(member, public_key=self._key(member.name, public_key))

    def revoke(self, name: str) -> None:
        member = self._named(name)
        if member.role == "aggregator":
            raise BadConfiguration("a fleet needs its aggregator: use `enrol --rotate aggregator`")
        if left := [m.name for m in self._members.values() if m.region == member.name]:
            raise BadConfiguration(
                f"{left[0]} is in {member.name}: revoke it first, or use --rotate"
            )
        del self._members[member.name]

    def sign(self) -> dict[str, Path]:
        """Returns the configurations of the members that have a new key."""
        roster = seal(Roster(self._version + 1, (*self._members.values(),)), self._root)
        if len(roster) > MAX_ROSTER_BYTES:
            raise BadConfiguration(f"{len(self._members):,} members are too many for one fleet")
        bus, places = self.bus, _places(self._members)
        for name, key in self._new.items():
            self._furnish(self._members[name], key, bus, places[name])
        if everywhere := self._members.get("responder"):
            _list_sites(self._folder / everywhere.name / "vedette.yaml", everywhere.sites)
        for home in (self._folder, *(self._folder / name for name in self._members)):
            if home.is_dir():
                replace_file(home / "roster", roster)
        return {name: self._folder / name / "vedette.yaml" for name in self._new}

    def _key(self, name: str, public_key: Path | None) -> bytes:
        made = self._new[name] = None if public_key else Ed25519PrivateKey.generate()
        key = public_bytes(made) if made else read_public_key(public_key or Path())
        if public_key and any(member.public_key == key for member in self._members.values()):
            raise BadConfiguration(
                f"{public_key} is a member's key already, and each needs its own"
            )
        return key

    def _named(self, name: str) -> Member:
        """By its full name, or by what follows its role."""
        found = [m for m in self._members.values() if name in (m.name, m.name.partition("-")[2])]
        if len(found) != 1:
            both = " or ".join(member.name for member in found)
            raise BadConfiguration(f"say {both}" if found else f"{name} is not in the roster")
        return found[0]

    def _furnish(self, member: Member, key: Ed25519PrivateKey | None, bus: Bus, place: int) -> None:
        home = self._folder / member.name
        home.mkdir(mode=0o700, exist_ok=True)
        (home / "private.key").unlink(missing_ok=True)
        if key:
            write_private_key(home / "private.key", key)
        write_public_key(home / "root.pub", self._root)
        keys = {"private_key": "private.key", "roster": "roster", "root_public_key": "root.pub"}
        if self._encrypts and member.role != "responder":
            keys["sum_key"] = "sum.key" if member.role == "aggregator" else "sum.pub"
            (home / "sum.pub").write_bytes((self._folder / "sum.pub").read_bytes())
        if not (home / "vedette.yaml").exists():
            member_bus.furnish(home, bus)
            settings = {
                "bus": member_bus.written(bus, member.name),
                "keys": keys,
                "state_dir": "state",
            }
            settings |= self._settings(member, bus, place)
            (home / "vedette.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))

    def _settings(self, member: Member, bus: Bus, place: int) -> dict[str, Any]:
        """A port each, so that a whole fleet can be tried on one machine."""
        settings: dict[str, Any] = {}
        if region := member.name if member.role == "region" else member.region:
            prefix = f"{bus.prefix}.{region.removeprefix('region-')}"
            settings["fleet_bus"] = member_bus.written(replace(bus, prefix=prefix), member.name)
        if member.role == "agent":
            settings["agent"] = {"listen": f"127.0.0.1:{AGENT_PORT + place}"}
        elif member.role == "region":
            listen = f"127.0.0.1:{AGGREGATOR_PORT - 1 - place}"
            upstream = member_bus.written(bus, member.name)
            settings["aggregator"] = {"listen": listen, "upstream": upstream}
        if self._encrypts and member.role in ("aggregator", "region"):
            settings.setdefault("aggregator", {})["rounds"] = {"rule": "mean"}
        if member.sites:
            share = self._shares.get(member.name, WHOLE)
            settings["sites"] = {
                site: {} if share == WHOLE else {"share": str(share)} for site in member.sites
            }
        return settings


def _list_sites(config: Path, sites: Sequence[str]) -> None:
    """A responder's commands and console reach only the sites that its configuration names."""
    settings = yaml_file.read(config) if config.exists() else None
    if isinstance(settings, dict):
        listed = settings.get("sites") or {}
        if new := {site: dict[str, Any]() for site in sites if site not in listed}:
            config.write_text(yaml.safe_dump(settings | {"sites": listed | new}, sort_keys=False))


def _places(members: Mapping[str, Member]) -> dict[str, int]:
    """Each member's number among those of its role."""
    roles = {member.role for member in members.values()}
    by_role = ([name for name, m in members.items() if m.role == role] for role in roles)
    return {name: place for names in by_role for place, name in enumerate(names)}


def _check_names(names: Sequence[str]) -> None:
    for name in names:
        try:
            msgspec.convert(name, Name)
        except msgspec.ValidationError:
            raise BadConfiguration(
                f"{name!r}: a name is made of letters, digits and . _ -"
            ) from None
    if len({*names}) < len(names):
        raise BadConfiguration("a name is given twice")
