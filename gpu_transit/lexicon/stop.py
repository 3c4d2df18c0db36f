"""Stop concepts: terms too vague to be worth an edge."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from gpu_transit.files.term_lists import read_terms

StopConcepts = bool | str | PathLike[str] | Iterable[str]
"""True for the general list, False for none, or a file or a collection that replaces the list."""

GENERAL_LIST = Path(__file__).with_name("data") / "stop-concepts.txt"
POINTERS = frozenset(
    "other various different several certain numerous many more most multiple additional further such similar related "
    "own same respective specific particular well-known notable".split()
)
"""Words that point at some things of a kind, and make no new kind."""


def stop_concepts(choice: StopConcepts, also: Iterable[str] = ()) -> list[str]:
    """The chosen terms. `also` joins the general list only."""
    if choice is None or isinstance(choice, bool):
        return [*read_terms(GENERAL_LIST), *also] if choice else []
    return read_terms(choice) if isinstance(choice, str | PathLike) else list(choice)
