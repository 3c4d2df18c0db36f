"""The ways in which a text can name a graph's concepts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.synonyms import synonyms_of

_SENSE = r"^(.+?) \(.*\)$"
_HEAD_FIRST = r"^(\S+) (?:of |\().*$"
_MOST_DROPPED = 6


def spellings_of(graph: Taxonomy) -> pa.Table:
    """`spelling, number` for each name and synonym, normalised. A spelling may name several concepts."""
    numbers = np.arange(len(graph.terms))
    phrases = graph.phrases(torch.from_numpy(numbers))
    synonyms = synonyms_of(graph)
    other_names = normalise(synonyms["synonym"].cast(pa.string()).combine_chunks(), graph.keep_case)
    spellings = pa.concat_tables([_table(phrases, numbers), _table(other_names, synonyms["number"].to_numpy())])
    if not is_cleaned(graph):
        return spellings
    return pa.concat_tables([spellings, *_of_senses(graph, phrases, spellings)])


def _of_senses(graph: Taxonomy, phrases: pa.Array, spellings: pa.Table) -> list[pa.Table]:
    """A text calls "apple (company)" apple, or by any synonym of that."""
    senses = np.flatnonzero(pc.match_substring_regex(phrases, _SENSE))
    bare_names = pc.replace_substring_regex(phrases.take(senses), _SENSE, r"\1")
    main_senses = pa.table({"number": graph.numbers(bare_names).long().cpu().numpy(), "sense": senses})
    inherited = main_senses.join(spellings, "number", join_type="inner")
    return [_table(bare_names, senses), _table(inherited["spelling"], inherited["sense"].to_numpy())]


def class_forms(classes: pa.Array) -> pa.Table:
    """`spelling, row, dropped` for each class, and for what is left as its modifiers are dropped one by one.

    "leading cause of death" gives "cause of death" and "cause", and never "death".
    """
    rows = np.arange(len(classes))
    forms = []
    for dropped in range(_MOST_DROPPED + 1):
        forms.append(pa.table({"spelling": classes, "row": rows, "dropped": np.full(len(rows), dropped)}))
        is_modified = pc.match_substring(classes, " ")
        rows = rows[is_modified.to_numpy(zero_copy_only=False)]
        heads_alone = pc.replace_substring_regex(classes.filter(is_modified), _HEAD_FIRST, r"\1")
        classes = pc.replace_substring_regex(heads_alone, r"^\S+ ", "", max_replacements=1)
    return pa.concat_tables(forms)


def _table(spellings: pa.Array | pa.ChunkedArray, numbers: np.ndarray) -> pa.Table:
    return pa.table({"spelling": spellings, "number": numbers.astype(np.int64)})
