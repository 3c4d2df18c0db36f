"""One self-contained HTML page for an experiment's runs, and its plots as files."""

import base64
import json
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from gpu_transit.experiments.findings import Cell, Findings, Plot, Table
from gpu_transit.experiments.plots import draw
from gpu_transit.files.atomic import replacing

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 62rem; margin: auto; padding: 1rem 1rem 4rem }}
h1, h2, p {{ overflow-wrap: anywhere }} h3 {{ margin: 2.2rem 0 .4rem }} p {{ color: #555; max-width: 44rem }}
.wide, pre {{ overflow-x: auto }} pre {{ font-size: .8rem }} .plots {{ display: flex; flex-wrap: wrap; gap: .5rem }}
img {{ width: 100%; max-width: 29rem }} table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .25rem .7rem; border-bottom: 1px solid #ddd; text-align: left }} th {{ border-color: #333 }}
td {{ white-space: nowrap }} .number {{ text-align: right }} .paper {{ color: #666; font-style: italic }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def write_report(
    folder: Path, title: str, note: str, runs: list[tuple[dict[str, Any], Findings]], record: dict
) -> None:
    """`runs` has each run's swept settings and findings; `record` says how they were made."""
    overview: list[dict[str, Cell]] = [
        {**{k: str(v) for k, v in swept.items()}, **found.headline} for swept, found in runs
    ]
    if len(runs) == 1:
        overview = [{"figure": name, "value": value} for name, value in overview[0].items()]
    parts = [_section(Table("Summary" if len(runs) == 1 else "The runs compared", overview, note), folder, "")]
    for number, (swept, findings) in enumerate(runs, 1):
        if swept:
            parts.append(
                f"<h2>Run {number}: {escape(', '.join(f'{key} = {value}' for key, value in swept.items()))}</h2>"
            )
        parts += [
            _section(section, folder, f"run-{number}-" * bool(swept) + key)
            for key, section in findings.sections.items()
        ]
    parts.append(f"<h3>How this was made</h3><pre>{escape(json.dumps(record, indent=1, default=str))}</pre>")
    with replacing(folder / "report.html") as file:
        file.write(_PAGE.format(title=escape(title), body="\n".join(parts)).encode())


def _section(section: Table | Plot, folder: Path, name: str) -> str:
    content = _table(section.rows) if isinstance(section, Table) else _plots(section, folder, name)
    return f"<h3>{escape(section.title)}</h3>\n{content}\n" + f"<p>{escape(section.note)}</p>" * bool(section.note)


def _table(rows: Sequence[Mapping[str, Cell]]) -> str:
    if not rows:
        return "<p>None.</p>"
    columns = list(dict.fromkeys(name for row in rows for name in row))
    kinds = {name: ' class="number"' * any(isinstance(row.get(name), int | float) for row in rows) for name in columns}
    lines = ["<tr>" + "".join(f"<th{kinds[name]}>{escape(name)}</th>" for name in columns) + "</tr>"]
    for row in rows:
        cells = "".join(f"<td{kinds[name]}>{escape(_text(row.get(name)))}</td>" for name in columns)
        lines.append(
            ("<tr class='paper'>" if str(row.get("measured")).startswith("paper") else "<tr>") + cells + "</tr>"
        )
    return '<div class="wide"><table>\n' + "\n".join(lines) + "\n</table></div>"


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.1e}" if 0 < abs(cell) < 1e-3 else f"{cell:.3f}"
    return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def _plots(plot: Plot, folder: Path, name: str) -> str:
    (folder / "plots").mkdir(exist_ok=True)
    tags = []
    for number, (title, series) in enumerate(plot.panels.items(), 1):
        images = draw(plot, title, series)
        for ending, image in images.items():
            with replacing(folder / "plots" / f"{name}{f'-{number}' * (len(plot.panels) > 1)}.{ending}") as file:
                file.write(image)
        described = escape(f"{plot.title} {title}: {plot.y} against {plot.x}")
        tags.append(
            f'<img alt="{described}" src="data:image/svg+xml;base64,{base64.b64encode(images["svg"]).decode()}">'
        )
    return f'<div class="plots">{"".join(tags)}</div>'
