"""`check`: a taxonomy's shape, and what looks wrong with it."""

from typing import TYPE_CHECKING, Unpack

from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.options import CheckOptions, LoadOptions, check_options, only
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading

if TYPE_CHECKING:
    from gpu_transit.tasks.check.graph_report import Report


def check(taxonomy: TaxonomyLike, **options: Unpack[CheckOptions]) -> "Report":
    """A taxonomy's size and shape, what looks wrong with it, and what `complete` will take."""
    check_options(CheckOptions, options)
    loading = begin_loading(taxonomy, **only(LoadOptions, options))
    from gpu_transit.pairs.candidates import Candidates
    from gpu_transit.pairs.reach import Reach
    from gpu_transit.scoring.default.default_scorer import DefaultScorer
    from gpu_transit.tasks.check.diagnosis import report_on
    from gpu_transit.taxonomy.finding import all_named

    stop = stop_concepts(options.get("stop_concepts", True))
    graph = loading.finish()
    with graph.device.in_use():
        minimum = options.get("min_intermediates")
        reach = Reach(minimum) if minimum else DefaultScorer.usual_reach(graph, has_judge=False)
        return report_on(Candidates(graph, reach, all_named(graph, stop)))
