"""Find the terms that a user asks about, and tell of those that are missing or have other senses."""

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.lexicon.terms import as_strings, normalise
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.finding import find_typed, known_term
from gpu_transit.taxonomy.graph import Taxonomy

_NAMED = 5
SENSE = r" \([^()]*\)$"


def find_asked(graph: Taxonomy, typed: list[str]) -> Tensor:
    """The numbers of those that the graph has, each once and in the order given."""
    typed = list(dict.fromkeys(typed))
    numbers = find_typed(graph, typed)
    if is_cleaned(graph):
        _tell_of_senses(graph, typed, numbers)
    listed = numbers.tolist()
    unknown = [term for term, number in zip(typed, listed, strict=True) if number < 0]
    tell_of_unknown(graph, unknown, asked=len(typed))
    known = dict.fromkeys(number for number in listed if number >= 0)
    return torch.tensor(list(known), dtype=torch.int64, device=numbers.device)


def tell_of_unknown(graph: Taxonomy, unknown: list[str], asked: int) -> None:
    """It is an error only if the graph has none of the distinct terms that were `asked` about."""
    if asked == 1 and unknown:
        known_term(graph, unknown[0])  # raises, with the nearest spellings
    if len(unknown) == asked:
        raise InputError(f"None of the {asked:,} terms is in {graph.name}: {_some_of(unknown)}.")
    if unknown:
        log.warning(f"{graph.name} lacks {len(unknown):,} of the {asked:,} terms: {_some_of(unknown)}.")


def _tell_of_senses(graph: Taxonomy, typed: list[str], numbers: Tensor) -> None:
    """`clean` names a term's lesser senses as in "apple (company)"."""
    spelled = normalise(as_strings(typed), graph.keep_case).cast(pa.string())
    asked = pc.coalesce(graph.detail("term", numbers).combine_chunks(), spelled)
    senses = graph.terms.filter(pc.ends_with(graph.terms, ")")).cast(pa.string())
    plain = pc.replace_substring_regex(senses, SENSE, "")
    others = senses.filter(pc.and_not(pc.is_in(plain, asked), pc.is_in(senses, asked))).to_pylist()
    if others:
        log.warning(f"Other senses have names of their own, to ask for apart: {_some_of(others)}.")


def _some_of(terms: list[str]) -> str:
    named = ", ".join(map(repr, terms[:_NAMED]))
    return f"{named} and {len(terms) - _NAMED:,} more" if len(terms) > _NAMED else named
