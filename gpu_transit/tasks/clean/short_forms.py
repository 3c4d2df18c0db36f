"""Pairs of an abbreviation and what it stands for, where the graph uses the two alike."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.lexicon import orthography
from gpu_transit.lexicon.english import ordinary_words
from gpu_transit.lexicon.terms import look_up, normalise
from gpu_transit.tasks.clean.usage import ALIKE, MOST, Pairs, Usage, as_tensor, in_wordnet
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.synonyms import synonyms_of

_LEAST_DISTINCTIVE = 3  # letters
_NOT_UNLIKE = 0.2  # a likeness
# Where only its initials link a term to a short one: the neighbours that they must share, and of the short one's.
_LEAST_SHARED = 3
_LEAST_SHARE = 0.25


def normalised_synonyms(graph: Taxonomy) -> tuple[pa.Array, np.ndarray]:
    """With the number of each one's term."""
    table = synonyms_of(graph)
    return normalise(table["synonym"].combine_chunks(), graph.keep_case), table["number"].to_numpy()


def find_defined(graph: Taxonomy, usual: Tensor) -> Pairs:
    """Each synonym that is itself a term, in the singular or the plural, with the term that it is a synonym of."""
    synonyms, owners = normalised_synonyms(graph)
    plurals = pc.binary_join_element_wise(synonyms, "s", "")
    has_plural = _is_distinctive(synonyms) & ~np.array(pc.is_in(plurals, synonyms))
    shorts = look_up(graph.terms, pa.concat_arrays([synonyms, plurals.filter(has_plural)]))
    owners = np.concatenate([owners, owners[has_plural]])
    pairs = Pairs.on(graph, shorts[shorts >= 0], owners[shorts >= 0]).of_usual(usual)

    usage = Usage(graph, pairs, usual)
    names = graph.phrases(pairs.one)
    is_doubtful = as_tensor(graph, _is_ordinary_word(names)) | pairs.has_rival()
    is_mostly_so = usage.neighbours.shared >= MOST * usage.neighbours.of_one
    is_shown = usage.agrees(ALIKE) & (is_mostly_so | ~is_doubtful)
    # Where one has only hypernyms and the other only hyponyms, their neighbours need not be alike.
    may_be_alike = (usage.comparable() == 0) | (usage.likeness >= _NOT_UNLIKE)
    is_presumed = as_tensor(graph, _is_distinctive(names)) & ~is_doubtful & may_be_alike & ~usage.disagrees()
    return pairs.only(is_shown | is_presumed).unrivalled()


def find_by_initials(graph: Taxonomy, usual: Tensor) -> Pairs:
    """Each term that spells another's initials and has much in common with it, or less if WordNet agrees."""
    degrees = graph.up.lengths() + graph.down.lengths()
    numbers = where((degrees >= _LEAST_SHARED) | (graph.lemma >= 0)).cpu().numpy()
    terms = graph.terms.take(numbers).cast(pa.string())
    is_phrase = np.array(pc.match_substring_regex(terms, r"^[A-Za-z]+([ -][A-Za-z]+)+$"))
    initials = orthography.initials(pc.replace_substring(terms.filter(is_phrase), "-", " "))
    if graph.keep_case:
        initials = pc.utf8_upper(initials)
    shorts = look_up(graph.terms, initials)
    is_open = (shorts >= 0) & ~np.array(pc.is_in(initials, normalised_synonyms(graph)[0]))
    spelled = Pairs.on(graph, shorts[is_open], numbers[is_phrase][is_open])
    is_listed = in_wordnet(graph, spelled).together
    is_hopeful = as_tensor(graph, _is_distinctive(initials.filter(is_open)))
    is_hopeful &= take(degrees, spelled.one) >= _LEAST_SHARED

    found = []
    for some, least_shared in ((spelled.only(is_listed), 1), (spelled.only(is_hopeful), _LEAST_SHARED)):
        pairs = some.of_usual(usual)
        overlap = Usage(graph, pairs, usual).neighbours
        is_shown = (overlap.shared >= least_shared) & (overlap.shared >= _LEAST_SHARE * overlap.of_one)
        found.append(pairs.only(is_shown))
    pairs = Pairs.joined(found).of_usual(usual)
    return pairs.only(Usage(graph, pairs, usual).likeness >= ALIKE).unrivalled()


def _is_distinctive(shorts: pa.Array) -> np.ndarray:
    """Whether it is unlikely to be spelled by chance."""
    return (pc.utf8_length(shorts).to_numpy() >= _LEAST_DISTINCTIVE) & ~_is_ordinary_word(shorts)


def _is_ordinary_word(shorts: pa.Array) -> np.ndarray:
    """As "pet", "all" and "aids" are. With its capitals kept, PET is not."""
    stems = pc.replace_substring_regex(shorts, "(...)s$", r"\1")
    return (look_up(ordinary_words(), shorts) >= 0) | (look_up(ordinary_words(), stems) >= 0)
