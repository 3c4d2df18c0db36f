"""The layout keeps to the code."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = """
    files batch compute lexicon taxonomy models transitivity confidence discovery methods questions api finders
    experiments cli
""".split()


def test_imports_run_one_way():
    for rank, layer in enumerate(LAYERS):
        for path in (ROOT / "gpu_transit" / layer).glob("*.py"):
            assert not set(re.findall(r"from gpu_transit\.(\w+)", path.read_text())) & set(LAYERS[rank + 1 :]), path
