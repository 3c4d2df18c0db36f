"""Features and votes for the triples in a user's file, which may hold any terms at all."""

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.events import counted, log
from gpu_transit.models.model import Model
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.features import FEATURES, Features, direct_frequency
from gpu_transit.transitivity.paper import as_score


def describe_triples(graph: Taxonomy, a: Tensor, b: Tensor, c: Tensor) -> dict[str, pa.Array]:
    """The 19 features and `freq_ac`, by name."""
    rows, lower, upper = _chains(graph, a, b, c)
    log.info(describe_chains(len(a), len(a) - len(rows), "their features are left empty"))
    freq_ac = direct_frequency(graph, take(a, rows), take(c, rows))
    table = np.full((len(FEATURES) + 1, len(a)), np.nan, np.float32)
    table[:-1, rows.cpu().numpy()] = Features(graph).table(lower, upper).T.cpu().numpy()
    table[-1, rows.cpu().numpy()] = freq_ac.cpu().numpy()
    return {
        name: pa.array(column, mask=np.isnan(column))
        for name, column in zip((*FEATURES, "freq_ac"), table, strict=True)
    }


def vote_on_triples(graph: Taxonomy, model: Model, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, int]:
    """Each triple's vote, and how many are no chain. Those get -1."""
    rows, lower, upper = _chains(graph, a, b, c)
    upper, order = torch.sort(upper)
    forest, scores = model.forest("triples", FEATURES), torch.full_like(a, -1, dtype=torch.float64)
    for part, table in Features(graph).blocks(take(lower, order), upper):
        scores[take(rows, order[part])] = as_score(forest.votes(graph.device, table), forest.scale)
    return scores, len(a) - len(rows)


def describe_chains(triples: int, others: int, fate: str) -> str:
    rest = f"; {others:,} are not chains a → b → c of the taxonomy, and {fate}"
    return f"{counted(triples, 'triple')}{rest * bool(others)}."


def _chains(graph: Taxonomy, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The rows where a → b and b → c are edges, and those edges."""
    lower, upper = graph.edge(a, b), graph.edge(b, c)
    rows = where((lower >= 0) & (upper >= 0))
    return rows, take(lower, rows), take(upper, rows)
