"""The layout keeps to the code."""

import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "gpu_transit"
LAYERS = [
    {"errors", "events", "memory", "options", "startup", "threads", "version", "wording"},
    *({name} for name in "files batch compute lexicon taxonomy models extraction pairs labelling".split()),
    *({name} for name in "scoring placing tasks experiments cli".split()),
    {"__init__", "__main__"},
]


def rank(name):
    [found] = [number for number, layer in enumerate(LAYERS) if name in layer]
    return found


def test_imports_run_one_way():
    """Every module has a layer. The first may name later ones inside a function, for types and for start-up."""
    for path in PACKAGE.rglob("*.py"):
        own = rank(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        indent = "" if own == 0 else " *"
        imported = re.findall(rf"^{indent}from gpu_transit\.(\w+)", path.read_text(), re.MULTILINE)
        assert [name for name in imported if rank(name) > own] == [], path


@pytest.mark.slow
def test_the_check_of_a_gpu_node_runs_on_a_cpu():
    script = ROOT / "scripts/check_gpu.py"
    printed = subprocess.check_output(
        [sys.executable, script, "--device=cpu", "--edges=50000", "--no-tests"], text=True
    )
    assert "| The same with `--memory 12GB` |" in printed
    assert "cpu wrote the CPU's bytes" in printed


def test_file_names_are_unique():
    names = Counter(path.name for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_every_folder_is_packaged():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in PACKAGE.rglob("__init__.py")}
    assert set(listed) == folders | {"gpu_transit.configs"}
