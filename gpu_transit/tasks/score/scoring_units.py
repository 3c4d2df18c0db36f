"""`score` in units of work: so many rows of the file at a time."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from gpu_transit.batch.digest import digest
from gpu_transit.batch.job import Job, Unit
from gpu_transit.batch.parts import Part
from gpu_transit.batch.pools import Worker
from gpu_transit.compute.interning import string_bytes
from gpu_transit.files.read import estimate_rows
from gpu_transit.files.source import Source
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.distributing import scoring_work
from gpu_transit.taxonomy.finding import find_rows
from gpu_transit.taxonomy.queries import Queries, stream_queries

LEAST_ROWS = 1 << 18
_MOST_ROWS = 1 << 23


class ScoredRows:
    """Iterate once for the job's parts of a table, each with its scores. The attributes are complete after that."""

    def __init__(
        self, job: Job, scorer: Scorer, rows: pa.Table | Source, collect: bool, options: Mapping[str, Any]
    ) -> None:
        self._job = job
        self._scorer = scorer
        self._graph = scorer.graph
        self._rows = rows
        self._collect = collect
        size = (estimate_rows(rows) or 0) // job.shard.of or None
        self._work = scoring_work(
            "Scoring rows", size, scorer, lambda: partial(_score, scorer), partial(_ready), options
        )
        self._waiting: deque[tuple[Queries, np.ndarray]] = deque()
        """The rows of the units that are under way, and the numbers of their hyponyms and hypernyms."""
        self.about = {"job": self._work.key() if job.is_shard else ""}
        self.tally = Counter[str]()
        self.kept: list[pa.Table] = []

    def __iter__(self) -> Iterator[Part]:
        for part in self._job.map(self._work, self._units()):
            queries, ends = self._waiting.popleft()
            scores = self._filled_in(part.tables[0]["score"], queries, ends)
            others = [index for index, name in enumerate(queries.table.column_names) if name.lower() != "score"]
            table = queries.table.select(others).append_column("score", scores)
            if all(ids is None for ids in queries.ids):
                table = self._graph.with_ids(table, *torch.from_numpy(ends))
            self.tally.update(part.counts)
            self.kept.append(table if self._collect else table.schema.empty_table())
            yield Part([table], part.counts)

    def _filled_in(self, scores: pa.ChunkedArray, queries: Queries, ends: np.ndarray) -> pa.ChunkedArray:
        """Workers are sent only the numbers of terms, so the rows that have none are scored here."""
        unknown = np.flatnonzero(ends.min(0, initial=0) < 0)
        if not len(unknown):
            return scores
        hyponyms, hypernyms = (
            pc.coalesce(self._graph.phrases(torch.from_numpy(ends[end, unknown])), queries.terms[end].take(unknown))
            for end in (0, -1)
        )
        by_words = self._scorer.score_phrases(hyponyms.combine_chunks(), hypernyms.combine_chunks())
        if by_words is None:
            return scores
        self.tally["scored_by_words"] += len(unknown)
        filled = scores.to_numpy().copy()
        filled[unknown] = by_words.cpu().numpy()
        return pa.chunked_array([filled])

    def _units(self) -> Iterator[Unit]:
        size = min(max(len(self._graph.count) // 4, LEAST_ROWS), _MOST_ROWS)  # each unit repeats work on the graph
        for number, queries in enumerate(stream_queries(self._rows, size)):
            if self._job.is_shard:  # all shards must have read the same file
                spellings = (array for column in queries.terms for array in string_bytes(column.combine_chunks()))
                self.about["job"] = digest(self.about["job"], queries.table.column_names, *spellings)
            if self._job.shard.takes(number):
                terms = np.stack([column.int().cpu().numpy() for column in find_rows(self._graph, queries)])
                self._waiting.append((queries, terms[[0, -1]]))
                yield Unit(digest(terms.shape, terms.ravel()), len(queries.table), terms)


def _score(scorer: Scorer, numbers: np.ndarray) -> Part:
    """`numbers` is [2 or 3, rows]: the terms of pairs or of triples."""
    terms = torch.tensor(numbers).long().to(scorer.graph.device.torch)
    scores, counts = scorer.score_triples(*terms) if len(terms) == 3 else scorer.score_pairs(*terms)
    return Part([pa.table({"score": scores.cpu().numpy()})], {"rows": len(scores), **counts})


def _ready(scorer: Scorer) -> Worker:
    """For another process, which is ready only once it has loaded its compiled code."""
    scorer.score_pairs(scorer.graph.hyponym[:1], scorer.graph.hypernym[:1])
    return partial(_score, scorer)
