"""A sparse matrix in compressed rows, with the gathers that the algorithms are written in."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor

from gpu_transit.threads import parallel_map, thread_count

_PIECE = 4096
_THREAD_ROWS = 1 << 19


def pack(high: Tensor, low: Tensor) -> Tensor:
    """Two indices as one int64 key that sorts by `high`, then by `low`."""
    return high.to(torch.int64, copy=True).bitwise_left_shift_(32).bitwise_or_(low)


def unpack(keys: Tensor) -> tuple[Tensor, Tensor]:
    return keys >> 32, keys & 0xFFFFFFFF


def unpack_int32(keys: Tensor) -> tuple[Tensor, Tensor]:
    low, high = keys.view(torch.int32).view(-1, 2).T
    return high.contiguous(), low.contiguous()


def take(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, which on a CPU is several times slower and widens an int32 index first."""
    if len(index) < 2 * _THREAD_ROWS or not values.is_cpu or values.dim() > 1 or thread_count() == 1:
        return values.index_select(0, index)
    taken = values.new_empty(len(index))  # torch would fill it on one thread
    parts = zip(index.split(_THREAD_ROWS), taken.split(_THREAD_ROWS), strict=True)
    parallel_map(lambda part: torch.index_select(values, 0, part[0], out=part[1]), parts)
    return taken


def where(mask: Tensor) -> Tensor:
    return mask.nonzero().squeeze(1)


def slots(mask: Tensor) -> Tensor:
    """Number the true entries from 0, and give the others -1."""
    return mask.int().cumsum_(0).mul_(mask).sub_(1)


def offsets_of(lengths: Tensor, dtype: torch.dtype = torch.int64) -> Tensor:
    """0, and then the running totals."""
    offsets = lengths.new_empty(len(lengths) + 1, dtype=dtype)
    offsets[0] = 0
    offsets[1:].copy_(lengths).cumsum_(0)
    return offsets


