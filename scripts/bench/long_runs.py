"""Time workers beside one process, checkpoints, and `score` on a growing file. Also the questions on one graph."""

import logging
import random
from pathlib import Path

from bench.process import gpu_transit


def scaling(complete: list, score: list, text: list[Path], out: Path) -> list[dict]:
    """The stage that is spread, with one thread in one process and then in each of two. The outputs must be equal."""
    from distributed import LocalCluster

    rows = []
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}

    def compare(name: str, stage: str, arguments: list, *ways: list) -> None:
        runs = []
        for number, more in enumerate([["--workers", 1], *ways]):
            cores = None if number else 1  # Dask's workers have a thread each as it is
            runs.append(
                gpu_transit(*arguments, "-o", out, *more, device="cpu", cores=cores) | {"out": out.read_bytes()}
            )
        for more, run in zip(ways, runs[1:], strict=True):
            if run["out"] != runs[0]["out"]:
                raise SystemExit(f"{name} gives another output with {more[0]}.")
            times = {"one": runs[0]["stages"][stage], "two": run["stages"][stage]}
            whole = {"whole_one": runs[0]["seconds"], "whole_two": run["seconds"]}
            share = runs[0]["stages"]["checkpoints"] / runs[0]["seconds"]
            rows.append({"name": f"{name}, `{more[0]}`", "checkpoints": share} | times | whole)

    compare("`complete`", "Scoring candidates", complete, ["--workers", 2])
    compare("`score`", "Scoring rows", score, ["--workers", 2])
    if text:
        with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
            ways = ["--workers", 2], ["--scheduler", cluster.scheduler_address]
            compare("`extract`", "Reading text (bytes)", ["extract", *text], *ways)
    return rows


def write_pairs(graph: Path, path: Path, rows: int) -> None:
    """Random hyponyms of a generated graph, each with a random edge's hypernym."""
    high, low, _ = zip(*(line.split("\t") for line in graph.read_text().splitlines()), strict=True)
    with path.open("w") as file:
        file.write("hyponym\thypernym\n")
        for _ in range(rows // 10_000):
            file.writelines(map("{}\t{}\n".format, random.choices(low, k=10_000), random.choices(high, k=10_000)))


def questions(
    name: str, graph: list, prepared: Path, pair: tuple[str, str], device: str, text: bool
) -> dict[str, dict]:
    """`graph` is a path and its options. With `text`, the questions are asked of it as well as of the prepared form."""
    runs = {f"`prepare`, {name}": gpu_transit("prepare", *graph, "-o", prepared, device=device)}
    for form, source in {"": graph, ", prepared": [prepared]}.items():
        for command, *terms in (["check"], ["explain", *pair], ["ancestors", pair[0]]):
            if form or text or command == "check":
                runs[f"`{command}`, {name}{form}"] = gpu_transit(command, *source, *terms, device=device)
    runs[f"`prepare`, {name}"]["file_gb"] = prepared.stat().st_size / 1e9
    prepared.unlink()
    return runs
