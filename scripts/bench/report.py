"""The benchmark's results as Markdown tables and a chart."""

import os
import platform
import re
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from bench.process import MEMORY


def describe_machine(device: str) -> str:
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    parts = [model[1] if model else platform.machine(), f"{os.cpu_count()} cores", f"{MEMORY >> 30} GiB"]
    if device != "cpu":
        gpus = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True)
        parts.insert(0, gpus.splitlines()[0])
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "numba", "pyarrow", "scikit-learn"))
    return f"{', '.join(parts)}; Python {platform.python_version()}, {versions}."


def gpu_rows(runs: dict[str, dict]) -> str:
    """Each run, and the stages of the first."""

    def row(name: str, run: dict) -> list[str]:
        return [name, _cost(run), f"{run['loaded_to_ranked']:.1f} s" if "loaded_to_ranked" in run else ""]

    stages = next(iter(runs.values()))["stages"]
    whole = _table(["Work", "Time and peak memory", "Loaded to ranked"], (row(*item) for item in runs.items()))
    by_stage = _table(["Stage", "Time"], ([name.capitalize(), f"{seconds:.2f} s"] for name, seconds in _steps(stages)))
    return f"{whole}\n\n{by_stage}"


def markdown(results: dict) -> str:
    sections = [f"{results['machine']}", _completions(results["complete"]), _cleanings(results["complete"])]
    sections += [_others(results["others"])]
    sections += [_stages(results["floors"])] if results.get("floors") else []
    sections += [_scaling(results["scaling"])] if results.get("scaling") else []
    return "\n\n".join(sections) + "\n"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (header, rule, *rows))


def _cost(run: dict | None) -> str:
    if not run:
        return "not run"
    rate = f"; {run['megabytes'] / run['seconds']:.2f} MB/s" if "megabytes" in run else ""
    rate += f"; a file of {run['file_gb']:.2f} GB" if "file_gb" in run else ""
    on_gpu = f" + {run['device_gb']:.1f} GB on the GPU" if run.get("device_gb") else ""
    return f"{run['seconds']:.1f} s, {run['host_gb']:.1f} GB{on_gpu}{rate}"


def _completions(cases: list[dict]) -> str:
    def row(case: dict) -> list[str]:
        paper = case["paper"]
        baseline = case.get("baseline")
        ratios = ["", ""]
        if baseline:
            ratios = [f"{baseline[time] / paper[time]:.1f}×" for time in ("seconds", "working")]
        others = [_cost(case[name]) for name in ("same", "default") if name in case]
        return [case["name"], _cost(baseline), _cost(paper), *ratios, f"{paper['loaded_to_ranked']:.1f} s", *others]

    header = ["Graph", "Baseline", "`--method paper`", "Ratio", "Without start-up", "Loaded to ranked"]
    return _table([*header, "Default method, the same candidates", "Default method, its own"], map(row, cases))


def _cleanings(cases: list[dict]) -> str:
    def row(name: str, complete: dict, clean: dict) -> list[str]:
        return [name, _cost(complete), _cost(clean), f"{clean['seconds'] / complete['seconds']:.2f}×"]

    rows = (row(case["name"], **case["cleaning"]) for case in cases if "cleaning" in case)
    return _table(["Graph", "`complete`", "`clean`", "Ratio"], rows)


def _others(runs: dict[str, dict]) -> str:
    rows = [[name, _cost(run)] for name, run in runs.items() if "calls" not in run]
    rows += [
        [f"{name}: {call}", f"{s:.3f} s"] for name, run in runs.items() for call, s in run.get("calls", {}).items()
    ]
    return _table(["Work", "Time and peak memory"], rows)


def _scaling(runs: list[dict]) -> str:
    def row(run: dict) -> list[str]:
        times = [f"{run[way]:.1f} s" for way in ("alone", "one", "two")]
        return [
            run["name"],
            *times,
            f"{run['one'] / run['two']:.2f}×",
            f"{run['whole']:.2f}×",
            f"{run['checkpoints']:.1%}",
        ]

    header = ["Stage", "No workers", "One worker", "Two", "Ratio", "Whole run", "Checkpoints"]
    return _table(header, map(row, runs))


def _steps(stages: dict[str, float]) -> list[tuple[str, float]]:
    """The stages that are not just the sum of others."""
    return [
        (name, seconds) for name, seconds in stages.items() if name not in ("Scoring candidates", "unit", "Writing")
    ]


def _stages(floors: dict) -> str:
    def row(stage: str, seconds: float) -> list[str]:
        moved = floors["bytes"].get(stage)
        limit = [f"{moved / 1e9:.1f} GB", f"{moved / floors['bandwidth']:.3f} s"] if moved else ["", ""]
        return [stage.capitalize(), f"{seconds:.2f} s", *limit]

    header = [
        f"Stage, {floors['name']}",
        "Time, over all threads",
        "Bytes moved",
        f"Limit at {floors['bandwidth'] / 1e9:.0f} GB/s",
    ]
    return _table(header, (row(*item) for item in _steps(floors["stages"])))


def chart(results: dict, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", xlabel="Edges in the generated graph", ylabel="Whole process (s)")
    labels = {
        "baseline": "SciPy and scikit-learn baseline",
        "default": "gpu-transit",
        "paper": "gpu-transit --method paper",
    }
    for key, label in labels.items():
        points = [
            (case["edges"], case[key]["seconds"]) for case in results["complete"] if "edges" in case and key in case
        ]
        if points:
            axes.plot(*zip(*points, strict=True), marker="o", label=label)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})
