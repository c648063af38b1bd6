"""Real harmless Windows executables, fetched once and kept in the user's cache."""

import os
import subprocess
import sys
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vedette"


def folder() -> Path:
    """Holds a subfolder for each publisher, and in it one for each package."""
    cache = cache_folder()
    whole, partial = cache / "harmless", cache / "harmless.partial"
    if not whole.exists():
        script = Path(__file__).with_name("fetch_harmless.sh")
        subprocess.run([script, partial], check=True, stdout=sys.stderr)
        partial.rename(whole)  # an interrupted fetch must not pass for the corpus
    return whole
