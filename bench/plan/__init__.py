"""The response plan: on real intrusions, on simulated ones, and as analysts teach it."""

from pathlib import Path

from bench.plan import analysts, replays, stories


def run(data: Path) -> dict[str, object]:
    return {"replays": replays.run(data), "stories": stories.run(), "analysts": analysts.run()}
