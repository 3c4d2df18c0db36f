"""`place`: the likeliest direct parents of new terms."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, written
from gpu_transit.options import (
    LoadOptions,
    PlaceOptions,
    PlacingOptions,
    check_options,
    check_range,
    inputs_among,
    only,
)
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading
from gpu_transit.taxonomy.output import check_edge_ending, format_for

if TYPE_CHECKING:
    from gpu_transit.placing.placements import Placements

MOST_PARENTS = 20


def place(
    taxonomy: TaxonomyLike,
    term: str | Iterable[str] = (),
    out: PathLike | None = None,
    *,
    terms_file: TableLike | None = None,
    k: int = 5,
    merged: bool = False,
    threshold: float = 0.7,
    save_model: PathLike | None = None,
    **options: Unpack[PlaceOptions],
) -> "Placements":
    """Up to `k` parents for a `term` or several, and for the rows of `terms_file`, a table of `term, definition`.

    With `merged`, `out` gets the whole taxonomy, with each new term whose best parent scores `threshold` or more.
    """
    check_options(PlaceOptions, options)
    check_range("-k", k, 1, MOST_PARENTS)
    check_range("--threshold", threshold, 0, 1, whole=False)
    check_paths([taxonomy, terms_file, *inputs_among(options)], out=out, save_model=save_model)
    if merged:
        check_edge_ending(out, source=taxonomy)
    elif format_for(out):
        raise InputError(f"{out} would hold a whole taxonomy. Add --merged, or write .tsv.")
    else:
        check_ending(out)
    loading = begin_loading(taxonomy, **only(LoadOptions, options))
    from gpu_transit.placing.glossaries import asked_entries, concept_entries, read_glossary
    from gpu_transit.placing.placements import placements_of
    from gpu_transit.placing.placer import placing
    from gpu_transit.taxonomy.growing import write_grown

    definitions = options.get("definitions")
    glossary = None if definitions is None else read_glossary(definitions)
    typed = [term] if isinstance(term, str) else list(term)
    asked = asked_entries(typed, terms_file, glossary, getattr(taxonomy, "keep_case", options.get("keep_case", False)))
    if not asked and not save_model:
        raise InputError("There is nothing to place. Give terms after the taxonomy, or a file with --terms.")
    graph = loading.finish()
    concepts = concept_entries(graph, glossary, may_define_others=any(entry.definition for entry in asked))
    with placing(graph, concepts, only(PlacingOptions, options)) as placer:
        if save_model:
            placer.save(save_model)
        result = placements_of(placer, asked, k, threshold)
        if merged:
            result = result.with_ids(write_grown(graph, result.for_growing(), out)["id"])
        elif asked:
            written(result.parents, out)
    log.info(result.describe(merged))
    return result
