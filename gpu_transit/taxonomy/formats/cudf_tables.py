"""A cuDF table of edges, which is numbered on the GPU that it is on."""

import sys
from typing import Any

import torch

from gpu_transit.errors import InputError
from gpu_transit.files.numbers import SAMPLE_ROWS
from gpu_transit.files.read import FRAME_NAME
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import in_plain_words
from gpu_transit.taxonomy.edge_rows import EdgeRows
from gpu_transit.taxonomy.formats.format import ENDS
from gpu_transit.taxonomy.formats.matrices import numbered_rows
from gpu_transit.taxonomy.marks import OUR_COLUMNS
from gpu_transit.taxonomy.request import Request
from gpu_transit.taxonomy.roles import choose_roles

_MISSING_COUNT = -1  # which is refused as any negative count is


def cudf_rows(frame: Any, request: Request) -> EdgeRows | None:
    """Only the distinct terms come to the host, where a graph keeps them anyway. None if it has more than edges."""
    sample = Sheet(frame.head(SAMPLE_ROWS).to_arrow(preserve_index=False), FRAME_NAME)
    roles, reading = choose_roles(sample, None, request)
    has_marks = not OUR_COLUMNS.isdisjoint(map(in_plain_words, sample.table.column_names))
    if has_marks or request.names is not None or not roles.keys() <= {*ENDS, "count"}:
        return None
    columns = [frame.iloc[:, roles[end]].astype("str") for end in ENDS]
    codes, terms = sys.modules["cudf"].concat(columns, ignore_index=True).fillna("").factorize()
    ends = torch.from_dlpack(codes).view(2, len(frame))
    counts = torch.ones_like(ends[0])
    if "count" in roles:
        column = frame.iloc[:, roles["count"]]
        if column.dtype.kind not in "iuf":
            raise InputError(f"The table's counts are of the type {column.dtype}. Convert them to numbers.")
        counts = torch.from_dlpack(column.astype("float64").fillna(_MISSING_COUNT).to_cupy())
    return numbered_rows(sample.name, terms.to_arrow(), ends, counts, reading, request.keep_case)
