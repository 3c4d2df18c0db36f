"""Open a taxonomy. Reading it overlaps with importing torch, which takes about as long."""

from collections.abc import Callable
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import pyarrow as pa

from gpu_transit.compute.interning import Interned, intern_with_arrow, intern_with_cudf
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.files.read import TableLike
from gpu_transit.options import LoadOptions
from gpu_transit.taxonomy.edge_rows import EdgeRows, read_edge_rows
from gpu_transit.threads import in_background

if TYPE_CHECKING:
    from gpu_transit.compute.device import Device
    from gpu_transit.taxonomy.graph import Taxonomy


class Loading(NamedTuple):
    device: "Device"
    finish: Callable[[], "Taxonomy"]


def load(source: TableLike, **options: Unpack[LoadOptions]) -> "Taxonomy":
    """Read a taxonomy from a file or an Arrow table onto a device, to ask it several things."""
    return begin_loading(source, **options).finish()


def begin_loading(source: "Taxonomy | TableLike", **options: Unpack[LoadOptions]) -> Loading:
    """Start reading on other threads. Until `finish`, this one is free for slow imports."""
    if unknown := options.keys() - LoadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if not isinstance(source, str | PathLike | pa.Table):
        if not hasattr(source, "up_edge"):
            raise InputError(f"A {type(source).__name__} is not a taxonomy. Pass a path or an Arrow table.")
        if options:
            raise InputError(f"The taxonomy is already loaded. Pass {', '.join(options)} to load() instead.")
        return Loading(source.device, lambda: source)

    keep_case, device_name = options.get("keep_case", False), str(options.get("device", "auto"))
    rows = in_background(lambda: read_edge_rows(source, options.get("columns"), keep_case))
    surely_arrow = device_name == "cpu" or not find_spec("cudf")
    interned = in_background(lambda: _intern(rows.result(), None)) if surely_arrow else None
    with stage("Starting"):
        from gpu_transit.compute.device import choose_device
        from gpu_transit.taxonomy.build import build_taxonomy

        device = choose_device(device_name, options.get("memory"))
    pending: list[Any] = [rows, interned]

    def finish() -> "Taxonomy":
        reading, interning = pending.pop(0), pending.pop()  # so that the text is freed once the graph is built
        table = reading.result()
        log.info(f"Device: {device}.")
        return build_taxonomy(table, interning.result() if interning else _intern(table, device), device, keep_case)

    return Loading(device, finish)


def load_on(source: TableLike, device: "Device", keep_case: bool = False) -> "Taxonomy":
    """Read a taxonomy onto a device that is already chosen."""
    from gpu_transit.taxonomy.build import build_taxonomy

    rows = read_edge_rows(source, None, keep_case)
    return build_taxonomy(rows, _intern(rows, device), device, keep_case)


def _intern(rows: EdgeRows, device: "Device | None") -> Interned:
    with stage("Numbering terms"):
        if device is None or device.tables == "Arrow":
            return intern_with_arrow(rows.terms)
        with device.in_use():
            return intern_with_cudf(rows.terms)
