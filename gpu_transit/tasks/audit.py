"""`audit`: the stated edges that look the most out of place."""

from typing import TYPE_CHECKING, Unpack

from gpu_transit.events import log
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, written
from gpu_transit.options import LoadOptions, PlaceOptions, check_options, check_range, inputs_among, only
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading

if TYPE_CHECKING:
    from gpu_transit.placing.review import Audit


def audit(
    taxonomy: TaxonomyLike,
    out: PathLike | None = None,
    *,
    top: int | None = None,
    duplicates: PathLike | None = None,
    **options: Unpack[PlaceOptions],
) -> "Audit":
    """Place every concept as if it were new, and list its stated edges, the most doubtful first: all, or the `top`."""
    check_options(PlaceOptions, options)
    check_range("--top", top, 1)
    check_paths([taxonomy, *inputs_among(options)], out=out, duplicates=duplicates)
    check_ending(out)
    check_ending(duplicates)
    loading = begin_loading(taxonomy, **only(LoadOptions, options))
    from gpu_transit.placing.glossaries import concept_entries, read_glossary
    from gpu_transit.placing.placer import placing
    from gpu_transit.placing.review import review

    definitions = options.get("definitions")
    glossary = None if definitions is None else read_glossary(definitions)
    graph = loading.finish()
    with placing(graph, concept_entries(graph, glossary), options) as placer:
        result = review(placer, top)
    written(result.edges, out)
    written(result.duplicates, duplicates)
    log.info(str(result))
    return result
