"""Open a taxonomy. Reading it overlaps with importing torch, which takes about as long.

The steps: recognise and read (`formats`), choose the columns (`roles`), check the cells (`edge_rows`), number the terms
(`numbering`), and build the graph (`build`). Only the last needs torch. A prepared graph skips them all.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

import numpy as np

from gpu_transit.errors import InputError
from gpu_transit.events import log, record, stage
from gpu_transit.files.archive import has_index
from gpu_transit.files.frames import is_frame_of
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import Source
from gpu_transit.options import LoadOptions, check_options
from gpu_transit.startup import start_cuda_early
from gpu_transit.taxonomy.edge_rows import EdgeRows, read_edge_rows
from gpu_transit.taxonomy.numbering import Numbering, is_worth_waiting_for_cudf, number_rows
from gpu_transit.taxonomy.request import Request
from gpu_transit.threads import in_background

if TYPE_CHECKING:
    from scipy.sparse import sparray
    from torch import Tensor

    from gpu_transit.compute.device import Device
    from gpu_transit.taxonomy.graph import Taxonomy

TaxonomyLike: TypeAlias = "Taxonomy | TableLike | Tensor | sparray"

_LARGE_ROWS = 20_000


class Loading(NamedTuple):
    device: "Device"
    finish: Callable[[], "Taxonomy"]
    is_large_table: bool = False
    """Whether it takes long enough to read and build that other start-up work is worth doing meanwhile."""


def load(source: TaxonomyLike, **options: Unpack[LoadOptions]) -> "Taxonomy":
    """Read a taxonomy from a file, a table or a matrix onto a device, to ask it several things."""
    return begin_loading(source, **options).finish()


def begin_loading(source: TaxonomyLike, **options: Unpack[LoadOptions]) -> Loading:
    """Start reading on other threads. Until `finish`, this one is free for slow imports."""
    check_options(LoadOptions, options)
    if hasattr(type(source), "chains"):  # a Taxonomy, told without importing torch
        graph: Any = source
        if options:
            raise InputError(f"The taxonomy is already loaded. Pass {', '.join(options)} to load() instead.")
        return Loading(graph.device, lambda: graph)

    device_name = str(options.get("device", "auto"))
    if device_name == "auto" and (is_frame_of("cudf", source) or _is_matrix(source)):
        device_name = _home_of(source)
    start_cuda_early(device_name)
    reader = _Reader(source, options, may_use_gpu=device_name != "cpu", is_main=True)
    with stage("Starting"):
        from gpu_transit.compute.choosing import choose_device

        device = choose_device(device_name, options.get("memory"))

    def finish() -> "Taxonomy":
        graph = reader.onto(device)
        record(terms=len(graph.terms), edges=len(graph.count), chains=graph.chains(), device=str(graph.device.torch))
        return graph

    return Loading(device, finish, reader.is_large_table())


def load_on(source: TaxonomyLike, device: "Device", keep_case: bool = False) -> "Taxonomy":
    """Read a taxonomy other than a command's main one, onto a device that is already chosen."""
    return _Reader(source, {"keep_case": keep_case}, device.is_gpu, is_main=False).onto(device)


class _Table(NamedTuple):
    rows: Future[EdgeRows]
    numbering: Future[Numbering | None]
    """None if that is left for the device."""


class _Reader:
    """The part of loading that needs no device. It starts at once, on other threads."""

    def __init__(self, source: Any, options: LoadOptions, may_use_gpu: bool, is_main: bool) -> None:
        is_misplaced = (
            bool(options.get("columns") or options.get("names") is not None)
            if _is_matrix(source)
            else "terms" in options
        )
        if is_misplaced:
            raise InputError("terms= goes with a matrix, and columns= and names= with a table. Leave the other out.")
        if isinstance(source, str | PathLike):
            source = Source(source)
        self._source = source
        self._request = request = _request(options, is_main)
        self._table: _Table | None = None
        is_prepared = isinstance(source, Source) and has_index(source, "graph")
        if not is_prepared:
            rows = in_background(partial(_read_rows, source, options, request))
            numbering = in_background(partial(_number_early, rows, request.keep_case, may_use_gpu))
            self._table = _Table(rows, numbering)

    def is_large_table(self) -> bool:
        if self._table is None:
            return False
        rows = self._table.rows
        if not rows.done():
            return True
        return not rows.exception() and len(rows.result()) >= _LARGE_ROWS

    def onto(self, device: "Device") -> "Taxonomy":
        from gpu_transit.taxonomy.build import build_taxonomy
        from gpu_transit.taxonomy.prepared import read_prepared

        if self._table is None:
            build = partial(read_prepared, self._source)
            library = device.tables
        else:
            rows = self._table.rows.result()
            numbering = self._table.numbering.result() or number_rows(rows, self._request.keep_case, device)
            self._table = None  # so that the rows are freed once the graph is built
            build = partial(build_taxonomy, rows, numbering)
            library = numbering.library
        if self._request.is_main:
            log.info(f"Device: {replace(device, tables=library)}.")
        graph = device.run_or_fall_back(lambda device: build(device, self._request))
        log.info(graph.describe())
        return graph


def _request(options: LoadOptions, is_main: bool) -> Request:
    columns = options.get("columns")
    return Request(
        keep_case=bool(options.get("keep_case")),
        columns=columns.split(",") if isinstance(columns, str) else None if columns is None else list(columns),
        header=options.get("header"),
        relation=options.get("relation"),
        names=options.get("names"),
        curated=options.get("curated"),
        is_main=is_main,
    )


def _read_rows(source: Any, options: LoadOptions, request: Request) -> EdgeRows:
    if _is_matrix(source):
        from gpu_transit.taxonomy.formats.matrices import matrix_rows

        return matrix_rows(source, options.get("terms"), request.keep_case)
    if is_frame_of("cudf", source):
        from gpu_transit.taxonomy.formats.cudf_tables import cudf_rows

        if rows := cudf_rows(source, request):
            return rows
    return read_edge_rows(source, request)


def _number_early(rows: Future[EdgeRows], keep_case: bool, may_use_gpu: bool) -> Numbering | None:
    if may_use_gpu and is_worth_waiting_for_cudf(rows.result()):
        return None
    return number_rows(rows.result(), keep_case)


def _is_matrix(source: object) -> bool:
    """NumPy's, torch's, torch_sparse's or SciPy's, told without importing them."""
    methods = "to_sparse_coo", "sparse_sizes", "tocoo"
    is_numbers = isinstance(source, np.ndarray) and source.dtype.kind in "biuf"
    return is_numbers or any(hasattr(type(source), method) for method in methods)


def _home_of(source: Any) -> str:
    """The GPU that a tensor is on already."""
    place = source.device() if hasattr(type(source), "sparse_sizes") else getattr(source, "device", None)
    return str(place) if getattr(place, "type", None) == "cuda" else "auto"
