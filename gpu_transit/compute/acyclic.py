"""Grow a graph an edge at a time, without a cycle. Each step depends on the last, so it runs on the host."""

import numpy as np
from numpy import ndarray

from gpu_transit.compute.compiled import kernel
from gpu_transit.compute.primitives import LEAST_COMPILED


def closes_cycle(low: ndarray, high: ndarray, nodes: int) -> ndarray:
    """[edges] Whether each edge `low → high` closes a cycle with those before it that do not."""
    surplus = np.bincount(high, minlength=nodes) - np.bincount(low, minlength=nodes)
    order = surplus.argsort(kind="stable")  # any would do, but most edges agree with this one
    insert = _insert_all if len(low) >= LEAST_COMPILED else _insert_all.py_func  # type: ignore[attr-defined]
    return insert(low, high, order)


@kernel
def _insert_all(low: ndarray, high: ndarray, order: ndarray) -> ndarray:
    """It keeps `order` topological (Marchetti-Spaccamela, Nanni and Rohnert 1996).

    So only an edge that runs against it needs a search, and only among the nodes between its ends.
    """
    place = np.argsort(order)
    latest = np.full(len(order), -1)  # each node's kept edges, as a linked list
    earlier = np.full(len(low), -1)
    seen_for = np.full(len(order), -1)
    queue = np.empty(len(order), np.int64)
    is_closing = np.zeros(len(low), np.bool_)
    for edge in range(len(low)):
        start, stop = place[high[edge]], place[low[edge]]
        if start < stop:
            queue[0] = high[edge]
            seen_for[high[edge]] = edge
            done, found = 0, 1
            while done < found and seen_for[low[edge]] != edge:
                onward = latest[queue[done]]
                done += 1
                while onward >= 0:
                    node = high[onward]
                    if seen_for[node] != edge and place[node] <= stop:
                        seen_for[node] = edge
                        queue[found] = node
                        found += 1
                    onward = earlier[onward]
            if seen_for[low[edge]] == edge:
                is_closing[edge] = True
                continue
            between = order[start : stop + 1]
            is_above = seen_for[between] == edge
            between[:] = np.concatenate((between[~is_above], between[is_above]))
            place[between] = np.arange(start, stop + 1)
        earlier[edge] = latest[low[edge]]
        latest[low[edge]] = edge
    return is_closing
