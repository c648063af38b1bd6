import subprocess
import sys

SCRIPT = """
import sys
from models.examples import Examples
from models.model import shipped
from models.tasks import FLOW
from models.training.local import local_delta

origin, rows = shipped(FLOW), Examples.read(FLOW.examples("rehearsal"))
delta = local_delta(origin, origin.learnt, rows[:50], rows[:0], seed=1)
print(any(change.any() for change in delta.values()), "torch._dynamo" in sys.modules)
"""


def test_a_site_trains_without_loading_torchs_compiler():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT]).split() == [b"True", b"False"]
