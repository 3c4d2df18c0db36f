"""Choose, for each edge, the sentence that shows it best."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.sheet import Sheet
from gpu_transit.lexicon.terms import normalise
from gpu_transit.tasks.browse.match_rows import column
from gpu_transit.tasks.browse.mentions import class_forms, spellings_of
from gpu_transit.taxonomy.graph import Taxonomy

# A sentence costs its length in characters, and these on top.
_FRAGMENT_COST = 150
_DROPPED_WORD_COST = 100
_WHOLE_SENTENCE = r"""^["“(]?[\p{Lu}\p{N}].*[.!]["”)]?$"""
_LONGEST = 4000  # characters; `extract` writes none so long
_QUOTES = pa.schema({**dict.fromkeys(["hyponym", "hypernym", "sentence", "doc"], pa.string()), "edge": pa.int64()})


def best_quotes(graph: Taxonomy, sheets: Iterator[Sheet]) -> pa.Table:
    """`hyponym, hypernym, sentence, doc, edge`, with the terms as the match has them. Of equals, the first is kept.

    Only one sheet and a row an edge are held at a time.
    """
    spellings = spellings_of(graph)
    least_cost = np.full(len(graph.count), np.inf)
    kept = _QUOTES.empty_table()
    with stage("Reading matches"):
        for sheet in sheets:
            matches = _tidy(sheet, graph.keep_case)
            edges, rows, costs = _cheapest(_stated_edges(graph, spellings, matches), matches)
            is_better = costs < least_cost[edges]
            improved = edges[is_better]
            least_cost[improved] = costs[is_better]
            unbeaten = kept.filter(~np.isin(kept["edge"].to_numpy(), improved))
            better = matches.take(rows[is_better]).append_column("edge", pa.array(improved))
            kept = pa.concat_tables([unbeaten, better]).combine_chunks()
    if not len(kept):
        raise InputError(
            f"No match in {sheet.name} states an edge of {graph.name}. "
            "Give the matches of the text that it was mined from, or leave --matches out."
        )
    return kept.sort_by("edge")


def _tidy(sheet: Sheet, keep_case: bool) -> pa.Table:
    sentences = pc.utf8_trim_whitespace(column(sheet, "sentence"))
    matches = pa.table(
        {
            "hyponym": normalise(column(sheet, "hyponym"), keep_case),
            "hypernym": normalise(column(sheet, "hypernym"), keep_case),
            "sentence": pc.utf8_slice_codeunits(sentences, 0, _LONGEST),
            "doc": column(sheet, "doc"),
        }
    )
    return matches.filter(pc.not_equal(sentences, ""))


def _stated_edges(graph: Taxonomy, spellings: pa.Table, matches: pa.Table) -> pa.Table:
    """`edge, row, dropped` for each way in which a match states an edge, in no fixed order."""
    forms = class_forms(matches["hypernym"].combine_chunks())
    hyponyms = pa.table({"spelling": matches["hyponym"], "row": np.arange(len(matches))})
    lower = hyponyms.join(spellings.rename_columns({"number": "low"}), "spelling", join_type="inner")
    upper = forms.join(spellings.rename_columns({"number": "high"}), "spelling", join_type="inner")
    pairs = lower.drop_columns("spelling").join(upper.drop_columns("spelling"), "row", join_type="inner")
    low, high = (torch.tensor(pairs[end].to_numpy(), device=graph.device.torch) for end in ("low", "high"))
    edges = graph.edge(low, high).cpu().numpy()
    return pairs.append_column("edge", pa.array(edges)).filter(edges >= 0)


def _cheapest(stated: pa.Table, matches: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each edge once, with the row and the cost of its best match."""
    edges, rows, dropped = (stated[name].to_numpy() for name in ("edge", "row", "dropped"))
    is_whole = pc.match_substring_regex(matches["sentence"], _WHOLE_SENTENCE).to_numpy()
    sentence_costs = pc.utf8_length(matches["sentence"]).to_numpy() + _FRAGMENT_COST * ~is_whole
    costs = sentence_costs[rows] + _DROPPED_WORD_COST * dropped
    order = np.lexsort((rows, costs, edges))
    best = order[np.unique(edges[order], return_index=True)[1]]
    return edges[best], rows[best], costs[best]
