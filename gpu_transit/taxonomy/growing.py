"""Write a taxonomy with new concepts in it, each stated to be under its parent."""

from pathlib import Path

import pyarrow as pa

from gpu_transit.compute.rows import take
from gpu_transit.files.source import PathLike
from gpu_transit.taxonomy import output
from gpu_transit.taxonomy.curation import has_findings
from gpu_transit.taxonomy.formats.format import ID_COLUMNS
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.marks import BASES, PLACED
from gpu_transit.taxonomy.merged import merged_tables
from gpu_transit.taxonomy.new_concepts import new_links
from gpu_transit.taxonomy.outline import CONCEPT_COLUMNS, Link, Outline


def write_grown(graph: Taxonomy, new: pa.Table, out: PathLike | None) -> pa.Table:
    """`new` has each new concept's `name`, `definition`, `parent` (a term's number) and `score`.

    Returns it with their `id`, which is empty if the graph has none.
    """
    links = new_links(graph, new)
    if out is not None:
        _write(graph, _without_repeats(graph, links, new["score"].to_pylist()), out)
    return new.append_column("id", pa.array([link.low.id for link in links], pa.string()))


def _without_repeats(graph: Taxonomy, links: list[Link], scores: list[float]) -> list[tuple[Link, float]]:
    """Where a path is an id, a namesake under the same parent is the same concept."""
    seen = set(graph.concepts["id"].to_pylist()) if graph.concepts else set()
    placements = []
    for link, score in zip(links, scores, strict=True):
        if not (link.low.id and link.low.id in seen):
            seen.add(link.low.id)
            placements.append((link, score))
    return placements


def _write(graph: Taxonomy, placements: list[tuple[Link, float]], out: PathLike) -> None:
    links = [link for link, _ in placements]
    own = output.own_format(graph, out)
    if own and output.give_back_grown(graph, own, links, out):
        return
    if own:
        output.check_edge_ending(out)
        output.tell_of_rebuilding(out)
    stated = pa.concat_tables(merged_tables(graph, graph.evidence.get("score"), [], marks_broad=False))
    stated = stated.drop_columns(["inferred", "via"])
    known = own or output.format_for(out)
    if known is None:
        output.write_edges(_edge_tables(graph, stated, placements), out)
        return
    assert known.write
    rows = [dict(zip(CONCEPT_COLUMNS, (one.low._asdict(), one.high._asdict()), strict=True), count=1) for one in links]
    tables = [output.with_concepts(graph, stated), pa.Table.from_pylist(rows)]
    known.write(Outline(tables, output.lone_concepts(graph)), Path(out))


def _edge_tables(graph: Taxonomy, stated: pa.Table, placements: list[tuple[Link, float]]) -> list[pa.Table]:
    if has_findings(graph):
        stated = _as_cleaned(graph, stated)
    stated = stated.append_column(PLACED, pa.repeat(False, len(stated)))
    alike = {"count": 1, "stated": 1, "basis": BASES[0], PLACED: True} | dict.fromkeys(graph.pattern_evidence, 0)
    rows = [
        {"hyponym": link.low.name, "hypernym": link.high.name, "score": score, **alike}
        | dict(zip(ID_COLUMNS, (link.low.id, link.high.id), strict=True))
        for link, score in placements
    ]
    return [stated, pa.Table.from_pylist(rows, stated.schema)]


def _as_cleaned(graph: Taxonomy, stated: pa.Table) -> pa.Table:
    """With the columns by which a table from `clean` is known."""
    counts, bases = (take(graph.evidence[name], graph.up_edge).cpu().numpy() for name in ("stated", "basis"))
    table = stated.drop_columns("count")
    after_score = table.column_names.index("score") + 1
    table = table.add_column(after_score, "basis", pa.array(BASES).take(bases.astype(int)))
    return table.add_column(after_score, "stated", pa.array(counts))
