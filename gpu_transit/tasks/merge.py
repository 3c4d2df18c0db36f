"""`merge`: from the shards of a job to the output that one run would have written."""

import os
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.batch.job import running
from gpu_transit.batch.shards import SHARD, Shards
from gpu_transit.events import log, record, stage
from gpu_transit.extraction.counting import Counts
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, write_all, written
from gpu_transit.options import BatchOptions
from gpu_transit.taxonomy.formats import check_edge_ending, edge_writer
from gpu_transit.taxonomy.formats.format import RESOURCE_COLUMNS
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
            check_edge_ending(out)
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
    writer = edge_writer(out)
    if not writer:
        best = best.select([name for name in best.column_names if name not in RESOURCE_COLUMNS])
    return len(written(best, out, writer))


def _best(tables: list[pa.Table], top: int | None) -> pa.Table:
    return pa.concat_tables(tables).sort_by(_BEST_FIRST)[:top]


def _counted(shards: Shards, out: PathLike) -> int:
    counts = Counts(shards.about["forms"])
    for part in shards.parts():
        counts.add(part.tables[0])
    return len(written(counts.taxonomy(), out, edge_writer(out)))


def _in_order(shards: Shards, out: PathLike) -> int:
    return write_all((part.tables[0] for part in shards.parts()), out)


_JOINS = {"complete": _ranked, "extract": _counted, "score": _in_order}
