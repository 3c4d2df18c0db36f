"""Draw the paths between two terms."""

import math
import textwrap
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from gpu_transit.events import log
from gpu_transit.files.atomic import replacing
from gpu_transit.files.source import PathLike

_DRAWN = 12
_FOR, _AGAINST, _PLAIN = "#0072b2", "#d55e00", "#666666"
_STYLE: Any = {"svg.hashsalt": "gpu-transit", "svg.fonttype": "none", "text.parse_math": False, "font.size": 10}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def draw_paths(title: str, low: str, high: str, rows: list[dict[str, Any]], path: list[str], out: PathLike) -> None:
    """`rows` are the intermediates. Without any, `path` is drawn."""
    drawn, ending = rows[:_DRAWN], Path(out).suffix.lower().removeprefix(".")
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True, action="always") as complaints:
        figure = Figure((max(8, 1.7 * len(path)), 1.5 + 0.5 * max(len(drawn), 1)), layout="constrained")
        axes, middle = figure.subplots(), (len(drawn) - 1) / 2
        axes.set(xlim=(-0.12, 1.12), ylim=(max(len(drawn), 1) - 0.4, -0.6))
        axes.set_axis_off()
        axes.set_title(textwrap.fill(title, 90), loc="left", fontsize=11)

        def node(term: str, x: float, y: float, colour: str = "black") -> None:
            box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": colour}
            axes.text(x, y, textwrap.fill(term[:60], 30), ha="center", va="center", bbox=box, zorder=3)

        for y, row in enumerate(drawn):
            vote = row["vote"]
            colour, line = (_PLAIN, "-") if vote is None else (_FOR, "-") if vote > 0 else (_AGAINST, "--")
            for x, count in ((0, row["count_ab"]), (1, row["count_bc"])):
                bend, width = 0.3 + 0.4 * x, min(0.8 + 0.6 * math.log1p(count), 5)
                axes.plot([x, bend, 0.5], [middle, y, y], line, color=colour, linewidth=width)
                axes.text(bend, y - 0.12, f"{count:,.6g}", ha="center", fontsize=8)
            node(row["intermediate"] + ("" if vote is None else f"  {vote:+.2f}"), 0.5, y, colour)
        stops = path if path and not drawn else [low, high]
        places = [step / max(len(stops) - 1, 1) for step in range(len(stops))]
        for term, place in zip(stops, places, strict=True):
            node(term, place, max(middle, 0))
        for span in pairwise(places if stops is path else []):
            axes.plot(span, [0, 0], color=_PLAIN)
        key = f"Edges run left to right, with their counts. Dashed: a vote against. {len(drawn)} of {len(rows)} chains."
        figure.supxlabel(key if drawn else "No two-step chain.", fontsize=8, color=_PLAIN)
        with replacing(out) as file:
            figure.savefig(file, format=ending, metadata=_UNDATED[ending], dpi=150)
    if ending != "svg" and any("Glyph" in str(complaint.message) for complaint in complaints):
        log.warning(f"The font lacks some of the letters in {out}. In an .svg, your viewer draws them.")
