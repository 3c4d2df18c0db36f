"""Which names of relations mean is-a, and which way they point."""

import re
from enum import Enum, auto

from gpu_transit.taxonomy.concepts import ending_of, in_words


class Meaning(Enum):
    UP = auto()
    """The first term is a kind of the second."""
    DOWN = auto()
    NAME = auto()
    """The second names the first."""
    SYNONYM = auto()
    DEFINITION = auto()


_LOWER = "(hypo(nymy?)?|narrower|child|sub ?(class|type|category)|instance|kind)"
_HIGHER = "(hyper(nymy?)?|broader|parent|super ?(class|type|category)|type)"
_ROLE = "(has )?(instance )?{}( generic| instantial)?"  # which the second term has for the first
_SPELLINGS = {
    Meaning.UP: f"is ?an?|p279|p31|a|(is )?(an? )?({_LOWER}|type) ?of|{_ROLE.format(_HIGHER)}",
    Meaning.DOWN: f"(is )?(an? )?{_HIGHER} ?of|{_ROLE.format(_LOWER)}",
    Meaning.NAME: "(pref ?)?label|name",
    Meaning.SYNONYM: "alias|alt ?label|has ?exact ?synonym",
    Meaning.DEFINITION: "description|definition|comment",
}


def meaning_of(relation: str) -> Meaning | None:
    """It may be a word, a prefixed name or an IRI, in any case."""
    name = in_words(ending_of(relation.strip(" <>")))
    words = re.sub(r"[\s_-]+", " ", name).lower().strip()
    return next((meaning for meaning, pattern in _SPELLINGS.items() if re.fullmatch(pattern, words)), None)
