"""From the definitions of abbreviations to the synonyms of a counted taxonomy."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.grouping import group
from gpu_transit.extraction.counting import PAIR, Pile, numbered
from gpu_transit.extraction.definitions import without_plural
from gpu_transit.lexicon.english import english
from gpu_transit.lexicon.terms import look_up_unsorted, normalise
from gpu_transit.taxonomy.synonyms import listing_of, synonym_columns

DEFINITIONS = pa.schema(
    [("abbreviation", pa.string()), ("singular", pa.string()), ("spelled", pa.string()), ("count", pa.int64())]
)
"""The long form is there twice, as only the terms can tell whether it is a plural or a name."""
_KEYS = DEFINITIONS.names[:-1]
_LEAST_SHARE = 0.5  # of an abbreviation's definitions, whose long forms must be terms


def definition_table(found: Counter[tuple[str, str]], keep_case: bool) -> pa.Table:
    """`found` counts each abbreviation with a long form."""
    if not found:
        return DEFINITIONS.empty_table()
    abbreviations, singulars = zip(*(_in_singular(short, long) for short, long in found), strict=True)
    spelled = [long for _, long in found]
    long_forms = (normalise(pa.array(column, pa.string()), keep_case) for column in (singulars, spelled))
    return pa.table([abbreviations, *long_forms, list(found.values())], schema=DEFINITIONS)


def _in_singular(short: str, long: str) -> tuple[str, str]:
    """A long form in capitals is a name, as "United States" is, unless its abbreviation is a plural."""
    front, joint, back = long.partition(" of ")
    head = front.rpartition(" ")[2]
    if without_plural(short) == short and not head.islower():
        return short, long
    singular = english().singular(head.lower())
    if singular == head.lower():
        return short, long
    if head[0].isupper():
        singular = singular.capitalize()
    return without_plural(short), front.removesuffix(head) + singular + joint + back


class Abbreviations:
    """Holds the distinct definitions, and how often each was given."""

    def __init__(self) -> None:
        self._pile = Pile(DEFINITIONS, lambda rows: group(rows, _KEYS, "sum", None))

    def add(self, definitions: pa.Table) -> None:
        self._pile.add(definitions)

    def definitions(self) -> pa.Table:
        """Which another `Abbreviations` can add."""
        return self._pile.compacted()

    def added_to(self, taxonomy: pa.Table) -> pa.Table:
        """The table with its columns of synonyms: each term's abbreviations, the commonest first."""
        ends, terms = numbered(taxonomy)
        kept = self._of_terms(terms)
        listing = listing_of(terms, kept["term"].to_numpy(), kept["abbreviation"].combine_chunks())
        for name, cells in synonym_columns(listing, *(ends[end].to_numpy() for end in PAIR)).items():
            taxonomy = taxonomy.append_column(name, cells)
        return taxonomy

    def _of_terms(self, terms: pa.Array) -> pa.Table:
        """An abbreviation that mostly stands for what is no term is left out, as nothing else would show that."""
        found = self.definitions()
        singular, spelled = (look_up_unsorted(terms, found[form].cast(terms.type)) for form in ("singular", "spelled"))
        term = np.where(singular >= 0, singular, spelled)
        abbreviation = pc.utf8_lower(found["abbreviation"]).combine_chunks().dictionary_encode().indices.to_numpy()
        counts = found["count"].to_numpy()
        share = np.bincount(abbreviation, counts * (term >= 0)) / np.bincount(abbreviation, counts)
        table = pa.table({"term": term, "abbreviation": found["abbreviation"], "count": counts})
        kept = table.filter((term >= 0) & (share[abbreviation] >= _LEAST_SHARE))
        added_up = group(kept, ["term", "abbreviation"], "sum", None)
        return added_up.sort_by([("count", "descending"), ("abbreviation", "ascending")])
