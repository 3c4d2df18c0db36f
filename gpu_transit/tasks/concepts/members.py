"""Find each group's members in the graph."""

from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import torch

from gpu_transit.compute.rows import Rows, offsets_of
from gpu_transit.lexicon.plain_forms import plain_forms
from gpu_transit.lexicon.terms import as_strings, normalise
from gpu_transit.tasks.concepts.group_lists import Group, split_at_commas
from gpu_transit.tasks.lineage.asked_terms import SENSE, tell_of_unknown
from gpu_transit.taxonomy.finding import find_typed
from gpu_transit.taxonomy.graph import Taxonomy

Senses = tuple[int, ...]


class Members(NamedTuple):
    of_group: Rows
    """Group → its distinct members that the graph has."""
    senses: Rows
    """Member → the graph's terms that it may mean. The rest of its group decides among them."""


def find_members(graph: Taxonomy, groups: list[Group]) -> Members:
    senses = _senses_of(graph, [cell for group in groups for cell in group.cells])
    parts = {cell: [cell] if found else split_at_commas(cell) for cell, found in senses.items()}
    senses |= _senses_of(graph, [part for some in parts.values() for part in some if part not in senses])
    typed = [[part for cell in group.cells for part in parts[cell]] for group in groups]
    asked = dict.fromkeys(term for terms in typed for term in terms)
    tell_of_unknown(graph, [term for term in asked if not senses[term]], len(asked))

    number = {found: place for place, found in enumerate(dict.fromkeys(filter(None, senses.values())))}
    of_group = [tuple(sorted({number[senses[term]] for term in terms if senses[term]})) for terms in typed]
    return Members(_as_rows(graph, of_group, len(number)), _as_rows(graph, list(number), len(graph.terms)))


def _senses_of(graph: Taxonomy, typed: list[str]) -> dict[str, Senses]:
    """A term that is not known is tried in the singular, and without its article."""
    found = _as_typed(graph, list(dict.fromkeys(typed)))
    unknown = [term for term, senses in found.items() if not senses]
    plain = plain_forms(normalise(as_strings(unknown), graph.keep_case).to_pylist())
    again = _as_typed(graph, plain)
    return found | {term: again[spelling] for term, spelling in zip(unknown, plain, strict=True)}


def _as_typed(graph: Taxonomy, typed: list[str]) -> dict[str, Senses]:
    if not typed:
        return {}
    spellings = normalise(as_strings(typed), graph.keep_case)
    qualified = _qualified(graph, spellings)
    others = [qualified.get(spelling, []) for spelling in spellings.to_pylist()]
    # `find_typed` refuses a name that several concepts have.
    found = iter(find_typed(graph, [term for term, some in zip(typed, others, strict=True) if not some]).tolist())
    plain = graph.numbers(spellings).tolist()
    senses = [[number, *some] if some else [next(found)] for number, some in zip(plain, others, strict=True)]
    return {term: tuple(one for one in some if one >= 0) for term, some in zip(typed, senses, strict=True)}


def _qualified(graph: Taxonomy, spellings: pa.Array) -> dict[str, list[int]]:
    """Namesakes, and the senses that `clean` split, are called as in "apple (company)"."""
    senses = defaultdict(list)
    if graph.is_curated:
        numbers = pc.indices_nonzero(pc.ends_with(graph.terms, ")"))
        plain = pc.replace_substring_regex(graph.terms.take(numbers), SENSE, "")
        is_asked = pc.is_in(plain, spellings.cast(plain.type))
        for name, number in zip(plain.filter(is_asked).to_pylist(), numbers.filter(is_asked).to_pylist(), strict=True):
            senses[name].append(number)
    return senses


def _as_rows(graph: Taxonomy, lists: list[Senses], width: int) -> Rows:
    lengths = torch.tensor(list(map(len, lists)))
    columns = torch.tensor([number for some in lists for number in some], dtype=torch.int32)
    return Rows(offsets_of(lengths), columns, width).to(graph.device.torch)
