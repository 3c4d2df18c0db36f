"""How the user asked for a taxonomy to be read, and how it was."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gpu_transit.files.read import TableLike

ADD_HEADER = "Add a header that names the hyponym, the hypernym and any count"


class Request(NamedTuple):
    keep_case: bool = False
    columns: list[str] | None = None
    header: bool | None = None
    relation: str | None = None
    """The one that means is-a, in place of those that are known."""
    names: "TableLike | None" = None
    curated: bool | None = None
    is_main: bool = False
    """Whether this is the taxonomy that those options speak of, and not another, such as that of `--train-on`."""


class Reading(NamedTuple):
    direction: str | None
    """What says which end is which. With None they may yet be swapped."""
    note: str = ""
    """What the user should know about it."""
    takes_columns: bool = False
    """Whether `--columns` could change it, so that a message may recommend that."""
    doubt: str = ""
    """If the direction rests on a guess: the guess and the remedy, for the refusal if WordNet contradicts it."""
    is_mined: bool = False
    """Whether the format is one that only mined taxonomies have."""
