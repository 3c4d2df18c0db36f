"""`descendants`: everything that is a term, over several steps."""

from collections.abc import Iterable
from typing import Unpack

import pyarrow as pa

from gpu_transit.files.source import PathLike
from gpu_transit.options import Options
from gpu_transit.tasks.lineage.question import answer
from gpu_transit.tasks.lineage.side import Side
from gpu_transit.taxonomy.load import TaxonomyLike


def descendants(
    taxonomy: TaxonomyLike,
    term: str | Iterable[str] = (),
    out: PathLike | None = None,
    *,
    terms_file: PathLike | None = None,
    threshold: float | None = None,
    tree: bool = False,
    **options: Unpack[Options],
) -> pa.Table:
    """The rows of `ancestors` whose hypernym is one of the terms. With `tree`, `out` gets them as indented text."""
    return answer(Side.DOWN, taxonomy, term, out, terms_file, threshold, options, tree)
