"""`merge`: from the shards of a job to the output that one run would have written."""

import os
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.batch.job import running
from gpu_transit.batch.shards import SHARD, Shards
from gpu_transit.events import log, record, stage
from gpu_transit.extraction.abbreviations import Abbreviations
from gpu_transit.extraction.counting import Counts
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, write_all
from gpu_transit.options import BatchOptions
from gpu_transit.taxonomy.outline import CONCEPT_COLUMNS
from gpu_transit.taxonomy.output import check_edge_ending, write_edges
from gpu_transit.wording import counted

_BEST_FIRST = [("score", "descending"), ("hyponym", "ascending"), ("hypernym", "ascending")]
_HELD_PER_WANTED = 2  # rows held for each of the top ones, before the rest are dropped


def merge(shards: PathLike | Iterable[PathLike], out: PathLike, *, summary: PathLike | None = None) -> int:
    """Join what `shard=` wrote, and return the number of rows. Every shard of one job must be there, once."""
    paths = [shards] if isinstance(shards, str | os.PathLike) else list(shards)
    with running("merge", {"out": out}, paths, BatchOptions(summary=summary)):
        found = Shards(paths)
        command = found.about.get("command")
        if command == "score":
            check_ending(out)
        else:
            check_edge_ending(out, is_whole=command == "extract")
        with stage("Merging"), SHARD.reading("One of the files"):
            join = _JOINS[str(command)]
            rows = join(found, out)
        record(shards=len(paths), rows=rows)
    log.info(f"{counted(len(paths), 'shard')} of `{command}` merged into {counted(rows, 'row')}.")
    return rows


def _ranked(shards: Shards, out: PathLike) -> int:
    top = shards.about["top"]
    tables = []
    for part in shards.parts():
        tables.append(part.tables[0])
        if top and sum(map(len, tables)) > _HELD_PER_WANTED * top:
            tables = [_best(tables, top)]
    best = _best(tables, top)
    if shards.about["probabilities"] and len(best):
        log.info(f"Expected precision {pc.mean(best['score']).as_py():.0%}: the mean score, not a measurement.")
    write_edges([best], out)
    return len(best)


def _best(tables: list[pa.Table], top: int | None) -> pa.Table:
    """Ties are in order of the terms, which need not be that of the names."""
    table = pa.concat_tables(tables)
    terms = [pc.struct_field(table[name], "term") for name in CONCEPT_COLUMNS if name in table.column_names]
    keys = pa.table(
        [table["score"], *(terms or (table["hyponym"], table["hypernym"]))], ["score", "hyponym", "hypernym"]
    )
    return table.take(pc.sort_indices(keys, _BEST_FIRST)[:top])


def _counted(shards: Shards, out: PathLike) -> int:
    counts = Counts(shards.about["forms"])
    abbreviations = Abbreviations()
    for part in shards.parts():
        evidence, definitions = part.tables
        counts.add(evidence)
        abbreviations.add(definitions)
    edges = abbreviations.added_to(counts.taxonomy())
    write_edges([edges], out)
    return len(edges)


def _in_order(shards: Shards, out: PathLike) -> int:
    return write_all((part.tables[0] for part in shards.parts()), out)


_JOINS = {"complete": _ranked, "extract": _counted, "score": _in_order}
