"""`ancestors`: everything that a term is, over several steps."""

from collections.abc import Iterable
from typing import Unpack

import pyarrow as pa

from gpu_transit.files.source import PathLike
from gpu_transit.options import Options
from gpu_transit.tasks.lineage.question import answer
from gpu_transit.tasks.lineage.side import Side
from gpu_transit.taxonomy.load import TaxonomyLike


def ancestors(
    taxonomy: TaxonomyLike,
    term: str | Iterable[str] = (),
    out: PathLike | None = None,
    *,
    terms_file: PathLike | None = None,
    threshold: float | None = None,
    **options: Unpack[Options],
) -> pa.Table:
    """`hyponym, hypernym, score, steps, path` for all that each term is, with a probability of `threshold` or more.

    The terms are `term` and the lines of `terms_file`. The threshold is 0.7, or 0 in a taxonomy from `clean`.
    """
    return answer(Side.UP, taxonomy, term, out, terms_file, threshold, options)
