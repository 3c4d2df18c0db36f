"""`check`, `explain` and `ancestors`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from gpu_transit.api.begin import begin, check_choice, inputs_among
from gpu_transit.errors import InputError
from gpu_transit.files.atomic import check_destination
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_table_destination, written
from gpu_transit.lexicon import stop
from gpu_transit.options import LoadOptions, Method, Options, check_range
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading

if TYPE_CHECKING:
    from gpu_transit.questions.explanation import Explanation
    from gpu_transit.questions.report import Report


def check(
    taxonomy: TaxonomyLike,
    *,
    min_intermediates: int | None = None,
    stop_concepts: stop.StopConcepts = True,
    **options: Unpack[LoadOptions],
) -> "Report":
    """A taxonomy's size and shape, what looks wrong with it, and what `complete` will take."""
    check_range("--min-intermediates", min_intermediates, 1)
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.questions.report import report_on
    from gpu_transit.transitivity.candidates import Candidates, usual_minimum

    vague, graph = stop.stop_concepts(stop_concepts), loading.finish()
    with graph.device.in_use():
        return report_on(Candidates(graph, min_intermediates or usual_minimum(graph), graph.ids(vague)))


def explain(
    taxonomy: TaxonomyLike,
    hyponym: str,
    hypernym: str,
    *,
    picture: PathLike | None = None,
    threshold: float | None = None,
    precision: float | None = None,
    min_intermediates: int | None = None,
    stop_concepts: stop.StopConcepts = True,
    **options: Unpack[Options],
) -> "Explanation":
    """Why `complete`, given the same options, adds an edge or does not. `picture` is where to draw its paths."""
    check_choice(None, threshold, precision, min_intermediates)
    if picture is not None:
        check_destination(picture, [taxonomy, stop_concepts, *inputs_among(options)])
        if Path(picture).suffix.lower() not in (".svg", ".png", ".pdf"):
            raise InputError(f"{picture}: unknown format for a picture. End the name in .svg, .png or .pdf.")
    loading, recipe = begin(taxonomy, options)
    from gpu_transit.questions.explanation import explain_pair
    from gpu_transit.questions.nearest import known_term

    vague, graph = recipe.stop_concepts(stop_concepts), loading.finish()
    with graph.device.in_use():
        ends = known_term(graph, hyponym), known_term(graph, hypernym)
        explanation = explain_pair(recipe.plan(graph, min_intermediates, vague, threshold, precision), *ends)
    if picture is not None:
        explanation.draw(picture)
    return explanation


def ancestors(
    taxonomy: TaxonomyLike,
    term: str,
    out: PathLike | None = None,
    *,
    threshold: float = 0.7,
    **options: Unpack[Options],
) -> pa.Table:
    """`hyponym, hypernym, score, steps, path` for everything that the term is with a probability of `threshold`."""
    check_range("--threshold", threshold, 0, 1, whole=False)
    check_table_destination(out, [taxonomy, *inputs_among(options)])
    loading, recipe = begin(taxonomy, options)
    from gpu_transit.questions.ancestors import ancestors_of
    from gpu_transit.questions.nearest import known_term
    from gpu_transit.transitivity.features import Features

    if recipe.method is Method.PAPER:
        raise InputError("Ancestors are found by their probabilities, which the paper's method does not give.")
    graph = loading.finish()
    with graph.device.in_use():
        number = known_term(graph, term)
        scorer = recipe.scorer(recipe.train(graph), Features(graph), graph.ids([term]))
        return written(ancestors_of(graph, scorer, number, threshold), out)
