"""Terms that differ from an abbreviation's long form only in its noun, which the abbreviation shows to matter little.

Beside "nonsteroidal anti-inflammatory drug (NSAID)" there are "nonsteroidal anti-inflammatory agent", the same without
a noun, and "NSAID drug".
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.lexicon import orthography
from gpu_transit.lexicon.terms import look_up
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.tasks.clean.short_forms import normalised_synonyms
from gpu_transit.tasks.clean.usage import MOST, Pairs, Usage
from gpu_transit.taxonomy.graph import Taxonomy


def find_rewordings(graph: Taxonomy, usual: Tensor) -> Pairs:
    """Each with the long form."""
    synonyms, owners = normalised_synonyms(graph)
    fronts, nouns = _fronts_and_nouns(graph.terms.take(owners))
    last_letters = pc.utf8_lower(pc.utf8_slice_codeunits(synonyms, -1))
    noun_initials = pc.utf8_lower(pc.utf8_slice_codeunits(nouns, 0, 1))
    abbreviates_noun = np.array(pc.equal(last_letters, noun_initials).fill_null(False))
    if not abbreviates_noun.any():
        return Pairs(usual[:0], usual[:0])
    synonyms, fronts, nouns = (column.filter(abbreviates_noun) for column in (synonyms, fronts, nouns))
    owners = owners[abbreviates_noun]
    restated = _spelled(graph, synonyms, nouns, owners, usual)

    has_several_words = np.array(pc.match_substring_regex(fronts, "[ -]"))
    fronts = fronts.filter(has_several_words)
    owners = owners[has_several_words]
    rows, plainer_nouns = _plainer(nouns.filter(has_several_words))
    plainer = _spelled(graph, fronts.take(rows), plainer_nouns, owners[rows], usual)
    return Pairs.joined([restated, plainer, _with_same_hyponyms(graph, fronts, owners, usual)])


def _plainer(nouns: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The direct hypernyms of each one's commonest sense in WordNet: a row of `nouns`, and the hypernym's name."""
    lemmas = wordnet().look_up(nouns, lower=True)
    known = where(lemmas >= 0)
    senses = take(wordnet().senses.columns, take(wordnet().senses.offsets, take(lemmas, known)))
    owner, hypernyms = wordnet().hypernyms.follow(senses)
    return take(known, owner).numpy(), wordnet().names.take(hypernyms.numpy()).cast(pa.string())


def _spelled(graph: Taxonomy, fronts: pa.Array, nouns: pa.Array, owners: np.ndarray, usual: Tensor) -> Pairs:
    """Those of these phrases that are terms, unless the graph uses them for something else."""
    terms = look_up(graph.terms, pc.binary_join_element_wise(fronts, nouns, " "))
    pairs = Pairs.on(graph, terms[terms >= 0], owners[terms >= 0]).of_usual(usual)
    return pairs.only(~Usage(graph, pairs, usual).disagrees()).unrivalled()


def _with_same_hyponyms(graph: Taxonomy, fronts: pa.Array, owners: np.ndarray, usual: Tensor) -> Pairs:
    """Only shared hyponyms tell these from siblings, as chronic kidney disease and chronic kidney failure are."""
    wanted = pa.table({"key": _key(fronts), "owner": owners})
    classes = where(graph.down.lengths() > 0).cpu().numpy()
    names = graph.terms.take(classes).cast(pa.string())
    found = []
    for form in (names, _fronts_and_nouns(names)[0].fill_null("")):
        table = pa.table({"key": _key(form), "term": classes}).join(wanted, "key", join_type="inner")
        found.append(Pairs.on(graph, table["term"].to_numpy(), table["owner"].to_numpy()))
    pairs = Pairs.joined(found).of_usual(usual)
    return pairs.only(Usage(graph, pairs, usual).hyponyms.reaches(MOST))


def _key(terms: pa.Array) -> pa.Array:
    return orthography.run_together(orthography.evenly_spaced(terms))


def _fronts_and_nouns(terms: pa.Array) -> tuple[pa.Array, pa.Array]:
    """All but the last word, and that. Both are null for a term of one word."""
    words = pc.extract_regex(terms.cast(pa.string()), "^(?P<front>.+) (?P<noun>[^ ]+)$")
    return pc.struct_field(words, "front"), pc.struct_field(words, "noun")
