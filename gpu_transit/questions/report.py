"""What `check` finds out about a graph."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gpu_transit.compute.rows import slots, take, where
from gpu_transit.confidence.hyponyms import table_bytes
from gpu_transit.events import counted
from gpu_transit.memory import format_size
from gpu_transit.methods import LITTLE_COVERAGE, wordnet_coverage
from gpu_transit.taxonomy.direction import Agreement
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.candidates import CHAIN_BYTES, Candidates

_SHOWN = 5
_LIBRARY_BYTES = 700 * 10**6
_MANY = 0.1  # of the rows or edges


@dataclass(frozen=True)
class Report:
    name: str
    terms: int
    edges: int
    chains: int
    rows: int
    left_out: dict[str, int]
    direction: dict[str, Any]
    """`decided_by`, and how many sampled edges `wordnet_agrees` with and `wordnet_reverses`."""
    cycles: dict[str, Any]
    """`two_way_pairs` with `examples`, and the `terms` that lie on any cycle."""
    hubs: dict[str, int]
    """The terms with the most hyponyms, and how many."""
    wordnet: dict[str, float]
    """The share of the `terms` that it has, and of the edges whose hypernym it has (`hypernyms`)."""
    candidates: dict[str, int]
    """`pairs` and `triples` at `min_intermediates`; `estimated` if they come from a sample."""
    memory: dict[str, int]
    """Bytes: the `least` that a completion's budget can be, its likely `peak`, and the present `budget`."""
    problems: list[str]

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, indent=1)

    def __str__(self) -> str:
        direction, cycles, found = self.direction, self.cycles, self.candidates
        examples = ", ".join(" ⇄ ".join(pair) for pair in cycles["examples"])
        lines = {
            "Size": f"{counted(self.terms, 'term')}, {counted(self.edges, 'edge')} and "
            f"{counted(self.chains, 'chain')}, from {counted(self.rows, 'row')}",
            "Direction": f"from {direction['decided_by']}; of a sample of edges, WordNet confirms "
            f"{direction['wordnet_agrees']:,} and reverses {direction['wordnet_reverses']:,}",
            "Left out": ", ".join(counted(number, reason) for reason, number in self.left_out.items()) or "nothing",
            "Cycles": f"{counted(cycles['terms'], 'term')} on a cycle; "
            f"{counted(cycles['two_way_pairs'], 'pair')} linked both ways{f', such as {examples}' * bool(examples)}",
            "Hubs": ", ".join(f"{term} ({size:,})" for term, size in self.hubs.items()),
            "WordNet": f"has {self.wordnet['terms']:.0%} of the terms, "
            f"and the hypernym of {self.wordnet['hypernyms']:.0%} of the edges",
            "Completion": f"{'about ' * found['estimated']}{counted(found['pairs'], 'candidate')} from "
            f"{counted(found['triples'], 'triple')}, at --min-intermediates {found['min_intermediates']}",
            "Memory": f"about {format_size(self.memory['peak'])}; "
            f"the least --memory is {format_size(self.memory['least'])}",
        }
        verdict = [f"- {problem}" for problem in self.problems] or ["Nothing looks wrong."]
        return "\n".join([*(f"{label:<12}{text}" for label, text in lines.items()), "", *verdict])


def report_on(candidates: Candidates) -> Report:
    graph, origin = candidates.graph, candidates.graph.origin
    agreement, sizes = Agreement.of(graph.lemma, graph.hyponym, graph.hypernym), graph.down.lengths()
    hubs = take(where(sizes > 0), sizes[sizes > 0].sort(descending=True, stable=True).indices[:_SHOWN])
    pairs, triples, estimated = candidates.count()
    report = Report(
        graph.name,
        len(graph.terms),
        len(graph.count),
        graph.chains(),
        origin.rows,
        origin.left_out,
        {"decided_by": origin.direction, "wordnet_agrees": agreement.forward, "wordnet_reverses": agreement.backward},
        _cycles(graph),
        dict(zip(graph.names(hubs).to_pylist(), take(sizes, hubs).tolist(), strict=True)),
        {"terms": round(float((graph.lemma >= 0).double().mean()), 4), "hypernyms": round(wordnet_coverage(graph), 4)},
        {"pairs": pairs, "triples": triples, "min_intermediates": candidates.minimum, "estimated": estimated},
        _memory(candidates, triples),
        [],
    )
    report.problems.extend(_problems(report, agreement))
    return report


def _cycles(graph: Taxonomy) -> dict[str, Any]:
    inner = (graph.up.lengths() > 0) & (graph.down.lengths() > 0)
    edges, slot, size = where(take(inner, graph.hyponym) & take(inner, graph.hypernym)), slots(inner), int(inner.sum())
    low, high = take(graph.hyponym, edges), take(graph.hypernym, edges)
    ends = tuple(take(slot, end).cpu().numpy() for end in (low, high))
    _, component = connected_components(csr_array((np.ones(len(edges), bool), ends), (size, size)), connection="strong")
    members = np.bincount(component)

    back = graph.edge(high, low)
    both = where((back >= 0) & (low < high))
    weaker = take(graph.count, take(edges, both)).minimum(take(graph.count, take(back, both)))
    shown = take(both, weaker.sort(descending=True, stable=True).indices[:3])
    examples = zip(*(graph.names(take(end, shown)).to_pylist() for end in (low, high)), strict=True)
    return {"terms": int(members[members > 1].sum()), "two_way_pairs": len(both), "examples": list(map(list, examples))}


def _memory(candidates: Candidates, triples: int) -> dict[str, int]:
    graph, device = candidates.graph, candidates.graph.device
    least = device.needed(*table_bytes(graph, len(candidates.hyponyms)))
    blocks = min(device.block_bytes, candidates.work * CHAIN_BYTES // 4 + triples * 256)
    return {"least": least, "peak": least + blocks + _LIBRARY_BYTES, "budget": device.memory}


def _problems(report: Report, agreement: Agreement) -> list[str]:
    dropped = sum(number for reason, number in report.left_out.items() if "inferred" not in reason)
    hub, size = next(iter(report.hubs.items()))
    checks = {
        "WordNet has most edges the other way round, so the graph is probably read backwards. "
        "Swap hyponym and hypernym in --columns.": agreement.is_reversed,
        "WordNet reverses many of the edges. The file may mix two directions, or hold other relations.": (
            not agreement.is_decisive and min(agreement) >= 10
        ),
        "WordNet does not cover this graph, so a completion needs --labels. Draw a sheet to label with `sample`.": (
            report.wordnet["hypernyms"] < LITTLE_COVERAGE
        ),
        f"{dropped / report.rows:.0%} of the rows are left out. Check which columns hold the terms.": (
            dropped > _MANY * report.rows
        ),
        "Many edges also run the other way, as they do in a list of related terms.": (
            2 * report.cycles["two_way_pairs"] > _MANY * report.edges
        ),
        f"{hub!r} is the hypernym of {size / report.edges:.0%} of the edges. Scores under so large a hub are the "
        "least sure, so label a sample.": size > max(_MANY * report.edges, 1000),
        "No missing pair has enough intermediates, so a completion adds nothing.": not report.candidates["pairs"],
        f"A completion needs --memory {format_size(report.memory['least'])}, which is more than the budget.": (
            report.memory["least"] > report.memory["budget"]
        ),
    }
    return [problem for problem, found in checks.items() if found]
