"""`score` and `features`: answers for the rows of a file."""

from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from gpu_transit.api.begin import begin
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_table_destination, written
from gpu_transit.options import LoadOptions, Method, Options
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading
from gpu_transit.taxonomy.queries import read_queries

if TYPE_CHECKING:
    pass


def features(
    taxonomy: TaxonomyLike, triples: TableLike, out: PathLike | None = None, **options: Unpack[LoadOptions]
) -> pa.Table:
    """The columns `a, b, c` and the 20 features of each triple. They are null where a → b → c is no chain."""
    check_table_destination(out, [taxonomy, triples])
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity.answers import describe_triples

    queries = read_queries(triples)
    if len(queries.terms) != 3:
        raise InputError(f"{queries.sheet.name} holds pairs, and features belong to triples. Give columns a, b, c.")
    graph = loading.finish()
    with graph.device.in_use():
        columns = describe_triples(graph, *map(graph.ids, queries.terms))
    return written(pa.table({**dict(zip("abc", queries.terms, strict=True)), **columns}), out)


def score(taxonomy: TaxonomyLike, rows: TableLike, out: PathLike | None = None, **options: Unpack[Options]) -> pa.Table:
    """The given pairs (`hyponym, hypernym`) or triples (`a, b, c`), in order, with a `score` for every row."""
    check_table_destination(out, [taxonomy, rows, *options.values()])
    loading, recipe = begin(taxonomy, options)
    from gpu_transit.transitivity.answers import vote_on_triples
    from gpu_transit.transitivity.completion import map_pairs
    from gpu_transit.transitivity.features import Features

    queries, graph = read_queries(rows), loading.finish()
    with graph.device.in_use():
        model, terms = recipe.train(graph), [graph.ids(column) for column in queries.terms]
        if len(terms) == 3 and recipe.method is Method.PAPER:
            scores = vote_on_triples(graph, model, *terms)
        else:
            a, c = terms[0], terms[-1]
            scorer = recipe.scorer(model, Features(graph), a[a >= 0].unique())
            scores = map_pairs(graph, a, c, lambda triples: scorer(triples).pairs, unknown=0)
            log.info(f"Scored {len(a):,} pairs; {int(((a < 0) | (c < 0)).sum()):,} have an unknown term and score 0.")
    others = [index for index, name in enumerate(queries.table.column_names) if name.lower() != "score"]
    return written(queries.table.select(others).append_column("score", pa.array(scores.cpu().numpy())), out)
