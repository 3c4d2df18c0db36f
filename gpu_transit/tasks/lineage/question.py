"""From the arguments of `ancestors` or `descendants` to its table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.files.term_lists import read_terms
from gpu_transit.files.write import check_ending, unpacked_name, written
from gpu_transit.options import Options, check_options, check_range, inputs_among
from gpu_transit.tasks.lineage.side import Side
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike

if TYPE_CHECKING:
    from gpu_transit.scoring.recipe import Recipe
    from gpu_transit.tasks.lineage.criteria import Reachable
    from gpu_transit.taxonomy.graph import Taxonomy

USUAL_THRESHOLD = 0.7
_TREE_ENDINGS = "", ".txt"


def answer(
    side: Side,
    taxonomy: TaxonomyLike,
    term: str | Iterable[str],
    out: PathLike | None,
    terms_file: PathLike | None,
    threshold: float | None,
    options: Options,
    tree: bool = False,
) -> pa.Table:
    check_options(Options, options)
    if threshold is not None:
        check_range("--threshold", threshold, 0, 1, whole=False)
    check_paths([taxonomy, terms_file, *inputs_among(options)], out=out)
    if not tree:
        check_ending(out)
    elif out is not None and unpacked_name(out).suffix not in _TREE_ENDINGS:
        raise InputError(f"{out}: a tree is plain text. End the name in .txt, or leave out --tree for a table.")
    typed = _typed(term, terms_file)
    graph, recipe, *_ = start(taxonomy, options, needs_probabilities=f"{side.value}s")
    from gpu_transit.tasks.lineage.asked_terms import find_asked
    from gpu_transit.tasks.lineage.indented import write_tree
    from gpu_transit.tasks.lineage.listing import as_table, summary
    from gpu_transit.tasks.lineage.tracing import trace

    with graph.device.in_use():
        asked = find_asked(graph, typed)
        if threshold is None:
            threshold = _usual_threshold(graph)
        criterion = _criterion(graph, recipe, threshold)
        found = trace(criterion, side, asked, threshold)
        log.info(summary(graph, side, asked, found, threshold, criterion.scores))
        table = as_table(graph, side, asked, found)
        if tree and out is not None:
            write_tree(graph, asked, found, out)
            return table
        return written(table, out)


def _typed(term: str | Iterable[str], terms_file: PathLike | None) -> list[str]:
    typed = [term] if isinstance(term, str) else list(term)
    if terms_file:
        typed += read_terms(terms_file)
    if not typed:
        raise InputError("There is nothing to ask about. Give terms after the taxonomy, or a file with --terms.")
    return typed


def _usual_threshold(graph: "Taxonomy") -> float:
    from gpu_transit.taxonomy.curation import is_cleaned

    return 0 if is_cleaned(graph) else USUAL_THRESHOLD


def _criterion(graph: "Taxonomy", recipe: "Recipe", threshold: float) -> "Reachable":
    from gpu_transit.labelling.labels import Settled
    from gpu_transit.tasks.lineage.criteria import ByWeakestEdge, Reachable, WithoutDrift
    from gpu_transit.tasks.lineage.pair_scores import PairScores
    from gpu_transit.taxonomy.curation import is_cleaned

    if is_cleaned(graph):
        may_have_labels = bool(recipe.settings.sheets) or not recipe.will_train
        return ByWeakestEdge(graph, recipe.scorer(graph).settled if may_have_labels else Settled.of(graph, []))
    scorer = recipe.scorer(graph)
    if graph.is_curated or not threshold:
        return Reachable(graph, scorer.settled, PairScores(scorer))
    return WithoutDrift(graph, scorer.settled, PairScores(scorer), threshold)
