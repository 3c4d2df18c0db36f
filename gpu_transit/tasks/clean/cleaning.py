"""What `clean` returns."""

from dataclasses import dataclass

import pyarrow as pa

from gpu_transit.wording import counted


@dataclass(frozen=True)
class Cleaning:
    edges: pa.Table
    """`hyponym, hypernym, score, stated, basis`, and the synonyms of both ends. `load` takes it for a clean graph."""
    removed: pa.Table
    """The other edges of the source: `hyponym, hypernym, reason, score, stated, reachable, kept_as`."""
    synonyms: pa.Table
    """`synonym, term`, for each spelling that was merged into another."""
    terms: int
    roots: int
    senses: int
    """Those that were split off, as "apple (company)" is."""
    added: dict[str, int]
    """The edges that the source lacks, by their `basis`."""
    reasons: dict[str, int]
    """The removed edges, by their `reason`."""

    def __str__(self) -> str:
        size = f"{counted(len(self.edges), 'edge')} among {counted(self.terms, 'term')}"
        sentences = [f"{size}, under {counted(self.roots, 'root')}, with no cycle"]
        if len(self.synonyms):
            sentences.append(f"Merged {counted(len(self.synonyms), 'spelling')}")
        if self.senses:
            sentences.append(f"Split off {counted(self.senses, 'sense')}")
        if self.added:
            sentences.append(f"Added {_by_kind(self.added)}")
        sentences.append(f"Removed {_by_kind(self.reasons)}" if self.reasons else "Nothing was removed")
        return ". ".join(sentences) + "."


def _by_kind(counts: dict[str, int]) -> str:
    kinds = ", ".join(f"{kind} {number:,}" for kind, number in sorted(counts.items(), key=lambda item: -item[1]))
    return f"{counted(sum(counts.values()), 'edge')} ({kinds})"
