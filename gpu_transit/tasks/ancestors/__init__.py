"""`ancestors`: everything that a term is, over several steps."""

from typing import Unpack

import pyarrow as pa

from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, written
from gpu_transit.options import Options, check_options, check_range, inputs_among
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike


def ancestors(
    taxonomy: TaxonomyLike,
    term: str,
    out: PathLike | None = None,
    *,
    threshold: float = 0.7,
    **options: Unpack[Options],
) -> pa.Table:
    """`hyponym, hypernym, score, steps, path` for everything that the term is with a probability of `threshold`."""
    check_options(Options, options)
    check_range("--threshold", threshold, 0, 1, whole=False)
    check_paths([taxonomy, *inputs_among(options)], out=out)
    check_ending(out)
    graph, recipe, *_ = start(taxonomy, options, needs_probabilities="ancestors")
    from gpu_transit.tasks.ancestors.climbing import Climb
    from gpu_transit.tasks.ancestors.closure import closure
    from gpu_transit.tasks.ancestors.listing import list_ancestors
    from gpu_transit.taxonomy.finding import known_term

    with graph.device.in_use():
        number = known_term(graph, term)
        scorer = recipe.scorer(graph)
        reached = closure(scorer, number) if graph.is_curated else Climb(scorer, number).up_to(threshold)
        return written(list_ancestors(graph, number, reached, threshold), out)
