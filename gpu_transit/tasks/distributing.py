"""The scoring of a graph as `Work`: what names it, and how it reaches another process."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import torch

from gpu_transit.batch.digest import digest
from gpu_transit.batch.job import Work
from gpu_transit.batch.pools import Worker
from gpu_transit.batch.scratch import FOR_WORKERS, Scratch
from gpu_transit.compute.choosing import worker_device
from gpu_transit.compute.interning import string_bytes
from gpu_transit.models.model import load_model
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.taxonomy.graph import graph_digest
from gpu_transit.taxonomy.load import load_on
from gpu_transit.taxonomy.prepared import write_prepared

if TYPE_CHECKING:
    from gpu_transit.batch.cluster import LocalRank, Opener

_GRAPH_FILE = "graph" + FOR_WORKERS
_MODEL_FILE = "model" + FOR_WORKERS


def scoring_work(
    stage: str,
    size: int | None,
    scorer: Scorer,
    here: Callable[[], Worker],
    make_worker: "partial[Worker]",
    options: Mapping[str, Any],
) -> Work:
    """Every other process calls `make_worker` once, with its own scorer. Only plain values may be bound to it."""
    graph = scorer.graph
    model = scorer.model
    passed_on = {name: options.get(name) for name in ("strategy", "judge")}

    @cache
    def key() -> str:
        wordnet_entries = (None if part is None else part.cpu().numpy() for part in (graph.lemma, graph.hidden))
        forests = (forest.to_bytes() for forest in model.forests.values())
        of_graph = graph_digest(graph), graph.keep_case, graph.describe_kind(), graph.device.torch.type
        of_model = model.method, model.parameters, scorer.settings.strategy, passed_on["judge"]
        details = (
            part for column in (graph.concepts or {}).values() for part in string_bytes(column.cast(pa.string()))
        )
        return digest(
            of_graph, *wordnet_entries, *details, of_model, *forests, make_worker.func.__name__, make_worker.args
        )

    def elsewhere(scratch: Scratch) -> "Opener":
        scratch.put(_GRAPH_FILE, lambda path: write_prepared(graph, path, scorer.tables(graph), with_source=False))
        scratch.put(_MODEL_FILE, model.save)
        torch.cuda.empty_cache()  # a worker is about to use the same GPU
        device = str(options.get("device") or "auto").lower()
        if device == "auto" and not options.get("scheduler"):  # the graph may have fallen back to the CPU
            device = graph.device.torch.type
        return partial(_open, scratch, make_worker, device, options.get("memory"), passed_on)

    return Work(stage, size, key, here, elsewhere, memory_advice="lower --memory")


def _open(
    scratch: Scratch,
    make_worker: Callable[[Scorer], Worker],
    device_name: str,
    memory: str | int | None,
    options: dict[str, Any],
    rank: "LocalRank",
) -> Worker:
    device = worker_device(device_name, memory, rank.number, rank.of)
    graph = scratch.fetch(_GRAPH_FILE, lambda path: load_on(path, device))
    model = replace(scratch.fetch(_MODEL_FILE, load_model), name="the model")
    with graph.device.in_use():
        recipe = Recipe({"model": model, "strategy": options["strategy"], "judge": options["judge"]})
        worker = make_worker(recipe.scorer(recipe.make_room(graph)))

    def run(argument: object) -> object:
        with graph.device.in_use():
            return worker(argument)

    return run
