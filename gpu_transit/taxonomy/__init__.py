"""The is-a graph as sparse tensors, and how a table becomes one."""

from pathlib import Path

EXAMPLE = Path(__file__).with_name("data") / "simulated.tsv.gz"
"""A small taxonomy simulated from WordNet, for trying things out. It says nothing about quality on real ones."""
