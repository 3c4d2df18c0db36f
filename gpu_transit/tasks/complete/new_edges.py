"""The added edges on their way out, a piece at a time."""

from collections.abc import Iterator

import pyarrow as pa

from gpu_transit.compute.rows import where
from gpu_transit.pairs.ranked import Ranked
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.taxonomy.formats.matrices import Entries


class NewEdges:
    """Iterate once for one or more tables, best first. The attributes are complete after that."""

    def __init__(self, scorer: Scorer, pieces: Iterator[Ranked], collect: bool) -> None:
        self._scorer = scorer
        self._graph = scorer.graph
        self._pieces = pieces
        self._collect = collect
        self._kept: list[Ranked] = []
        self._tables: list[pa.Table] = []
        self.count = 0
        self.broad = 0 if scorer.tells_broad else None
        self.score_sum = 0.0
        self.last_score: float | None = None

    def __iter__(self) -> Iterator[pa.Table]:
        for piece in self._pieces:
            table = piece.to_table(self._graph)
            if self.broad is not None:
                is_broad = self._scorer.is_broad(piece.a, piece.c).cpu().numpy()
                table = table.append_column("broad", pa.array(is_broad))
                self.broad += int(is_broad.sum())
            table = self._graph.with_ids(table, piece.a, piece.c)
            if len(table):
                self.count += len(table)
                self.score_sum += float(table["score"].to_numpy().sum())
                self.last_score = table["score"][-1].as_py()
            self._kept.append(piece if self._collect else piece.select(where(piece.a[:0])))
            self._tables.append(table if self._collect else table.schema.empty_table())
            yield table

    def table(self) -> pa.Table:
        """With no rows, unless they were collected."""
        return pa.concat_tables(self._tables)

    def entries(self) -> Entries:
        kept = Ranked.joined(self._kept)
        return Entries(self._graph.terms, self._graph.keep_case, kept.a, kept.c, kept.score)
