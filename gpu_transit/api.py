"""The functions behind the commands that score a taxonomy's pairs.

Each starts reading its taxonomy before it imports the modules that need torch, so that the two overlap.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_destination, check_table_destination, written
from gpu_transit.lexicon.stop import StopConcepts
from gpu_transit.options import LoadOptions, Method, Options, ScoringOptions, Strategy, check_range
from gpu_transit.taxonomy.load import Loading, begin_loading
from gpu_transit.taxonomy.queries import read_queries

if TYPE_CHECKING:
    from gpu_transit.confidence.precision import Estimate
    from gpu_transit.methods import Recipe
    from gpu_transit.models.model import Model
    from gpu_transit.taxonomy.graph import Taxonomy

_ALMOST_NOTHING = 20  # edges
_FEW_LABELS = 10  # at or above a threshold, to say anything about its precision


@dataclass(frozen=True)
class Completion:
    edges: pa.Table
    """`hyponym, hypernym, score, via`, best first."""
    candidates: int
    triples: int
    accepted: int
    """The candidates that reach the threshold, whatever `top` is."""
    threshold: float
    expected_precision: float | None = None
    """The mean score of the edges, under the default method."""
    measured_precision: "Estimate | None" = None
    """The same from labels, if enough of them score as high."""

    def __str__(self) -> str:
        summary = f"{self.candidates:,} candidates from {self.triples:,} triples; {len(self.edges):,} edges added"
        summary += f" ({self.accepted:,} reach the threshold)." if self.accepted != len(self.edges) else "."
        if measured := self.measured_precision:
            return f"{summary} Expected precision {measured}, measured on {measured.labels:,} of your labels."
        if self.expected_precision is not None:
            return f"{summary} Expected precision {self.expected_precision:.0%}: a prior, not measured on your labels."
        return summary


def complete(
    taxonomy: "Taxonomy | TableLike",
    out: PathLike | None = None,
    *,
    top: int | None = None,
    threshold: float | None = None,
    precision: float | None = None,
    min_intermediates: int | None = None,
    stop_concepts: StopConcepts = True,
    **options: Unpack[Options],
) -> Completion:
    """Find the edges that a taxonomy is missing.

    They are the confident ones, unless one of three options says otherwise: the `top` best, those that score
    `threshold` or more, or as many as the labels support at a `precision`. `stop_concepts` is True for the
    general list, False for none, or a file or a collection of terms to use in its place.
    """
    check_range("--top", top, 1)
    check_range("--threshold", threshold, -(10**9), 10**9)
    check_range("--precision", precision, 0, 1)
    check_range("--min-intermediates", min_intermediates, 1)
    if sum(option is not None for option in (top, threshold, precision)) > 1:
        raise InputError("--top, --threshold and --precision each decide what is added. Pass one of them.")
    check_table_destination(out, [taxonomy, stop_concepts, *options.values()])
    loading, recipe = _begin(taxonomy, options)
    from gpu_transit.methods import choose_threshold, labelled_pairs
    from gpu_transit.transitivity.completion import rank_candidates
    from gpu_transit.transitivity.features import Features

    vague, graph = recipe.stop_concepts(stop_concepts), loading.finish()
    with graph.device.in_use():
        model, candidates = recipe.train(graph), recipe.candidates(graph, min_intermediates, vague)
        labelled = labelled_pairs(model, candidates)
        bar = choose_threshold(recipe.method, labelled.curve, threshold, precision)
        scorer = recipe.scorer(model, Features(graph, candidates.lower_edges), candidates.hyponyms)
        ranked, tally = rank_candidates(candidates, scorer, bar, top, labelled.rejected)
        edges = written(ranked.to_table(graph), out)

    expected = pc.mean(edges["score"]).as_py() if recipe.method is Method.DEFAULT else None
    measured = labelled.curve.at(edges["score"][-1].as_py() if top else bar) if labelled.curve and len(edges) else None
    measured = measured if measured and (precision or measured.labels >= _FEW_LABELS) else None
    result = Completion(edges, tally.candidates, tally.triples, tally.accepted, bar, expected, measured)
    log.info(str(result))
    if not tally.candidates:
        advice = "Try a lower --min-intermediates" if candidates.minimum > 1 else "The graph needs chains a → b → c"
        log.warning(f"No missing pair has {candidates.minimum} or more intermediates. {advice}.")
    elif not top and len(edges) < min(_ALMOST_NOTHING, tally.candidates / 100):
        log.warning(
            f"Few candidates score {bar:g}: the graph gives too little evidence to be sure of more. "
            "Look at the best with --top, or label a sheet from `sample`."
        )
    return result


def sample(
    taxonomy: "Taxonomy | TableLike",
    out: PathLike | None = None,
    *,
    n: int = 300,
    min_intermediates: int | None = None,
    stop_concepts: StopConcepts = True,
    **options: Unpack[Options],
) -> pa.Table:
    """A sheet of `n` candidates to label. Given earlier `labels`, it asks about what is still in doubt."""
    check_range("-n", n, 1, 10**6)
    check_range("--min-intermediates", min_intermediates, 1)
    check_table_destination(out, [taxonomy, stop_concepts, *options.values()])
    loading, recipe = _begin(taxonomy, options)
    from gpu_transit.confidence.labels import refuse_to_replace_labels
    from gpu_transit.confidence.sampling import draw_sheet
    from gpu_transit.methods import labelled_pairs
    from gpu_transit.transitivity.features import Features

    if recipe.method is Method.PAPER:
        raise InputError("Labels serve the default method. Draw the sample with that, not with the paper's.")
    refuse_to_replace_labels(out)
    vague, graph = recipe.stop_concepts(stop_concepts), loading.finish()
    with graph.device.in_use():
        model, candidates = recipe.train(graph), recipe.candidates(graph, min_intermediates, vague)
        scorer = recipe.scorer(model, Features(graph, candidates.lower_edges), candidates.hyponyms)
        sheet = written(draw_sheet(candidates, scorer, n, labelled_pairs(model, candidates).every, recipe.seed), out)
    fewer = " (there are no more; a lower --min-intermediates gives some)" * (len(sheet) < n)
    log.info(f"{len(sheet):,} candidates drawn{fewer}. Fill in label with yes, no or vague, and pass it to --labels.")
    return sheet


def train(taxonomy: "Taxonomy | TableLike", out: PathLike | None = None, **options: Unpack[Options]) -> "Model":
    """Train a model from WordNet, and from `labels` if there are any. It serves any taxonomy, on any device."""
    if out is not None:
        check_destination(out, [taxonomy, *options.values()])
    loading, recipe = _begin(taxonomy, options)
    graph = loading.finish()
    with graph.device.in_use():
        model = recipe.train(graph, list(Strategy))
    if out is not None:
        model.save(out)
        log.info(f"Model written to {out}.")
    return model


def features(
    taxonomy: "Taxonomy | TableLike", triples: TableLike, out: PathLike | None = None, **options: Unpack[LoadOptions]
) -> pa.Table:
    """The columns `a, b, c` and the 20 features of each triple. They are null where a → b → c is no chain."""
    check_table_destination(out, [taxonomy, triples])
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity.answers import describe_triples

    queries = read_queries(triples)
    if len(queries.terms) != 3:
        raise InputError(f"{queries.sheet.name} holds pairs, and features belong to triples. Give columns a, b, c.")
    graph = loading.finish()
    with graph.device.in_use():
        columns = describe_triples(graph, *map(graph.ids, queries.terms))
    return written(pa.table({**dict(zip("abc", queries.terms, strict=True)), **columns}), out)


def score(
    taxonomy: "Taxonomy | TableLike", rows: TableLike, out: PathLike | None = None, **options: Unpack[Options]
) -> pa.Table:
    """The given pairs (`hyponym, hypernym`) or triples (`a, b, c`), in order, with a `score` for every row."""
    check_table_destination(out, [taxonomy, rows, *options.values()])
    loading, recipe = _begin(taxonomy, options)
    from gpu_transit.transitivity.answers import vote_on_triples
    from gpu_transit.transitivity.completion import map_pairs
    from gpu_transit.transitivity.features import Features

    queries, graph = read_queries(rows), loading.finish()
    with graph.device.in_use():
        model, terms = recipe.train(graph), [graph.ids(column) for column in queries.terms]
        if len(terms) == 3 and recipe.method is Method.PAPER:
            scores = vote_on_triples(graph, model, *terms)
        else:
            a, c = terms[0], terms[-1]
            scorer = recipe.scorer(model, Features(graph), a[a >= 0].unique())
            scores = map_pairs(graph, a, c, lambda triples: scorer(triples).pairs, unknown=0)
            log.info(f"Scored {len(a):,} pairs; {int(((a < 0) | (c < 0)).sum()):,} have an unknown term and score 0.")
    others = [index for index, name in enumerate(queries.table.column_names) if name.lower() != "score"]
    return written(queries.table.select(others).append_column("score", pa.array(scores.cpu().numpy())), out)


def _begin(taxonomy: "Taxonomy | TableLike", options: Options) -> tuple[Loading, "Recipe"]:
    for_loading: dict[str, Any] = {
        key: value for key, value in options.items() if key not in ScoringOptions.__optional_keys__
    }
    loading = begin_loading(taxonomy, **for_loading)
    from gpu_transit.methods import Recipe

    return loading, Recipe(loading.device, options)
