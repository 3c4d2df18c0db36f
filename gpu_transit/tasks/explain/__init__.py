"""`explain`: why an edge is added, or why not."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from gpu_transit.errors import InputError
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.options import ExplainOptions, check_options, inputs_among
from gpu_transit.tasks.starting import check_one_rule, start
from gpu_transit.taxonomy.load import TaxonomyLike

if TYPE_CHECKING:
    from gpu_transit.tasks.explain.explanation import Explanation


def explain(
    taxonomy: TaxonomyLike,
    hyponym: str,
    hypernym: str,
    *,
    picture: PathLike | None = None,
    **options: Unpack[ExplainOptions],
) -> "Explanation":
    """Why `complete`, given the same options, adds an edge or does not. `picture` is where to draw its paths."""
    check_options(ExplainOptions, options)
    check_one_rule(threshold=options.get("threshold"), precision=options.get("precision"))
    check_paths([taxonomy, *inputs_among(options)], picture=picture)
    if picture is not None and Path(picture).suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError(f"{picture}: unknown format for a picture. End the name in .svg, .png or .pdf.")
    started = start(taxonomy, options)
    from gpu_transit.tasks.explain.verdict import explain_pair
    from gpu_transit.taxonomy.finding import known_term

    with started.graph.device.in_use():
        ends = known_term(started.graph, hyponym), known_term(started.graph, hypernym)
        explanation = explain_pair(started.plan(), *ends)
    if picture is not None:
        explanation.draw(picture)
    return explanation
