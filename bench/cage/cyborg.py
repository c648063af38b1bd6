"""CybORG, the challenge's simulator. It is fetched into the user's cache, outside the product."""

import subprocess
import sys
from functools import cache
from importlib import import_module
from typing import Any

from bench.harmless import cache_folder

# The rest of what they need is in Vedette's own environment.
PACKAGES = (
    "csle-cyborg==0.0.3",
    "gymnasium==1.2.0",
    "cloudpickle==3.1.1",
    "farama-notifications==0.0.4",
    "prettytable==3.16.0",
    "wcwidth==0.2.13",
    "stable-baselines3==2.7.0",
    "pandas==2.3.3",
    "pytz==2025.2",
    "paramiko==3.5.1",
    "bcrypt==4.3.0",
    "pynacl==1.5.0",
)
_AGENTS = {"b_line": "B_lineAgent", "meander": "RedMeanderAgent", "sleep": "SleepAgent"}


@cache
def install() -> None:
    whole, partial = cache_folder() / "cyborg", cache_folder() / "cyborg.partial"
    if not whole.exists():
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
        subprocess.run([*command, "--target", partial, *PACKAGES], check=True, stdout=sys.stderr)
        partial.rename(whole)
    sys.path.append(str(whole))


def environment(scenario: dict[str, Any], attacker: str) -> tuple[Any, Any]:
    """The simulator, and the challenge's wrapper round it."""
    install()
    red = getattr(import_module("csle_cyborg.agents"), _AGENTS[attacker])
    cyborg = import_module("csle_cyborg.main").Main(scenario, "sim", agents={"Red": red})
    wrappers = import_module("csle_cyborg.agents.wrappers.challenge_wrapper")
    return cyborg, wrappers.ChallengeWrapper(env=cyborg, agent_name="Blue")
