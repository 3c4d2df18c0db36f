"""From matches to a counted taxonomy. A sentence counts once for a pair, however often the corpus repeats it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.grouping import group

if TYPE_CHECKING:
    from gpu_transit.compute.device import Device

PAIR = ["hyponym", "hypernym"]
EVIDENCE = pa.schema(
    [
        *((end, pa.large_string()) for end in PAIR),  # an empty hypernym marks a match that gives no edge
        ("sentence", pa.int64()),
        ("form", pa.int32()),
        ("determiner", pa.int32()),
        ("proper", pa.int32()),
    ]
)
_STATEMENT = [*PAIR, "sentence"]
_MATCH = [*_STATEMENT, "form"]
_SHARE_DECIMALS = 4
_COMPACT_FROM = 1 << 18  # rows


class Pile:
    """Rows that arrive in parts, and are made fewer each time that they have doubled."""

    def __init__(self, schema: pa.Schema, compact: Callable[[pa.Table], pa.Table]) -> None:
        self._compact = compact
        self._parts = [schema.empty_table()]
        self._rows = 0
        self._limit = _COMPACT_FROM

    def add(self, table: pa.Table) -> None:
        self._parts.append(table)
        self._rows += len(table)
        if self._rows > self._limit:
            self._parts = [self.compacted()]
            self._rows = len(self._parts[0])
            self._limit = max(2 * self._rows, _COMPACT_FROM)

    def rows(self) -> pa.Table:
        return pa.concat_tables(self._parts)

    def compacted(self) -> pa.Table:
        return self._compact(self.rows())


class Counts:
    """Holds the distinct matches, and so grows with those and not with the text."""

    def __init__(self, forms: Sequence[tuple[str, bool]], gpu: "Device | None" = None) -> None:
        """`forms` has the pattern's name for each form, and whether its hyponym is on the left."""
        self._forms = forms
        self._gpu = gpu
        self._pile = Pile(EVIDENCE, lambda rows: _spelled_out(*_distinct(rows, gpu)))

    def add(self, evidence: pa.Table) -> None:
        self._pile.add(evidence)

    def evidence(self) -> pa.Table:
        """The distinct matches, which another `Counts` can add."""
        return self._pile.compacted()

    def taxonomy(self) -> pa.Table:
        """One row a pair, the most frequent first."""
        rows, names = _distinct(self._pile.rows(), self._gpu)
        pairs = self._sentences_by_pair(rows, names)
        hyponyms = self._sentences_by_hyponym(rows)
        hyponyms = hyponyms.take(pc.index_in(pairs["hyponym"], hyponyms["hyponym"].combine_chunks()))
        determiner_share = pc.divide(hyponyms["determiner"].cast(pa.float64()), hyponyms["sentences"])
        mostly_proper = pc.greater(pc.multiply(hyponyms["proper"], 2), hyponyms["sentences"])
        table = _spelled_out(pairs, names)
        table = table.append_column("determiner_share", pc.round(determiner_share, _SHARE_DECIMALS))
        table = table.append_column("proper", mostly_proper)
        return table.sort_by([("count", "descending"), ("hyponym", "ascending"), ("hypernym", "ascending")])

    def _sentences_by_pair(self, rows: pa.Table, names: pa.Array) -> pa.Table:
        """How many sentences state each pair: in all, on each side, and by each pattern."""
        counted_forms = {
            "count": [True for _ in self._forms],
            "left": [is_left for _, is_left in self._forms],
            "right": [not is_left for _, is_left in self._forms],
        }
        for pattern, _ in self._forms:
            counted_forms[pattern] = [name == pattern for name, _ in self._forms]
        marked = rows.select(_STATEMENT)
        for column, is_counted in counted_forms.items():
            marked = marked.append_column(column, pa.array(map(int, is_counted), pa.int32()).take(rows["form"]))
        marked = marked.filter(pc.not_equal(marked["hypernym"], names.index("")))
        statements = group(marked, _STATEMENT, "max", self._gpu)
        return group(statements.drop_columns("sentence"), PAIR, "sum", self._gpu)

    def _sentences_by_hyponym(self, rows: pa.Table) -> pa.Table:
        """How many sentences have each hyponym: in all, after a determiner, and as a name."""
        mentions = group(rows.drop_columns(["hypernym", "form"]), ["hyponym", "sentence"], "max", self._gpu)
        mentions = mentions.drop_columns("sentence").append_column("sentences", pa.repeat(1, len(mentions)))
        return group(mentions, ["hyponym"], "sum", self._gpu)


def numbered(rows: pa.Table) -> tuple[pa.Table, pa.Array]:
    """The rows with their terms as numbers, which group several times faster, and those terms."""
    terms = pa.concat_arrays([chunk for end in PAIR for chunk in rows[end].chunks]).dictionary_encode()
    for column, end in enumerate(PAIR):
        rows = rows.set_column(column, end, terms.indices.slice(column * len(rows), len(rows)))
    return rows, terms.dictionary


def _distinct(rows: pa.Table, gpu: "Device | None") -> tuple[pa.Table, pa.Array]:
    rows, terms = numbered(rows)
    return group(rows, _MATCH, "max", gpu), terms


def _spelled_out(table: pa.Table, names: pa.Array) -> pa.Table:
    for column, end in enumerate(PAIR):
        table = table.set_column(column, end, names.take(table[end]))
    return table
