"""Group-by on Arrow tables, with Arrow or with cuDF. It needs no torch."""

from importlib.util import find_spec

import pyarrow as pa


def table_library(device: str) -> str:
    """What does the table work on a device, for jobs that would not otherwise import torch."""
    if device == "cpu" or (device == "auto" and not find_spec("cudf")):
        return "Arrow"
    from gpu_transit.compute.device import choose_device

    return choose_device(device).tables


def group(table: pa.Table, keys: list[str], how: str, library: str) -> pa.Table:
    """A row for each distinct key, with the "sum" or "max" of every other column under its own name."""
    values = [name for name in table.column_names if name not in keys]
    if library == "cuDF" and len(table):
        import cudf

        grouped = cudf.DataFrame.from_arrow(table).groupby(keys, as_index=False).agg(how).to_arrow(preserve_index=False)
    else:
        grouped = table.group_by(keys).aggregate([(name, how) for name in values])
        grouped = grouped.rename_columns({f"{name}_{how}": name for name in values})
    return grouped.select(table.column_names).cast(table.schema)
