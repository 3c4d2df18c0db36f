"""What a source with ids says of its concepts, and the terms that stand for them in the graph. It needs no torch.

A concept's *term* is its normalised name. Namesakes stay apart by a qualifier from their ids, as in "bank (q22687)".
Models and sheets know a concept by its term, so this spelling must stay the same in every release.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.interning import are_repeated
from gpu_transit.lexicon.lemmas import exact_lemmas, lemmas, usual_lemmas
from gpu_transit.lexicon.terms import look_up, normalise
from gpu_transit.threads import map_chunks, parallel_map

SYNONYM_SEPARATOR = "\t"
INDIVIDUAL = "individual"


class Concept(NamedTuple):
    """Whatever is not known is empty. A graph without ids has only terms, which are its names too."""

    term: str = ""
    id: str = ""
    name: str = ""
    """As the source spells it."""
    phrase: str = ""
    """The name, as the scorer reads it."""
    synonyms: str = ""
    definition: str = ""
    # The rest is known of RDF alone.
    iri: str = ""
    label: str = ""
    language: str = ""
    kind: str = ""
    """`INDIVIDUAL`, or empty for a class."""

    def all_synonyms(self) -> list[str]:
        return self.synonyms.split(SYNONYM_SEPARATOR) if self.synonyms else []


Concepts: TypeAlias = dict[str, pa.Array]
"""A column of strings for `id`, `name`, `phrase`, and any other of those fields that some concept has."""


def tidied(text: str) -> str:
    return " ".join(text.split())


def joined_synonyms(synonyms: Iterable[str]) -> str:
    return SYNONYM_SEPARATOR.join(dict.fromkeys(filter(None, map(tidied, synonyms))))


def is_integer(text: str) -> bool:
    """Of 64 bits."""
    return bool(re.fullmatch(r"-?[0-9]{1,18}", text))


def is_iri(text: str) -> bool:
    return bool(re.match(r"[a-z][\w+.-]*://|urn:", text, re.IGNORECASE))


def ending_of(iri: str) -> str:
    return unquote(re.split("[#/:]", iri.rstrip("#/"))[-1])


def in_words(name: str) -> str:
    """For a name that runs its words together, as RedWine does."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name)


def select(concepts: Concepts, rows: np.ndarray) -> Concepts:
    return dict(zip(concepts, parallel_map(lambda column: column.take(rows), concepts.values()), strict=True))


def with_terms(concepts: Concepts, keep_case: bool) -> tuple[Concepts, pa.Array]:
    """The concepts with a name and a phrase each, and their terms, no two of which are the same."""
    ids, names = concepts["id"], concepts["name"]
    terms = map_chunks(lambda chunk: normalise(chunk, keep_case), names).combine_chunks()
    is_nameless = pc.equal(terms, "")
    if is_nameless.true_count:
        stand_ins = _names_from(ids.filter(is_nameless))
        names = pc.replace_with_mask(names, is_nameless, stand_ins)
        terms = pc.replace_with_mask(terms, is_nameless, normalise(stand_ins, keep_case))
    phrases = terms
    if "iri" in concepts:  # whose labels are often the names of classes in a program
        spaced = pc.replace_substring_regex(names, "([a-z]{2})([A-Z][a-z])", r"\1 \2")
        phrases = pc.if_else(pc.match_substring(terms, " "), terms, normalise(spaced, keep_case))
    return {**concepts, "name": names, "phrase": phrases}, _told_apart(terms, ids, keep_case)


def _names_from(ids: pa.Array) -> pa.Array:
    is_address = pc.match_substring_regex(ids, r"^(#|urn:|\w+://)")
    spelled = [in_words(ending_of(one)) or one for one in ids.filter(is_address).to_pylist()]
    return pc.replace_with_mask(ids, is_address, pa.array(spelled, pa.string()))


def _told_apart(terms: pa.Array, ids: pa.Array, keep_case: bool) -> pa.Array:
    is_shared = are_repeated(terms)
    if not is_shared.any():
        return terms
    # A name that ends in a bracket could be just what a namesake becomes.
    may_clash = is_shared | pc.ends_with(terms, ")").to_numpy(zero_copy_only=False)
    spellings, their_ids = (column.filter(may_clash).to_pylist() for column in (terms, ids))
    rank = {one: number for number, one in enumerate(sorted(their_ids), 1)}
    qualifiers: list[Callable[[str], object]] = [lambda one: ending_of(one) if is_iri(one) else one, str, rank.get]
    while max((uses := Counter(spellings)).values()) > 1:
        qualify = qualifiers.pop(0) if len(qualifiers) > 1 else qualifiers[0]
        pairs = zip(spellings, their_ids, strict=True)
        qualified = [f"{term} ({qualify(one)})" if uses[term] > 1 else term for term, one in pairs]
        spellings = normalise(pa.array(qualified, pa.string()), keep_case).to_pylist()
    return pc.replace_with_mask(terms, may_clash, pa.array(spellings, pa.string()))


def lemmas_of(
    terms: pa.Array, concepts: Concepts | None, keep_case: bool, exact: np.ndarray | None = None
) -> np.ndarray:
    """Each term's WordNet lemma, or -1. `exact` is what `exact_lemmas` gives them, if that is known already."""
    found = exact_lemmas(terms, keep_case) if exact is None else exact
    if concepts is None:
        return usual_lemmas(terms, found)
    phrases = concepts["phrase"]
    differing = np.flatnonzero(pc.not_equal(phrases, terms))
    found[differing] = look_up(lemmas(), pc.utf8_lower(phrases.take(differing)))
    found = usual_lemmas(phrases, found)
    if "synonyms" in concepts:
        lacking = np.flatnonzero(found < 0)
        lists = pc.split_pattern(concepts["synonyms"].take(lacking), SYNONYM_SEPARATOR)
        synonyms = lists.flatten().cast(pa.string())
        lemma = look_up(lemmas(), normalise(synonyms))
        is_abbreviation = pc.utf8_is_upper(synonyms).to_numpy(zero_copy_only=False)
        usable = np.flatnonzero((lemma >= 0) & ~is_abbreviation)[::-1]  # so that the first is assigned last
        found[lacking[pc.list_parent_indices(lists).to_numpy()[usable]]] = lemma[usable]
    return found
