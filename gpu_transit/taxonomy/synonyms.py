"""Terms' other names: in a table of edges, and in the graph. It needs no torch.

A table has them in `SYNONYM_COLUMNS`, joined by bars, on any row where the term is that end. A graph has a *listing*:
a string for each term, with its synonyms joined by `SYNONYM_SEPARATOR`.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.files.sheet import Sheet
from gpu_transit.lexicon.terms import look_up, single_spaced
from gpu_transit.taxonomy.columns import SYNONYM_COLUMNS, find_roles
from gpu_transit.taxonomy.concepts import SYNONYM_SEPARATOR
from gpu_transit.taxonomy.naming import described

if TYPE_CHECKING:
    from gpu_transit.taxonomy.graph import Taxonomy

_BAR = "|"


class RowSynonyms(NamedTuple):
    """Each synonym in a table."""

    places: np.ndarray
    """Of its term, among every row's hyponym and then every row's hypernym."""
    names: pa.Array


class TermSynonyms(NamedTuple):
    terms: pa.Array
    names: pa.Array

    def listing(self, known: pa.Array) -> pa.Array | None:
        """For these sorted terms. None if they have no synonyms."""
        numbers = look_up(known, self.terms)
        is_known = numbers >= 0
        if not is_known.any():
            return None
        return listing_of(known, numbers[is_known], self.names.filter(is_known))


def listing_of(terms: pa.Array, numbers: np.ndarray, names: pa.Array) -> pa.Array:
    """Each of `names` is a synonym of the term with that number."""
    return described({"id": terms}, "synonyms", numbers, names)["synonyms"]


def read_synonyms(sheet: Sheet) -> RowSynonyms | None:
    header = sheet.table.column_names
    columns = find_roles(header, {name: [name] for name in SYNONYM_COLUMNS})
    places = []
    names = []
    for name, column in columns.items():
        cells = sheet.prose(column).combine_chunks()
        filled = np.flatnonzero(pc.not_equal(cells, ""))
        lists = pc.split_pattern(cells.take(filled), _BAR)
        start = SYNONYM_COLUMNS.index(name) * len(cells)
        places.append(start + filled[pc.list_parent_indices(lists).to_numpy()])
        names.append(single_spaced(lists.flatten()))
    if not sum(map(len, places)):
        return None
    return RowSynonyms(np.concatenate(places), pa.concat_arrays(names))


def synonyms_of(graph: "Taxonomy") -> pa.Table:
    """A row for each `synonym`, as it is spelled, with its term's `number`. Several terms may share one."""
    listing = graph.concepts.get("synonyms") if graph.concepts else graph.synonyms
    if listing is None:
        listing = pa.array([], pa.string())
    lists = pc.split_pattern(listing, SYNONYM_SEPARATOR)
    table = pa.table({"synonym": lists.flatten().cast(pa.string()), "number": pc.list_parent_indices(lists)})
    return table.filter(pc.not_equal(table["synonym"], ""))


def synonym_columns(listing: pa.Array, hyponyms: np.ndarray, hypernyms: np.ndarray) -> dict[str, pa.Array]:
    """For a table of these edges. A term's are on its first row as a hyponym, or else on its first as a hypernym."""
    ends = np.concatenate([hyponyms, hypernyms])
    places = np.flatnonzero(pc.not_equal(listing, "").to_numpy(zero_copy_only=False)[ends])
    owners, first = np.unique(ends[places], return_index=True)
    texts = pc.replace_substring(listing.take(owners).cast(pa.string()), SYNONYM_SEPARATOR, _BAR)
    chosen = np.full(len(ends), len(texts), np.int32)
    chosen[places[first]] = np.arange(len(texts))
    cells = pa.concat_arrays([texts, pa.array([""])]).take(chosen)
    return dict(zip(SYNONYM_COLUMNS, (cells[: len(hyponyms)], cells[len(hyponyms) :]), strict=True))
