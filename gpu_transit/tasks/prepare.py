"""`prepare`: a graph in a form that opens quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import CODECS, PathLike
from gpu_transit.files.write import WRITERS
from gpu_transit.options import LoadOptions, check_options
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike
from gpu_transit.taxonomy.output import format_for

if TYPE_CHECKING:
    from gpu_transit.taxonomy.graph import Taxonomy


def prepare(taxonomy: TaxonomyLike, out: PathLike, **options: Unpack[LoadOptions]) -> "Taxonomy":
    """Save a taxonomy, with what scoring works out from it, in a form that opens without doing any of that again."""
    check_options(LoadOptions, options)
    check_paths([taxonomy], out=out)
    if Path(out).suffix.lower() in (*WRITERS.keys() - {""}, *CODECS) or format_for(out):
        raise InputError(f"{out} would not hold what its ending says. Use one such as .transit.")
    graph, recipe, *_ = start(taxonomy, options)
    from gpu_transit.scoring.paper.forests import training_tables
    from gpu_transit.taxonomy.prepared import write_prepared

    with graph.device.in_use():
        write_prepared(graph, out, [*recipe.kind.tables(graph), *training_tables(graph)])
    log.info(f"Prepared graph written to {out}.")
    return graph
