"""Which names of relations mean is-a, and which way they point."""

import re
from enum import Enum, auto

import numpy as np

from gpu_transit.errors import InputError
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import names_its_ends
from gpu_transit.taxonomy.concepts import ending_of, in_words


class Meaning(Enum):
    UP = auto()
    """The first term is a kind of the second."""
    DOWN = auto()
    NAME = auto()
    """The second names the first."""
    SYNONYM = auto()
    DEFINITION = auto()


_IS_A = Meaning.UP, Meaning.DOWN
_RELATIONS_NAMED = 8
_MOST_RELATIONS = 100_000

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


def relation_column(sheet: Sheet, columns: list[int]) -> int | None:
    """The first of them that has an is-a relation, and few other values."""
    for column in columns:
        values = sheet.prose(column).unique()
        is_varied = len(values) > max(_RELATIONS_NAMED, len(sheet.table) // 10)
        if not is_varied and any(meaning_of(value) in _IS_A for value in values.to_pylist()):
            return column
    return None


def rows_by_meaning(sheet: Sheet, column: int) -> dict[Meaning, np.ndarray]:
    """[rows] masks."""
    relations, which = _distinct(sheet, column)
    return _masks(list(map(meaning_of, relations)), which)


def is_a_rows(sheet: Sheet, column: int, asked: str | None) -> dict[Meaning, np.ndarray]:
    """The same for a taxonomy, which must have some that are is-a. If one is `asked` for, no other is."""
    relations, which = _distinct(sheet, column)
    meanings = list(map(meaning_of, relations))
    if asked:
        for number, relation in enumerate(relations):
            if relation.lower() == asked.lower():
                meanings[number] = Meaning.UP
            elif meanings[number] in _IS_A:
                meanings[number] = None
    elif sheet.has_header and names_its_ends(sheet.table.column_names):
        # The header then gives the direction, unless the rows differ in it.
        if len(relations) == 1:
            meanings = [Meaning.UP]
        elif Meaning.UP not in meanings:
            meanings = [Meaning.UP if meaning is Meaning.DOWN else meaning for meaning in meanings]
    if not any(meaning in _IS_A for meaning in meanings):
        commonest = np.argsort(-np.bincount(which), kind="stable")[:_RELATIONS_NAMED]
        named = ", ".join(repr(relations[number][:60]) for number in commonest)
        wanted = repr(asked) if asked else "known to mean is-a"
        raise InputError(
            f"{sheet.name} has the relations {named}, and none is {wanted}. Pass the one that means is-a to --relation."
        )
    return _masks(meanings, which)


def _distinct(sheet: Sheet, column: int) -> tuple[list[str], np.ndarray]:
    """The relations, and which of them each row has."""
    encoded = sheet.text(column).combine_chunks().dictionary_encode()
    if len(encoded.dictionary) > _MOST_RELATIONS:
        raise InputError(f"{sheet.name} has over {_MOST_RELATIONS:,} relations. Check which column holds them.")
    return [relation.strip() for relation in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def _masks(meanings: list[Meaning | None], which: np.ndarray) -> dict[Meaning, np.ndarray]:
    return {wanted: np.array([meaning is wanted for meaning in meanings], bool)[which] for wanted in Meaning}
