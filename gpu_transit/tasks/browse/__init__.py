"""`browse`: one HTML page for reading and searching a taxonomy."""

from typing import Unpack

from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.files.destinations import check_paths, is_stream
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import opened_for_writing, unpacked_name
from gpu_transit.options import BrowseOptions, check_options, inputs_among
from gpu_transit.tasks.browse.match_rows import open_matches
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike
from gpu_transit.wording import counted

MOST_EDGES = 2_000_000

_ENDINGS = ".html", ".htm"


def browse(
    taxonomy: TaxonomyLike, out: PathLike, *, matches: TableLike | None = None, **options: Unpack[BrowseOptions]
) -> None:
    """Write a page that needs no network or server. With the `matches` of `extract`, it quotes a sentence an edge."""
    check_options(BrowseOptions, options)
    check_paths([taxonomy, matches, *inputs_among(options)], out=out)
    if not is_stream(out) and unpacked_name(out).suffix not in _ENDINGS:
        raise InputError(f"{out}: this output is a web page. End the name in .html.")
    match_sheets = None if matches is None else open_matches(matches)
    graph, recipe, *_ = start(taxonomy, options, needs_probabilities="browse")
    if len(graph.count) > MOST_EDGES:
        raise InputError(
            f"{graph.name} has {len(graph.count):,} edges, and a page holds at most {MOST_EDGES:,}. "
            "Keep some of its branches with `gpu-transit clean --root TERM`, and browse those."
        )
    from gpu_transit.tasks.browse.page import render
    from gpu_transit.tasks.browse.page_content import content_of, evidence_of
    from gpu_transit.tasks.browse.quotes import best_quotes

    with graph.device.in_use():
        quotes = None if match_sheets is None else best_quotes(graph, match_sheets)
        evidence = evidence_of(graph, recipe)
        with stage("Writing"):
            page = render(content_of(graph, evidence, quotes))
            with opened_for_writing(out) as stream:
                stream.write(page)
    sizes = f"{counted(len(graph.terms), 'concept')} and {counted(len(graph.count), 'edge')}"
    if quotes is not None:
        sizes += f", {len(quotes):,} of them with a sentence"
    log.info(f"The page has {sizes}. Open it in a browser.")
