"""`features`: the paper's features for the triples in a file, which may hold any terms at all."""

from typing import Unpack

import numpy as np
import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, written
from gpu_transit.options import LoadOptions
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading
from gpu_transit.taxonomy.queries import describe_triples, read_queries


def features(
    taxonomy: TaxonomyLike, triples: TableLike, out: PathLike | None = None, **options: Unpack[LoadOptions]
) -> pa.Table:
    """The columns `a, b, c` and the 20 features of each triple. They are null where a → b → c is no chain."""
    check_paths([taxonomy, triples], out=out)
    check_ending(out)
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.pairs.triples import find_chains
    from gpu_transit.scoring.paper.triple_features import FEATURES, Features, direct_frequency
    from gpu_transit.taxonomy.finding import find_rows

    queries = read_queries(triples)
    if len(queries.terms) != 3:
        raise InputError(f"{queries.sheet.name} holds pairs, and features belong to triples. Give columns a, b, c.")
    graph = loading.finish()
    with graph.device.in_use():
        a, b, c = find_rows(graph, queries)
        rows, lower, upper = find_chains(graph, a, b, c)
        values = [*Features(graph).table(lower, upper).T, direct_frequency(graph, a[rows], c[rows])]
    log.info(describe_triples(len(a), len(a) - len(rows), "their features are left empty"))

    columns = dict(zip("abc", queries.terms, strict=True))
    chains = rows.cpu().numpy()
    for name, of_chains in zip((*FEATURES, "freq_ac"), values, strict=True):
        column = np.full(len(a), np.nan, np.float32)
        column[chains] = of_chains.cpu().numpy()
        columns[name] = pa.array(column, mask=np.isnan(column))
    return written(pa.table(columns), out)
