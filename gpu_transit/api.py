"""The functions behind the commands.

Each starts reading its taxonomy before it imports the modules that need torch, so that the two overlap.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_destination, table_format, write_table
from gpu_transit.lexicon import stop
from gpu_transit.options import Method, Strategy, check_range, choose
from gpu_transit.taxonomy.load import Loading, LoadOptions, begin_loading, load_on
from gpu_transit.taxonomy.queries import read_queries

if TYPE_CHECKING:
    from gpu_transit.models.model import Model
    from gpu_transit.taxonomy.graph import Taxonomy


@dataclass(frozen=True)
class Completion:
    edges: pa.Table
    """`hyponym, hypernym, score, via`, best first."""
    candidates: int
    triples: int
    accepted: int
    """The candidates that the method accepts, whatever `top` is."""


def complete(
    taxonomy: "Taxonomy | TableLike",
    out: PathLike | None = None,
    *,
    method: str | None = None,
    model: "Model | PathLike | None" = None,
    train_on: TableLike | None = None,
    strategy: str = "weighted",
    top: int | None = None,
    min_intermediates: int = 3,
    stop_concepts: stop.StopConcepts = True,
    seed: int = 0,
    **options: Unpack[LoadOptions],
) -> Completion:
    """Find the edges that a taxonomy is missing: those accepted or, with `top`, that many of the best.

    Without `model`, one is trained on `train_on` or on the taxonomy itself. `stop_concepts` is True for the
    general list, False for none, or a file or a collection of terms to use in its place.
    """
    check_range("--top", top, 1)
    check_range("--min-intermediates", min_intermediates, 1)
    _check_output(out, taxonomy, model, train_on, stop_concepts)
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity import paper
    from gpu_transit.transitivity.candidates import Candidates
    from gpu_transit.transitivity.completion import rank_candidates
    from gpu_transit.transitivity.features import Features

    how, given = choose(Strategy, strategy), _open_model(loading, method, model, train_on, seed)
    vague = stop.stop_concepts(stop_concepts, paper.PAPER_STOP_CONCEPTS)
    graph = loading.finish()
    with graph.device.in_use():
        trained = given or paper.train_paper(_teacher(graph, train_on), seed, [how])
        candidates = Candidates(graph, min_intermediates, graph.ids(vague))
        scorer = paper.PaperScorer(trained, Features(graph, candidates.lower_edges), how)
        ranked, tally = rank_candidates(candidates, scorer, 1e-6, top)
        edges = _written(ranked.to_table(graph), out)
    log.info(
        f"{tally.candidates:,} candidates from {tally.triples:,} triples; {tally.accepted:,} accepted"
        + (f"; {len(edges):,} edges written." if out is not None else ".")
    )
    if not tally.candidates and min_intermediates > 1:
        log.warning(f"No missing pair has {min_intermediates} intermediates. Try a lower --min-intermediates.")
    return Completion(edges, tally.candidates, tally.triples, tally.accepted)


def train(
    taxonomy: "Taxonomy | TableLike",
    out: PathLike | None = None,
    *,
    method: str | None = None,
    seed: int = 0,
    **options: Unpack[LoadOptions],
) -> "Model":
    """Train a model on the triples that WordNet can label. It serves any taxonomy, on any device."""
    if out is not None:
        check_destination(out, [taxonomy])
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity.paper import train_paper

    _open_model(loading, method, None, None, seed)
    graph = loading.finish()
    with graph.device.in_use():
        model = train_paper(graph, seed)
    if out is not None:
        model.save(out)
        log.info(f"Model written to {out}.")
    return model


def features(
    taxonomy: "Taxonomy | TableLike", triples: TableLike, out: PathLike | None = None, **options: Unpack[LoadOptions]
) -> pa.Table:
    """The columns `a, b, c` and the 20 features of each triple. They are null where a → b → c is no chain."""
    _check_output(out, taxonomy, triples)
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity.answers import describe_triples

    queries = read_queries(triples)
    if len(queries.terms) != 3:
        raise InputError(f"{queries.sheet.name} holds pairs, and features belong to triples. Give columns a, b, c.")
    graph = loading.finish()
    with graph.device.in_use():
        columns = describe_triples(graph, *map(graph.ids, queries.terms))
    return _written(pa.table({**dict(zip("abc", queries.terms, strict=True)), **columns}), out)


def score(
    taxonomy: "Taxonomy | TableLike",
    rows: TableLike,
    out: PathLike | None = None,
    *,
    method: str | None = None,
    model: "Model | PathLike | None" = None,
    train_on: TableLike | None = None,
    strategy: str = "weighted",
    seed: int = 0,
    **options: Unpack[LoadOptions],
) -> pa.Table:
    """The given pairs (`hyponym, hypernym`) or triples (`a, b, c`), in order, with a `score` for every row."""
    _check_output(out, taxonomy, rows, model, train_on)
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity import answers, paper

    how, given, queries = (
        choose(Strategy, strategy),
        _open_model(loading, method, model, train_on, seed),
        read_queries(rows),
    )
    graph = loading.finish()
    with graph.device.in_use():
        trained = given or paper.train_paper(_teacher(graph, train_on), seed, [how])
        scores = answers.score_rows(graph, trained, how, [graph.ids(column) for column in queries.terms])
    others = [index for index, name in enumerate(queries.table.column_names) if name.lower() != "score"]
    return _written(queries.table.select(others).append_column("score", pa.array(scores.cpu().numpy())), out)


def _open_model(
    loading: Loading, method: str | None, model: "Model | PathLike | None", train_on: object, seed: int
) -> "Model | None":
    from gpu_transit.models.model import Model, load_model
    from gpu_transit.models.training import regressor

    check_range("--seed", seed, 0)
    choose(Method, method or "paper")
    if model is not None and train_on is not None:
        raise InputError("--model is already trained, so --train-on has nothing to do. Pass one of them.")
    if model is None:
        regressor(loading.device.training, seed)  # imports the library while the taxonomy is still being read
    return model if model is None or isinstance(model, Model) else load_model(model)


def _teacher(graph: "Taxonomy", train_on: TableLike | None) -> "Taxonomy":
    return graph if train_on is None else load_on(train_on, graph.device, graph.keep_case)


def _check_output(out: PathLike | None, *inputs: object) -> None:
    if out is not None:
        check_destination(out, inputs)
        table_format(out)


def _written(table: pa.Table, out: PathLike | None) -> pa.Table:
    if out is not None:
        write_table(table, out)
    return table
