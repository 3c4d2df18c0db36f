"""Open a taxonomy. Reading it overlaps with importing torch, which takes about as long."""

from collections.abc import Callable
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

import numpy as np

from gpu_transit.compute.interning import Interned, intern_with_arrow, intern_with_cudf
from gpu_transit.errors import InputError
from gpu_transit.events import log, record, stage
from gpu_transit.files.archive import has_index
from gpu_transit.files.read import TableLike, is_frame_of
from gpu_transit.files.source import Source
from gpu_transit.options import LoadOptions
from gpu_transit.taxonomy.edge_rows import EVIDENCE, EdgeRows, read_edge_rows
from gpu_transit.threads import in_background

if TYPE_CHECKING:
    from scipy.sparse import sparray
    from torch import Tensor

    from gpu_transit.compute.device import Device
    from gpu_transit.taxonomy.graph import Taxonomy

TaxonomyLike: TypeAlias = "Taxonomy | TableLike | Tensor | sparray"


class Loading(NamedTuple):
    device: "Device"
    finish: Callable[[], "Taxonomy"]
    is_fresh: bool
    """Whether nothing has been worked out about the graph yet."""


def load(source: TaxonomyLike, **options: Unpack[LoadOptions]) -> "Taxonomy":
    """Read a taxonomy from a file, a table or a matrix onto a device, to ask it several things."""
    return begin_loading(source, **options).finish()


def begin_loading(source: TaxonomyLike, **options: Unpack[LoadOptions]) -> Loading:
    """Start reading on other threads. Until `finish`, this one is free for slow imports."""
    if unknown := options.keys() - LoadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if hasattr(type(source), "chains"):  # a Taxonomy, told without importing torch
        graph: Any = source
        if options:
            raise InputError(f"The taxonomy is already loaded. Pass {', '.join(options)} to load() instead.")
        return Loading(graph.device, lambda: graph, False)

    device_name = str(options.get("device", "auto"))
    if device_name == "auto" and (is_frame_of("cudf", source) or _is_matrix(source)):
        device_name = _home_of(source)
    onto, is_fresh = _begin(source, options, surely_arrow=device_name == "cpu" or not find_spec("cudf"))
    with stage("Starting"):
        from gpu_transit.compute.device import choose_device

        device = choose_device(device_name, options.get("memory"))
    return Loading(device, lambda: onto(device), is_fresh)


def load_on(source: TaxonomyLike, device: "Device", keep_case: bool = False) -> "Taxonomy":
    """Read a taxonomy onto a device that is already chosen."""
    return _begin(source, {"keep_case": keep_case}, surely_arrow=False, announce=False)[0](device)


def _begin(
    source: Any, options: LoadOptions, surely_arrow: bool, announce: bool = True
) -> tuple[Callable[["Device"], "Taxonomy"], bool]:
    source, keep_case = Source(source) if isinstance(source, str | PathLike) else source, options.get("keep_case")
    if ("terms" in options and not _is_matrix(source)) or (options.get("columns") and _is_matrix(source)):
        raise InputError("terms= goes with a matrix, and columns= with a table. Leave the other out.")
    is_prepared = isinstance(source, Source) and has_index(source, "graph")
    pending: list[Any] = []
    if not is_prepared:
        rows = in_background(lambda: _read(source, options))
        pending = [rows, in_background(lambda: _intern(rows.result(), None)) if surely_arrow else None]

    def onto(device: "Device") -> "Taxonomy":
        from gpu_transit.taxonomy.build import build_taxonomy
        from gpu_transit.taxonomy.prepared import read_prepared

        table = None if is_prepared else pending.pop(0).result()  # popped, so that the text is freed after this
        if announce:
            log.info(f"Device: {device}.")
        if table is None:
            graph = read_prepared(source, device, bool(keep_case))
        else:
            interning = pending.pop()
            interned = interning.result() if interning else _intern(table, device)
            graph = build_taxonomy(table, interned, device, bool(keep_case))
        log.info(graph.describe())
        if announce:
            record(terms=len(graph.terms), edges=len(graph.count), chains=graph.chains(), device=str(device.torch))
        return graph

    return onto, not is_prepared


def _read(source: Any, options: LoadOptions) -> EdgeRows:
    columns, keep_case = options.get("columns"), options.get("keep_case", False)
    if _is_matrix(source):
        from gpu_transit.taxonomy.numbered import matrix_rows

        return matrix_rows(source, options.get("terms"), keep_case)
    if is_frame_of("cudf", source) and not {"inferred", "relation", "rel", "predicate", *EVIDENCE} & {
        str(name).lower() for name in source.columns
    }:
        from gpu_transit.taxonomy.numbered import cudf_rows

        return cudf_rows(source, columns, keep_case)
    return read_edge_rows(source, columns, keep_case)


def _is_matrix(source: object) -> bool:
    """NumPy's, torch's, torch_sparse's or SciPy's, told without importing them."""
    methods = "to_sparse_coo", "sparse_sizes", "tocoo"
    is_numbers = isinstance(source, np.ndarray) and source.dtype.kind in "biuf"
    return is_numbers or any(hasattr(type(source), method) for method in methods)


def _home_of(source: Any) -> str:
    """The GPU that a tensor is on already."""
    place = source.device() if hasattr(type(source), "sparse_sizes") else getattr(source, "device", None)
    return str(place) if getattr(place, "type", None) == "cuda" else "auto"


def _intern(rows: EdgeRows, device: "Device | None") -> Interned:
    with stage("Numbering terms"):
        if device is None or device.tables == "Arrow":
            return intern_with_arrow(rows.terms)
        with device.in_use():
            return intern_with_cudf(rows.terms)
