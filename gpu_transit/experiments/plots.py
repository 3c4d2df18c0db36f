"""Draw a `Plot`."""

import io
import itertools

import matplotlib
from matplotlib.figure import Figure

from gpu_transit.experiments.findings import Plot, Series

_STYLE = {"svg.hashsalt": "gpu-transit", "font.size": 11, "axes.spines.top": False, "axes.spines.right": False}
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222"  # Okabe and Ito's, for every reader
_LINES = "-", "--", "-.", ":"
_FEW_POINTS = 20


def draw(plot: Plot, title: str, series: Series) -> dict[str, bytes]:
    """One panel, as SVG and PDF. The same data gives the same bytes."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((5, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.set(title=title, xlabel=plot.x, ylabel=plot.y)
        axes.set(xscale="log" if plot.log_x else "linear", yscale="log" if plot.log_y else "linear")
        for (name, (x, y)), colour, line in zip(series.items(), itertools.cycle(_COLOURS), itertools.cycle(_LINES)):
            marker = "." if plot.log_y else "o" if len(x) <= _FEW_POINTS else ""
            axes.plot(x, y, color=colour, linestyle="" if plot.log_y else line, marker=marker, markersize=4, label=name)
        axes.grid(alpha=0.25)
        if len(series) > 1:
            axes.legend(frameon=False)
        images = {ending: io.BytesIO() for ending in ("svg", "pdf")}
        figure.savefig(images["svg"], format="svg", metadata={"Date": None})
        figure.savefig(images["pdf"], format="pdf", metadata={"CreationDate": None})
        return {ending: image.getvalue() for ending, image in images.items()}
