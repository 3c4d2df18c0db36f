"""A graph's own edges and its inferred ones as one table."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.taxonomy.formats.format import ID_COLUMNS
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.synonyms import synonym_columns

_STATED_ROWS = 1 << 19  # that are named at a time


def merged_tables(
    graph: Taxonomy, scores: Tensor | None, new: Iterable[pa.Table], marks_broad: bool
) -> Iterator[pa.Table]:
    """The graph's edges by hyponym, with their `scores`, and then `new`.

    An inferred edge counts 0, so that no reader takes it for evidence.
    """
    synonyms = _synonyms_by_row(graph)
    for start in range(0, len(graph.count), _STATED_ROWS):
        edges = graph.up_edge[start : start + _STATED_ROWS]
        hyponyms, hypernyms = take(graph.hyponym, edges), take(graph.hypernym, edges)
        stated = pa.table(
            {
                "hyponym": graph.names(hyponyms),
                "hypernym": graph.names(hypernyms),
                "count": take(graph.count, edges).cpu().numpy(),
                "inferred": pa.repeat(False, len(edges)),
                "score": pa.nulls(len(edges), pa.float64()) if scores is None else take(scores, edges).cpu().numpy(),
                "via": pa.nulls(len(edges), pa.string()),
                **{name: take(values, edges).cpu().numpy() for name, values in graph.pattern_evidence.items()},
                **({"broad": pa.nulls(len(edges), pa.bool_())} if marks_broad else {}),
                **{name: cells[start : start + _STATED_ROWS] for name, cells in synonyms.items()},
            }
        )
        yield graph.with_ids(stated, hyponyms, hypernyms)
    for table in new:
        zeros = pa.repeat(0.0, len(table))
        yield pa.table(
            {
                "hyponym": table["hyponym"],
                "hypernym": table["hypernym"],
                "count": zeros,
                "inferred": pa.repeat(True, len(table)),
                "score": table["score"],
                "via": table["via"],
                **dict.fromkeys(graph.pattern_evidence, zeros),
                **({"broad": table["broad"]} if marks_broad else {}),
                **{name: pa.repeat("", len(table)) for name in synonyms},
                **{name: table[name] for name in ID_COLUMNS if graph.concepts},
            }
        )


def _synonyms_by_row(graph: Taxonomy) -> dict[str, pa.Array]:
    if graph.synonyms is None:
        return {}
    return synonym_columns(graph.synonyms, graph.up.owners().cpu().numpy(), graph.up.columns.cpu().numpy())
