"""Measure a graph for `check`."""

from typing import Any

import torch

from gpu_transit.compute.rows import take, where
from gpu_transit.pairs.candidates import CHAIN_BYTES, Candidates
from gpu_transit.scoring.default.hyponyms import table_bytes
from gpu_transit.scoring.default.words import readability
from gpu_transit.tasks.check.graph_report import Report
from gpu_transit.tasks.check.problems import problems_of
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.cycles import components
from gpu_transit.taxonomy.direction import Agreement
from gpu_transit.taxonomy.finding import captions, count_namesakes
from gpu_transit.taxonomy.graph import Taxonomy

_HUBS_SHOWN = 5
_PAIRS_SHOWN = 3
_CYCLE_TERMS_SHOWN = 5
_LIBRARY_BYTES = 700 * 10**6
_SCORED_TRIPLE_BYTES = 256


def report_on(candidates: Candidates) -> Report:
    graph = candidates.graph
    agreement = Agreement.of(graph.lemma, graph.hyponym, graph.hypernym)
    counts = candidates.count()
    report = Report(
        name=graph.name,
        terms=len(graph.terms),
        edges=len(graph.count),
        chains=graph.chains(),
        rows=graph.origin.rows,
        left_out=graph.origin.left_out,
        kind={"curated": graph.is_curated, "cleaned": is_cleaned(graph), "why": graph.origin.why_kind},
        namesakes=count_namesakes(graph),
        direction={
            "decided_by": graph.origin.direction,
            "wordnet_agrees": agreement.forward,
            "wordnet_reverses": agreement.backward,
        },
        cycles=_cycles(graph) | _two_way_pairs(graph),
        hubs=_hubs(graph),
        wordnet={
            "terms": round(float((graph.lemma >= 0).double().mean()), 4),
            "hypernyms": round(int(graph.down.lengths(where(graph.lemma >= 0)).sum()) / len(graph.count), 4),
        },
        readability=round(readability(graph), 4),
        candidates={
            "pairs": counts.pairs,
            "triples": counts.triples,
            "min_intermediates": candidates.minimum,
            "only_credible_edges": candidates.reach.only_credible,
            "estimated": counts.are_estimates,
        },
        memory=_memory(candidates, counts.triples),
        problems=[],
    )
    report.problems.extend(problems_of(report))
    return report


def _hubs(graph: Taxonomy) -> dict[str, int]:
    concepts = where(graph.down.lengths() > 0)
    sizes, order = graph.down.lengths(concepts).sort(descending=True, stable=True)
    names = captions(graph, take(concepts, order[:_HUBS_SHOWN]))
    return dict(zip(names, sizes[:_HUBS_SHOWN].tolist(), strict=True))


def _cycles(graph: Taxonomy) -> dict[str, Any]:
    labels = components(graph.hyponym, graph.hypernym, len(graph.terms))
    on_cycles = labels[labels >= 0]
    members = where(labels == torch.bincount(on_cycles, minlength=1).argmax())
    edges = graph.up.lengths(members) + graph.down.lengths(members)
    best_known = take(members, edges.argsort(descending=True, stable=True)[:_CYCLE_TERMS_SHOWN])
    return {"terms": len(on_cycles), "largest": len(members), "largest_terms": captions(graph, best_known)}


def _two_way_pairs(graph: Taxonomy) -> dict[str, Any]:
    is_inner = (graph.up.lengths() > 0) & (graph.down.lengths() > 0)
    edges = where(take(is_inner, graph.hyponym) & take(is_inner, graph.hypernym))
    low, high = take(graph.hyponym, edges), take(graph.hypernym, edges)
    back = graph.edge(high, low)
    both = where((back >= 0) & (low < high))
    weaker = take(graph.count, take(edges, both)).minimum(take(graph.count, take(back, both)))
    shown = take(both, weaker.sort(descending=True, stable=True).indices[:_PAIRS_SHOWN])
    examples = zip(*(captions(graph, take(end, shown)) for end in (low, high)), strict=True)
    return {"two_way_pairs": len(both), "examples": list(map(list, examples))}


def _memory(candidates: Candidates, triples: int) -> dict[str, int]:
    device = candidates.graph.device
    least = device.needed(*table_bytes(candidates.graph, len(candidates.hyponyms)))
    blocks = min(device.block_bytes, candidates.work * CHAIN_BYTES // 4 + triples * _SCORED_TRIPLE_BYTES)
    return {"least": least, "peak": least + blocks + _LIBRARY_BYTES, "budget": device.memory}
