"""Simulated intrusions through the whole pipeline, to see where the plan begins."""

from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from edge_agent import offline
from edge_agent.pipeline import Pipeline
from edge_agent.response.advice.assets import Assets
from edge_agent.response.settings import Ordering, ResponseSettings
from edge_agent.settings import SiteSettings
from models.model import starting_models
from models.network.site.topology import Network
from streams.schema.events import Event
from streams.schema.plans import Plan
from streams.simulation import attacks, habits
from streams.simulation.world import HOUR, Peer, World


class Story(NamedTuple):
    """One recorded intrusion that is replayed."""

    events: list[Event]
    asset: str
    nearest: str  # the taken host that talks to the asset


def story(seed: int, harmless: bool = False) -> Story:
    """An implant spreads from host to host. One of those has business with the asset."""
    world = World(seed, hours=8)
    habits.populate(world, 4)
    asset, *taken = map(world.host, world.sample(range(100, 190), world.randint(4, 6)))
    nearest = world.choice(taken[1:])
    for ts in world.ticks(world.start, HOUR / 2, 0.5, 16):
        world.flow(ts, nearest, Peer(asset, 5432), 900, 40_000, 2)
    if not harmless:
        attacks.held_channel(world, taken[0])
        for hop, (source, target) in enumerate(pairwise(taken), start=2):
            ts, peer = world.start + hop * HOUR, Peer(target, 445)
            world.log("session", ts, source, peer, service="dce_rpc", detail="svcctl")
            world.flow(ts, source, peer, 90_000, 8000, 20)
    return Story(world.events(), asset, nearest)


def plan_for(told: Story, ordering: Ordering = "policy") -> Plan:
    assets, response = Assets(vital=(Network(told.asset),)), ResponseSettings(order_by=ordering)
    settings = SiteSettings(assets=assets, response=response)
    with closing(Pipeline("replay", settings, starting_models().values())) as pipeline:
        list(offline.run(pipeline, told.events))
        return pipeline.advice.plan()[0]


def run(count: int = 20) -> dict[str, object]:
    stories = [story(seed) for seed in range(count)]
    calm = [plan_for(story(seed, harmless=True)) for seed in range(count)]

    def begins_nearest(told: Story, ordering: Ordering) -> bool:
        first = plan_for(told, ordering).steps[0]
        return first.host == told.nearest and first.do != "wait"

    return {
        "stories": count,
        "nearest_first": sum(begins_nearest(told, "policy") for told in stories),
        "nearest_first_by_severity": sum(begins_nearest(told, "severity") for told in stories),
        "harmless_with_a_disruptive_step": sum(
            any(step.do in ("contain", "recover") for step in plan.steps) for plan in calm
        ),
    }
