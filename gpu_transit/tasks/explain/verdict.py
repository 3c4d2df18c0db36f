"""Put one pair through a completion's plan, and gather the evidence."""

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.primitives import intersections
from gpu_transit.compute.rows import take
from gpu_transit.pairs.routes import shortest_routes
from gpu_transit.pairs.triples import Triples, triples_between
from gpu_transit.scoring.plan import Plan
from gpu_transit.tasks.explain.explanation import Explanation
from gpu_transit.taxonomy.finding import captions
from gpu_transit.taxonomy.formats.format import ID_COLUMNS
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

_SIBLINGS_NAMED = 3


def explain_pair(plan: Plan, hyponym: int, hypernym: int) -> Explanation:
    scorer = plan.scorer
    graph = scorer.graph
    a, c = torch.tensor([[hyponym], [hypernym]], device=graph.device.torch)
    low, high = captions(graph, torch.cat([a, c]))
    triples = triples_between(graph, a, c)
    scores = scorer.for_hyponyms(a)(triples)
    score = float(scores.pairs)

    scored = f"scores {score:.3g}, and the threshold is {plan.threshold:.3g}"
    obstacle = _obstacle(plan, triples, low, high)
    is_added = not obstacle and score >= plan.threshold
    if obstacle:
        verdict = f"{low} → {high} is not added: {obstacle}. It {scored}."
    elif is_added and bool(scorer.settled.confirms(a, c)):
        verdict = f"{low} → {high} is added: your labels confirm it."
    else:
        verdict = f"{low} → {high} is {'added' if is_added else 'not added'}: it {scored}."
    if is_added and bool(scorer.is_broad(a, c)):
        verdict += " It is marked as broad."

    by_name = take(graph.hyponym, triples.upper).argsort()
    strongest_first = take(by_name, take(scores.triples, by_name).argsort(descending=True, stable=True))
    return Explanation(
        hyponym=low,
        hypernym=high,
        added=is_added,
        verdict=verdict,
        score=score,
        threshold=plan.threshold,
        intermediates=_intermediates(graph, triples, scorer.votes(triples)).take(strongest_first.cpu().numpy()),
        reasons=scorer.reasons(triples) if hyponym != hypernym else [],
        path=captions(graph, _shortest_path(graph, a, c)),
        **dict(
            zip(ID_COLUMNS, graph.detail("id", torch.cat([a, c])).to_pylist(), strict=True) if graph.concepts else ()
        ),
    )


def _obstacle(plan: Plan, triples: Triples, low: str, high: str) -> str | None:
    """What keeps the pair out whatever it scores."""
    candidates = plan.candidates
    graph = candidates.graph
    a, c = triples.a, triples.c
    chains = len(triples.lower)
    if low == high:
        return "a term is not its own hypernym"
    if (edge := int(graph.edge(a, c))) >= 0:
        count = "" if graph.is_curated else f", with a count of {float(graph.count[edge]):,.10g}"
        return f"the taxonomy has it already{count}"
    if not chains:
        no_chain = f"no hypernym of {low} is a hyponym of {high}"
        return f"{no_chain}, though the taxonomy has the reverse edge" if int(graph.edge(c, a)) >= 0 else no_chain
    for name, term in ((high, c), (low, a)):
        if not bool(take(candidates.allowed, term)):
            return f"{name} is a stop concept"
    if chains < candidates.minimum:
        return f"it has {counted(chains, 'intermediate')}, and --min-intermediates is {candidates.minimum}"
    if not bool(candidates.includes(a, c)):
        return f"at this size {candidates.reach}, and it has too few. --min-intermediates follows all edges"
    if not plan.keeps_broad and bool(plan.scorer.is_broad(a, c)):
        return "it is broad"
    if bool(plan.scorer.settled.rejects(a, c)):
        return "your labels reject it"
    if not bool(plan.scorer.admit(triples, torch.ones_like(a, dtype=torch.bool))):
        return (
            f"it runs against the taxonomy's direction. {high} → {low} has as much support, "
            "or every chain takes an edge that the rest of the graph contradicts"
        )
    return None


def _intermediates(graph: Taxonomy, triples: Triples, votes: Tensor | None) -> pa.Table:
    b = take(graph.hyponym, triples.upper)
    c = take(graph.hypernym, triples.upper)
    siblings = intersections(graph.device, graph.down, b, graph.down, c)
    sizes = siblings.lengths()
    counts = (take(graph.count, graph.edge(siblings.columns, take(end, siblings.owners()))) for end in (b, c))
    support = torch.minimum(*counts).cpu()
    examples = []
    for terms, attested in zip(
        siblings.columns.cpu().split(sizes.tolist()), support.split(sizes.tolist()), strict=True
    ):
        best = terms[attested.argsort(descending=True, stable=True)[:_SIBLINGS_NAMED]]
        examples.append(graph.names(best).to_pylist())
    return pa.table(
        {
            "intermediate": pa.array(captions(graph, b), pa.string()),
            "count_ab": take(graph.count, triples.lower).cpu().numpy(),
            "count_bc": take(graph.count, triples.upper).cpu().numpy(),
            "vote": pa.nulls(len(b), pa.float64()) if votes is None else votes.cpu().numpy(),
            "siblings": sizes.cpu().numpy(),
            "examples": pa.array(examples[: len(b)], pa.list_(pa.string())),
        }
    )


def _shortest_path(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    """Its terms, or none."""
    edges = shortest_routes(graph, a, c).edge.flip(0)
    if not len(edges):
        return a[a == c]
    return torch.cat([a, take(graph.hypernym, edges)])
