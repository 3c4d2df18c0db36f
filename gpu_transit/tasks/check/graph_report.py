"""What `check` returns."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from gpu_transit.memory import format_size
from gpu_transit.wording import counted, in_columns, printable


@dataclass(frozen=True)
class Report:
    name: str
    terms: int
    edges: int
    chains: int
    rows: int
    left_out: dict[str, int]
    kind: dict[str, Any]
    """Whether it is taken to be `curated`, whether it is `cleaned`, and `why`."""
    namesakes: int
    """The concepts that share their name with another."""
    direction: dict[str, Any]
    """`decided_by`, and how many sampled edges `wordnet_agrees` with and `wordnet_reverses`."""
    cycles: dict[str, Any]
    """The `terms` on any cycle; the size of the `largest`, with `largest_terms`; `two_way_pairs`, with `examples`."""
    hubs: dict[str, int]
    """The terms with the most hyponyms, and how many."""
    wordnet: dict[str, float]
    """The share of the `terms` that it has, and of the edges whose hypernym it has (`hypernyms`)."""
    readability: float
    """How much say the words have in a score, from 0 to 1."""
    candidates: dict[str, int]
    """`pairs` and `triples` at `min_intermediates`, perhaps along `only_credible_edges`; `estimated` from a sample."""
    memory: dict[str, int]
    """Bytes: the `least` that a completion's budget can be, its likely `peak`, and the present `budget`."""
    problems: list[str]

    def to_json(self) -> str:
        return printable(json.dumps(asdict(self), ensure_ascii=False, indent=1))

    def __str__(self) -> str:
        size = f"{counted(self.terms, 'term')}, {counted(self.edges, 'edge')} and {counted(self.chains, 'chain')}"
        left_out = ", ".join(counted(number, reason) for reason, number in self.left_out.items())
        terms, hypernyms = self.wordnet["terms"], self.wordnet["hypernyms"]
        peak, least = format_size(self.memory["peak"]), format_size(self.memory["least"])
        lines = {
            "Size": f"{size}, from {counted(self.rows, 'row')}",
            "Kind": self._kind(),
            "Direction": self._direction(),
            "Left out": left_out or "nothing",
            "Cycles": self._cycles(),
            "Hubs": ", ".join(f"{term} ({hyponyms:,})" for term, hyponyms in self.hubs.items()),
            "WordNet": f"has {terms:.0%} of the terms, and the hypernym of {hypernyms:.0%} of the edges",
            "Completion": self._completion(),
            "Memory": f"about {peak}; the least --memory is {least}",
        }
        verdict = "\n".join(f"- {printable(problem)}" for problem in self.problems) or "Nothing looks wrong."
        return f"{in_columns(lines.items())}\n\n{verdict}"

    def _kind(self) -> str:
        kind = f"{'curated' if self.kind['curated'] else 'mined'}, {self.kind['why']}"
        return (
            f"{kind}; {self.namesakes:,} concepts share a name, and their ids tell them apart"
            if self.namesakes
            else kind
        )

    def _direction(self) -> str:
        agrees, reverses = self.direction["wordnet_agrees"], self.direction["wordnet_reverses"]
        return (
            f"from {self.direction['decided_by']}; "
            f"of a sample of edges, WordNet confirms {agrees:,} and reverses {reverses:,}"
        )

    def _cycles(self) -> str:
        terms, pairs = counted(self.cycles["terms"], "term"), counted(self.cycles["two_way_pairs"], "pair")
        largest = f", {self.cycles['largest']:,} of them on the largest" if self.cycles["terms"] else ""
        text = f"{terms} on a cycle{largest}; {pairs} linked both ways"
        if self.cycles["examples"]:
            text += ", such as " + ", ".join(" ⇄ ".join(pair) for pair in self.cycles["examples"])
        return text

    def _completion(self) -> str:
        found = self.candidates
        pairs, triples = counted(found["pairs"], "candidate"), counted(found["triples"], "triple")
        text = f"{pairs} from {triples}, at --min-intermediates {found['min_intermediates']}"
        if found["only_credible_edges"]:
            text += ", along credible edges"
        return f"about {text}" if found["estimated"] else text
