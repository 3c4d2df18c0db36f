"""What `explain` returns."""

import json
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from gpu_transit.files.source import PathLike
from gpu_transit.scoring.scorer import Reason
from gpu_transit.wording import in_columns, printable

_ROWS_SHOWN = 30


@dataclass(frozen=True)
class Explanation:
    hyponym: str
    hypernym: str
    added: bool
    """Whether `complete` adds the pair, given the same options."""
    verdict: str
    score: float
    threshold: float
    intermediates: pa.Table
    """`intermediate, count_ab, count_bc, vote, siblings, examples`, the strongest first."""
    reasons: list[Reason]
    path: list[str]
    """A shortest path from the hyponym to the hypernym; empty if there is none."""
    hyponym_id: str | None = None
    hypernym_id: str | None = None

    def to_json(self) -> str:
        lists = {
            "intermediates": self.intermediates.to_pylist(),
            "reasons": [reason._asdict() for reason in self.reasons],
        }
        return printable(json.dumps(vars(self) | lists, ensure_ascii=False, indent=1))

    def draw(self, path: PathLike) -> None:
        """Save a picture of the paths, as .svg, .png or .pdf."""
        from gpu_transit.tasks.explain.picture import draw_paths

        draw_paths(self.verdict, self.hyponym, self.hypernym, self.intermediates.to_pylist(), self.path, path)

    def __str__(self) -> str:
        sections = [self.verdict]
        if len(self.intermediates):
            sections.append(self._chains())
        elif len(self.path) > 2:
            sections.append(f"The shortest path is {' → '.join(self.path)}. `ancestors` scores such paths.")
        if self.reasons:
            sections.append(self._reasons())
        elif len(self.intermediates):
            sections.append("No other signal sets it apart from the graph's usual chain.")
        return printable("\n\n".join(sections))

    def _chains(self) -> str:
        header = ["b", f"{self.hyponym} → b", f"b → {self.hypernym}", "vote", f"siblings, under b and {self.hypernym}"]
        rows = map(_cells, self.intermediates[:_ROWS_SHOWN].to_pylist())
        table = in_columns([header, *rows], numeric=(1, 2, 3), indent=2)
        if len(self.intermediates) > _ROWS_SHOWN:
            table += f"\n  and {len(self.intermediates) - _ROWS_SHOWN:,} weaker ones, which --json lists"
        return table

    def _reasons(self) -> str:
        rows = [
            ("for" if reason.effect > 0 else "against", f"{abs(reason.effect):.1f}", reason.words)
            for reason in self.reasons
        ]
        return f"What sets it apart from the graph's usual chain, in log-odds:\n{in_columns(rows, indent=2)}"


def _cells(chain: dict[str, Any]) -> list[str]:
    siblings = f"{chain['siblings']:,}"
    if chain["examples"]:
        siblings += ": " + ", ".join(chain["examples"])
    if chain["siblings"] > len(chain["examples"]):
        siblings += ", …"
    vote = "none" if chain["vote"] is None else f"{chain['vote']:+.2f}"
    return [chain["intermediate"], f"{chain['count_ab']:,.10g}", f"{chain['count_bc']:,.10g}", vote, siblings]
