"""Pairs of terms that spell one concept. The more two spellings differ, the more evidence they need."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.interning import are_repeated
from gpu_transit.compute.rows import take
from gpu_transit.lexicon import orthography
from gpu_transit.lexicon.english import wordnet_table
from gpu_transit.lexicon.terms import look_up
from gpu_transit.tasks.clean.usage import ALIKE, SOMEWHAT_ALIKE, Pairs, Usage, as_tensor, in_wordnet
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.threads import map_chunks

_COMPARED = 6  # of the terms before it that have the same form
_LONGEST_SHORT = 4  # letters. Short terms are spelled alike by chance
_NEVER = 2.0  # a likeness that no pair has


class Spellings(NamedTuple):
    pairs: Pairs
    plurals: Tensor
    """The terms that look like the plural of another."""


class _Forms(NamedTuple):
    """Of some terms. Each ignores more than those before it."""

    spaced: pa.Array
    joined: pa.Array
    plain_joined: pa.Array
    """Without accents, and American."""
    bare: pa.Array
    """Without possessives either, but spaced."""
    bare_joined: pa.Array
    singular_joined: pa.Array
    ends_in_plural: np.ndarray

    @staticmethod
    def of(spaced: pa.Array) -> "_Forms":
        plain = orthography.americanised(orthography.unaccented(spaced))
        bare = orthography.without_possessives(plain)
        singular = orthography.in_singular(bare)
        joined, plain_joined, bare_joined, singular_joined = map(
            orthography.run_together, (spaced, plain, bare, singular)
        )
        ends_in_plural = np.array(pc.and_not(pc.ends_with(bare, "s"), pc.ends_with(singular, "s")))
        return _Forms(spaced, joined, plain_joined, bare, bare_joined, singular_joined, ends_in_plural)


def find_spellings(graph: Taxonomy, is_english: bool) -> Spellings:
    """In another language only a hyphen is taken for a space, as an accent or an ending may make another word."""
    skeletons = map_chunks(lambda chunk: orthography.skeletons(chunk.cast(pa.string())), graph.terms)
    numbers = np.flatnonzero(are_repeated(skeletons.combine_chunks()))
    spaced = orthography.evenly_spaced(graph.terms.take(numbers).cast(pa.string()))
    hyphenated = Pairs.on(graph, *numbers[_sharing(spaced)])
    if not is_english:
        return Spellings(hyphenated, hyphenated.one[:0])

    irregular = _irregular_plurals(graph)
    found = [hyphenated, irregular.only(~Usage(graph, irregular).disagrees())]
    plurals = [irregular.one]
    if len(numbers):
        forms = _Forms.of(spaced)
        rows = np.concatenate([_sharing(forms.plain_joined), _sharing(forms.singular_joined)], 1)
        rows = rows[:, ~_are_equal(forms.spaced, rows)]
        pairs = Pairs.on(graph, *numbers[rows])
        found.append(pairs.only(_are_one_concept(graph, pairs, forms, rows)))
        is_plural = forms.ends_in_plural[rows]
        plurals.append(as_tensor(graph, numbers[rows[is_plural & ~is_plural[::-1]]]))
    return Spellings(Pairs.joined(found), torch.cat(plurals))


def _are_one_concept(graph: Taxonomy, pairs: Pairs, forms: _Forms, rows: np.ndarray) -> Tensor:
    """`rows` is [2, pairs], and says where the terms are among the forms."""
    usage = Usage(graph, pairs)
    listing = in_wordnet(graph, pairs)
    is_long = pc.utf8_length(forms.singular_joined).to_numpy()[rows[0]] > _LONGEST_SHORT
    least_likeness = np.where(_are_equal(forms.joined, rows), SOMEWHAT_ALIKE, ALIKE)
    is_shown = usage.agrees(as_tensor(graph, np.where(is_long, least_likeness, _NEVER)))

    has_same_words = _are_equal(forms.plain_joined, rows) | _are_equal(forms.bare_joined, rows)
    is_presumed = as_tensor(graph, has_same_words & _share_a_word(forms.bare, rows))
    is_presumed |= listing.together & as_tensor(graph, is_long)
    is_presumed |= _is_plural_class(usage, *as_tensor(graph, forms.ends_in_plural[rows]))
    return ~listing.apart & (is_shown | (is_presumed & ~usage.disagrees()))


def _is_plural_class(usage: Usage, one_is_plural: Tensor, other_is_plural: Tensor) -> Tensor:
    """A plural with hyponyms is a true one. Without, it may be a name, as Jobs is."""
    one_is_class = usage.hyponyms.of_one >= usage.hypernyms.of_one
    other_is_class = usage.hyponyms.of_other >= usage.hypernyms.of_other
    return (one_is_plural != other_is_plural) & torch.where(one_is_plural, one_is_class, other_is_class)


def _are_equal(forms: pa.Array, rows: np.ndarray) -> np.ndarray:
    return np.array(pc.equal(*map(forms.take, rows)))


def _sharing(forms: pa.Array) -> np.ndarray:
    """[2, pairs] Rows with the same form."""
    codes = forms.dictionary_encode().indices.to_numpy()
    rows = np.flatnonzero(np.bincount(codes)[codes] > 1)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    near = np.concatenate([[rows[gap:], rows[:-gap]] for gap in range(1, _COMPARED + 1)], 1)
    return near[:, codes[near[0]] == codes[near[1]]]


def _share_a_word(spaced: pa.Array, pairs: np.ndarray) -> np.ndarray:
    """A first or last word, beside another. It shows what the rest means: "us market" is about the U.S."""
    one, other = (orthography.first_and_last_words(spaced.take(rows)) for rows in pairs)
    return pc.fill_null(pc.or_(*map(pc.equal, one, other)), False).to_numpy(zero_copy_only=False)


def _irregular_plurals(graph: Taxonomy) -> Pairs:
    """Each with its singular."""
    words = wordnet_table("words", ["word", "singular"]).drop_null()
    ends = np.stack([look_up(graph.terms, column.combine_chunks()) for column in words.columns])
    pairs = Pairs.on(graph, *ends[:, (ends >= 0).all(0)])
    return pairs.only((take(graph.lemma, pairs.one) < 0) & (pairs.one != pairs.other))
