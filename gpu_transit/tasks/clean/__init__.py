"""`clean`: a hierarchy without cycles, in which whatever can be reached is true. `steps.py` has the outline."""

from collections.abc import Sequence
from typing import Unpack

from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, written
from gpu_transit.options import CleanOptions, check_options, check_range, inputs_among
from gpu_transit.tasks.clean.cleaning import Cleaning
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike
from gpu_transit.taxonomy.output import check_edge_ending

_LINK_BYTES = 48  # and as much again while the links are sorted


def clean(
    taxonomy: TaxonomyLike,
    out: PathLike | None = None,
    *,
    removed: PathLike | None = None,
    synonyms: PathLike | None = None,
    root: str | Sequence[str] = (),
    one_parent: bool = False,
    threshold: float = 0.7,
    wordnet: bool = True,
    **options: Unpack[CleanOptions],
) -> Cleaning:
    """Drop the wrong edges, merge spellings, break cycles, stop drift, reattach, and leave out what a path implies.

    `threshold` is the least score of an edge, and sets the other bars too. `root` keeps only the branches under these
    terms, and `one_parent` makes a tree. Without `wordnet`, no parent is proposed just because WordNet has it.
    A curated taxonomy loses only its cycles and what is implied.
    """
    check_options(CleanOptions, options)
    check_range("--threshold", threshold, 0, 1, whole=False)
    check_paths([taxonomy, *inputs_among(options)], out=out, removed=removed, synonyms=synonyms)
    check_edge_ending(out, source=taxonomy)
    check_ending(removed)
    check_ending(synonyms)
    roots = [root] if isinstance(root, str) else list(root)
    started = start(taxonomy, options, needs_probabilities="clean")
    from gpu_transit.tasks.clean.preparing import cleaned
    from gpu_transit.tasks.clean.tables import Tables
    from gpu_transit.tasks.clean.writing import summed_up, write_hierarchy

    graph = started.graph
    link_bytes = _LINK_BYTES * len(graph.count)
    with graph.device.in_use(), graph.device.reserving(f"Cleaning {graph.name}", held=link_bytes, building=link_bytes):
        draft, merged = cleaned(started, threshold, roots, one_parent, wordnet)
        tables = Tables(draft, merged)
        if not len(tables.links):
            raise InputError(_why_empty(graph.name, graph.is_curated, roots))
        result = summed_up(draft, tables)
        if out is not None:
            with stage("Writing"):
                write_hierarchy(draft, tables, result.edges, out, roots)
    written(result.removed, removed)
    written(result.synonyms, synonyms)
    log.info(str(result))
    return result


def _why_empty(name: str, is_curated: bool, roots: list[str]) -> str:
    if roots:
        return f"No edge under {' or '.join(map(repr, roots))} is left. Give --root a term that has hyponyms."
    if is_curated:
        return f"The labels reject every edge of {name}. Check them."
    return f"No edge of {name} is sure enough. If its edges are facts, pass --curated; or lower --threshold."
