"""Number a table's terms and look them up in WordNet, with whichever library ends sooner. It needs no torch."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from gpu_transit.compute.cudf_use import with_cudf
from gpu_transit.compute.interning import intern_with_arrow, intern_with_cudf
from gpu_transit.events import stage
from gpu_transit.lexicon.lemmas import exact_lemmas
from gpu_transit.taxonomy.concepts import Concepts, select
from gpu_transit.taxonomy.edge_rows import EdgeRows
from gpu_transit.threads import thread_count

if TYPE_CHECKING:
    from gpu_transit.compute.device import Device

_ARROW_TERMS_A_SECOND = 8_000_000  # on each core
_CUDF_START_SECONDS = 5  # to import torch and then cuDF, all of which Arrow works through
_CUDF_CALL_SECONDS = 0.5


class Numbering(NamedTuple):
    terms: pa.Array
    numbers: np.ndarray
    """The number of each of `EdgeRows.terms`."""
    lemma: np.ndarray
    """[terms] The lemma that each spells exactly, or -1."""
    library: str
    concepts: Concepts | None
    """In the order of the terms."""


def is_worth_waiting_for_cudf(rows: EdgeRows) -> bool:
    arrow_seconds = sum(map(len, rows.terms)) / (_ARROW_TERMS_A_SECOND * thread_count())
    if "cudf" in sys.modules:
        return arrow_seconds > _CUDF_CALL_SECONDS
    return arrow_seconds > _CUDF_START_SECONDS and bool(find_spec("cudf"))


def number_rows(rows: EdgeRows, keep_case: bool, device: "Device | None" = None) -> Numbering:
    """With cuDF if the device has it and the text fits, or else with Arrow. The rows' text is freed."""
    with stage("Numbering terms"):
        size = sum(chunk.nbytes for chunk in rows.terms)
        on_gpu = with_cudf(device, size, lambda cudf: intern_with_cudf(cudf, rows.terms))
        terms, numbers = on_gpu or intern_with_arrow(rows.terms)
        rows.terms.clear()
        pa.default_memory_pool().release_unused()
        concepts = None
        if rows.concepts:
            order = np.empty_like(numbers)
            order[numbers] = np.arange(len(numbers))
            concepts = select(rows.concepts, order)
        return Numbering(terms, numbers, exact_lemmas(terms, keep_case), "cuDF" if on_gpu else "Arrow", concepts)
