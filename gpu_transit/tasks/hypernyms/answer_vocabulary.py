"""The answers that a user allows, and how they spell them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.lexicon.plain_forms import in_the_singular
from gpu_transit.lexicon.terms import as_strings, look_up_unsorted, normalise
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.taxonomy.finding import all_named
from gpu_transit.taxonomy.graph import Taxonomy


def named_exactly(classes: Classes, listed: list[str]) -> np.ndarray:
    """[classes] Whether the list has each one's name or id."""
    graph = classes.graph
    is_named = classes.among(normalise(as_strings(listed), graph.keep_case).to_pylist())
    is_named[all_named(graph, listed).cpu().numpy()] = True
    return is_named


def require_some(allowed: np.ndarray) -> np.ndarray:
    if not allowed.any():
        raise InputError("No term of the vocabulary is in the taxonomy or WordNet. Give one term a line.")
    return allowed


def without_ids(graph: Taxonomy, listed: list[str]) -> list[str]:
    if not graph.concepts:
        return listed
    is_id = look_up_unsorted(graph.concepts["id"], as_strings(listed)) >= 0
    return [one for one, skipped in zip(listed, is_id, strict=True) if not skipped]


class Vocabulary:
    """A class is allowed if the list has it in any case, in the singular or the plural. An exact entry wins."""

    def __init__(self, classes: Classes, listed: list[str]) -> None:
        self._spellings = pc.utf8_trim_whitespace(as_strings(listed))
        names = classes.phrases(np.arange(classes.size), classes.names.cast(pa.string()))
        exact = normalise(self._spellings, classes.graph.keep_case).cast(pa.string())
        entry = pc.index_in(names, exact)
        for fold in (pc.utf8_lower, in_the_singular):
            names, exact = fold(names), fold(exact)
            entry = pc.coalesce(entry, pc.index_in(names, exact))
        self._entry = entry
        matched = np.flatnonzero(entry.is_valid())
        self.allowed = named_exactly(classes, listed) if classes.graph.concepts else np.zeros(classes.size, bool)
        self.allowed[matched] = True
        require_some(self.allowed)

        self.meaning = classes.meaning.copy()
        """As `Classes.meaning`, and equal for the classes of one entry. Namesakes with ids stay apart."""
        if not classes.graph.concepts:
            _, first, which = np.unique(entry.drop_null().to_numpy(), return_index=True, return_inverse=True)
            self.meaning[matched] = classes.meaning[matched[first]][which]

    def spellings(self, numbers: np.ndarray) -> pa.Array:
        """Null for a class that is listed by its id."""
        return self._spellings.take(self._entry.take(numbers)).cast(pa.string())
