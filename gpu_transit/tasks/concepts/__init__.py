"""`concepts`: what some terms are together."""

import os
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, written
from gpu_transit.options import Options, check_options, check_range, inputs_among
from gpu_transit.tasks.concepts.group_lists import Group, as_group, read_groups
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike

MOST_CONCEPTS = 1000


def concepts(
    taxonomy: TaxonomyLike,
    terms: str | Iterable[str] = (),
    out: PathLike | None = None,
    *,
    groups: PathLike | Iterable[str | Iterable[str]] | None = None,
    k: int = 5,
    **options: Any,
) -> pa.Table:
    """`concept, score`: up to `k` typical classes of all the `terms` together, best first.

    `groups`, a file or a list, asks about many at once. The table then starts with a column `group`.
    """
    check_options(Options, options)
    check_range("-k", k, 1, MOST_CONCEPTS)
    file = groups if isinstance(groups, str | os.PathLike) else None
    check_paths([taxonomy, file, *inputs_among(options)], out=out)
    check_ending(out)
    asked = _asked(as_group(terms), groups)
    graph, recipe, stop, _ = start(taxonomy, options, needs_probabilities="concepts")
    from gpu_transit.tasks.concepts.conceptualising import conceptualise

    with graph.device.in_use():
        table = conceptualise(graph, recipe, stop, asked, k)
    return written(table.drop_columns("group") if groups is None else table, out)


def _asked(typed: Group, groups: PathLike | Iterable[str | Iterable[str]] | None) -> list[Group]:
    if groups is not None and typed.cells:
        raise InputError("Give either terms or --groups, not both.")
    if groups is None:
        asked = [typed]
    elif isinstance(groups, str | os.PathLike):
        asked = read_groups(groups)
    else:
        asked = list(map(as_group, groups))
    if not any(group.cells for group in asked):
        raise InputError("There is nothing to ask about. Give terms after the taxonomy, or a group a line in --groups.")
    return list(dict.fromkeys(group for group in asked if group.cells))