def ranges(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Lay the ranges [start, start + length) end to end. Returns each element's range and its value."""
    owner = torch.repeat_interleave(lengths)
    shift = starts - (lengths.cumsum(0) - lengths)
    return owner, take(shift, owner).add_(torch.arange(len(owner), device=owner.device))


def search(keys: Tensor, wanted: Tensor) -> Tensor:
    """The position of each wanted key among the sorted `keys`, or -1."""
    if not len(keys):
        return torch.full_like(wanted, -1)
    position = torch.searchsorted(keys, wanted).clamp_(max=len(keys) - 1)
    return position.masked_fill_(take(keys, position) != wanted, -1)


@dataclass(frozen=True, eq=False)
class Rows:
    """Row r holds `columns[offsets[r]:offsets[r + 1]]`, and an entry is named by its position there.

    Columns ascend in every row that is searched or intersected.
    These are the parts of a torch CSR tensor, kept apart so that offsets can be int64 and columns int32.
    """

    offsets: Tensor
    columns: Tensor
    width: int

    @staticmethod
    def from_sorted(rows: Tensor, columns: Tensor, height: int, width: int) -> "Rows":
        return Rows(offsets_of(torch.bincount(rows, minlength=height)), columns.int(), width)

    @staticmethod
    def stacked(parts: Sequence["Rows"]) -> "Rows":
        """The rows of one part after another."""
        if len(parts) == 1:
            return parts[0]
        lengths = torch.cat([part.lengths() for part in parts])
        return Rows(offsets_of(lengths), torch.cat([part.columns for part in parts]), parts[0].width)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def is_valid(self) -> bool:
        """Whether every row lies within `columns`, and every column within the width."""
        offsets, columns = self.offsets, self.columns
        if (offsets.dtype, columns.dtype, offsets.dim(), columns.dim()) != (torch.int64, torch.int32, 1, 1):
            return False
        spans = offsets[[0, -1]].tolist() == [0, len(columns)] and bool((offsets[1:] >= offsets[:-1]).all())
        return spans and (not len(columns) or 0 <= int(columns.min()) <= int(columns.max()) < self.width < 2**31)

    def to(self, device: torch.device) -> "Rows":
        return Rows(self.offsets.to(device), self.columns.to(device), self.width)

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.columns.nbytes

    def lengths(self, rows: Tensor | None = None) -> Tensor:
        if rows is None:
            return self.offsets.diff()
        return take(self.offsets[1:], rows).sub_(take(self.offsets, rows))

    def owners(self) -> Tensor:
        """The row of every entry."""
        return torch.repeat_interleave(self.lengths().int())

    def entries(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Every entry of the given rows: an index into `rows`, and the entry's position."""
        return ranges(take(self.offsets, rows), self.lengths(rows))

    def follow(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Every entry of the given rows: an index into `rows`, and the entry's column."""
        owner, position = self.entries(rows)
        return owner, take(self.columns, position)

    def find(self, rows: Tensor, columns: Tensor) -> Tensor:
        """The position of each entry (row, column), or -1. A negative row or column finds nothing."""
        return search(self._keys, pack(rows, columns))

    @cached_property
    def _keys(self) -> Tensor:
        return pack(self.owners(), self.columns)

    def renumber(self, slot: Tensor, width: int) -> tuple["Rows", Tensor]:
        """Keep the columns that have a slot, under that number. Also returns the kept positions."""
        keep = take(slot >= 0, self.columns)  # a mask is the quicker to look up, and most columns go
        kept = where(keep).int()
        offsets = take(offsets_of(keep, torch.int32), self.offsets).long()
        return Rows(offsets, take(slot, take(self.columns, kept)), width), kept

    def keep(self, is_kept: Tensor) -> "Rows":
        """Just the entries that a mask marks."""
        return Rows(take(offsets_of(is_kept), self.offsets), self.columns[is_kept], self.width)

    def transpose(self, owners: Tensor | None = None) -> tuple["Rows", Tensor]:
        """The transposed matrix, and the position that each of its entries has in this one."""
        rows, order = torch.sort(self.columns, stable=True)
        columns = take(self.owners() if owners is None else owners, order)
        return Rows.from_sorted(rows, columns, self.width, len(self)), order.int()

    def sums(self, values: Tensor) -> Tensor:
        """Add up one value an entry, row by row, in a fixed order."""
        if not len(values):
            return values.new_zeros(len(self))
        return torch.segment_reduce(values, "sum", offsets=self.offsets, unsafe=True)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        """This matrix, with one float32 value an entry, times [width, k]. A row's result depends on that row alone."""
        if not len(values):
            return dense.new_zeros(len(self), dense.shape[1])
        cuts, pieces = self._pieces
        bags = partial(torch.nn.functional.embedding_bag, mode="sum", include_last_offset=True)
        sums = bags(self.columns, dense, cuts, per_sample_weights=values)
        return sums if pieces is None else bags(pieces.columns, sums, pieces.offsets.int())

    @cached_property
    def _pieces(self) -> tuple[Tensor, "Rows | None"]:
        """One thread adds up a whole bag, so a hub's row is cut into pieces, which are then added up in turn."""
        counts = (self.lengths() + _PIECE - 1) // _PIECE
        if int(counts.max()) == 1:
            return self.offsets.int(), None
        row, number = ranges(torch.zeros_like(counts), counts)
        cuts = torch.cat([take(self.offsets, row) + number * _PIECE, self.offsets[-1:]]).int()
        return cuts, Rows(offsets_of(counts), torch.arange(len(row), dtype=torch.int32, device=row.device), len(row))

    def select(self, rows: Tensor) -> tuple["Rows", Tensor]:
        """Just these rows, and the positions of their entries."""
        _, kept = self.entries(rows)
        return Rows(offsets_of(self.lengths(rows)), take(self.columns, kept), self.width), kept

    def to_torch(self, values: Tensor) -> Tensor:
        """A `torch.sparse_csr` tensor with one value an entry, on the same device. torch-sparse needs int64."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "sparse support is in beta"
            shape = len(self), self.width
            return torch.sparse_csr_tensor(self.offsets, self.columns.long(), values, shape, check_invariants=False)
