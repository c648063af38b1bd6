"""Simulated open incidents, and the plan for them, with no traffic behind them."""

from random import Random

from edge_agent.response.advice.planner import Planner
from edge_agent.response.advice.playbook import known_attacks, read_playbook
from edge_agent.response.advice.preferences import Preferences
from edge_agent.response.advice.selection import Selector
from edge_agent.settings import SiteSettings
from models.mapper.lexicon import shipped_lexicon
from models.mapper.reader import Reader
from models.model import shipped
from models.runtime.inference import Scorer
from models.tasks import MAPPER, POLICY
from streams.schema.findings import Finding, Incident, Role, Severity

_ATTACKS = {
    "scan": ("internal", "many-ports", "probing"),
    "brute": ("internal", "login", "refused"),
    "lateral": ("internal", "windows", "remote-execution"),
    "beacon": ("outbound", "web", "periodic"),
    "exfiltration": ("outbound", "one-peer", "upload"),
    "tunnel": ("outbound", "dns", "changing-names"),
}


def incidents(draw: Random, count: int) -> list[Incident]:
    """Each has up to three findings. A third of the hosts are servers."""
    hosts = [f"10.0.{n // 200}.{n % 200 + 1}" for n in draw.sample(range(2000), 2 * count)]
    roles: dict[str, Role] = {host: "server" for host in hosts if draw.random() < 1 / 3}

    def finding(host: str, behaviour: str) -> Finding:
        traits, end = _ATTACKS[behaviour], draw.uniform(0, 3600)
        peer = draw.choice(hosts[count:]) if "internal" in traits else "192.0.2.9"
        return Finding(
            id=f"{host} {behaviour}",
            site="lab",
            behaviour=behaviour,
            title=behaviour,
            reason="",
            severity=draw.choice([Severity.MEDIUM, Severity.MEDIUM, Severity.HIGH]),
            confidence=0.9,
            start=end,
            end=end,
            host=host,
            src_ip=host,
            dst_ip=peer,
            dst_port=443,
            proto="tcp",
            traits=traits,
            roles={each: roles[each] for each in (host, peer) if each in roles},
        )

    def incident(host: str) -> Incident:
        own = [finding(host, each) for each in draw.sample([*_ATTACKS], draw.choice([1, 1, 2, 3]))]
        severity = max(each.severity for each in own)
        return Incident(
            id=host, site="lab", host=host, severity=severity, start=0, end=0, findings=(*own,)
        )

    return [*map(incident, hosts[:count])]


def planner_of(settings: SiteSettings, preferences: Preferences) -> Planner:
    selector = Selector(read_playbook(), known_attacks(), Reader(shipped_lexicon()))
    selector.use(Scorer(shipped(MAPPER)))
    planner = Planner(settings, selector, preferences)
    planner.use({POLICY.name: Scorer(shipped(POLICY))})
    return planner
