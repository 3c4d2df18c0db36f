"""Time gpu-transit beside the baseline, whole process and stage by stage, and print Markdown tables.

    python scripts/benchmark.py --hearst hearst_counts.txt.gz -o results.json

Graphs are generated from a fresh seed. A ratio is reported only once the candidates and features are seen to
agree with the baseline's. Without --hearst, the bundled simulated taxonomy is what the forests are trained on.
"""

import argparse
import json
import os
import re
import secrets
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet
from bench import long_runs, reading, report
from bench.process import MEMORY, gpu_transit, measure, write_without_header
from bench.text import extraction

from gpu_transit.taxonomy import EXAMPLE

SCRIPTS = Path(__file__).parent
FORWARD = "hyponym,hypernym,count"
BACKWARD = "hypernym,hyponym,count"
BASELINE_BYTES_PER_EDGE = 1000  # it is not run where that would not fit
SPREAD = 4_000_000  # edges of the graph that workers are timed on
TRAINED_BEFOREHAND = 10_000_000  # edges, from which on the model comes from a file


class Benchmark:
    def __init__(self, folder: Path, hearst: Path | None, device: str, repeats: int) -> None:
        self.folder = folder
        self.device = device
        self.repeats = repeats
        self.name, self.teacher = ("Hearst", hearst) if hearst else ("Bundled", folder / "bundled.tsv")
        if not hearst:
            write_without_header(EXAMPLE, self.teacher)
        self.out = folder / "out.parquet"
        self.model = folder / "paper.model"
        self.command("train", self.teacher, "--method", "paper", "-o", self.model)
        self.default_model = folder / "default.model"
        self.command("train", self.teacher, "-o", self.default_model)
        self.command("complete", self.teacher, "-o", self.out)  # fills the caches of compiled code

    def command(self, *arguments: object, repeats: int = 1, warm: bool = False) -> dict:
        print("gpu-transit", *arguments, file=sys.stderr)
        return gpu_transit(*arguments, device=self.device, repeats=repeats, warm=warm)

    def inside(self, job: str, path: Path, columns: str) -> dict:
        return measure(sys.executable, "-m", "bench.inside", job, path, columns, self.device)

    def complete(self, name: str, path: Path, edges: int | None = None) -> dict:
        columns, top = (
            (BACKWARD, ["--top", 4_000_000 if edges == 33_400_000 else edges // 10]) if edges else (FORWARD, [])
        )
        large = (edges or 0) >= TRAINED_BEFOREHAND
        training = ["--model", self.model] if large else ["--train-on", self.teacher] if edges else []
        shared = ["complete", path, "--columns", columns, "-o", self.out, *top]
        repeats = 1 if large else self.repeats
        case = {"name": name} | ({"edges": edges} if edges else {})
        paper = [*shared, "--no-stop-concepts", "--method", "paper", *training]
        case["paper"] = self.command(*paper, repeats=repeats)
        teacher = ["--model", self.default_model] if large else training
        default = [*shared, "--no-stop-concepts", *teacher]
        case["same"] = self.command(*default, "--min-intermediates", 3, repeats=repeats)
        case["default"] = self.command(*default, repeats=repeats)
        if not large:
            plain = [path, "--columns", columns, "-o", self.out]
            case["cleaning"] = {name: self.command(name, *plain, repeats=repeats) for name in ("complete", "clean")}
        if (edges or 0) * BASELINE_BYTES_PER_EDGE < MEMORY:
            self.inside("agreement", path, columns)
            case["paper"]["working"] = self.command(*paper, warm=True)["working"]
            arguments = [self.teacher, path, self.out, *top]
            if edges:
                arguments.append("--concept-first")
            run = measure(
                sys.executable, SCRIPTS / "baseline.py", *arguments, repeats=1 if (edges or 0) > 10**6 else repeats
            )
            case["baseline"] = run | {"working": sum(map(float, re.findall(r"([\d.]+) s", run["said"][0])))}
        return case

    def start_up(self) -> dict[str, dict]:
        (path := self.folder / "three.tsv").write_text("hyponym\thypernym\npoodle\tdog\ndog\tanimal\n")
        return {
            '`python -c "import torch"`': measure(sys.executable, "-c", "import torch", repeats=5),
            "`complete`, three terms": self.command("complete", path, "-o", self.out, repeats=5),
        }

    def questions(self, name: str, path: Path, columns: str, text: bool) -> dict[str, dict]:
        """About the best edge of the completion that has just been run."""
        best = next(pyarrow.parquet.ParquetFile(self.out).iter_batches(1)).to_pylist()[0]
        graph = [path, "--columns", columns]
        pair = (best["hyponym"], best["hypernym"])
        return long_runs.questions(name, graph, self.folder / "graph.transit", pair, self.device, text)

    def long_runs(self, name: str, path: Path, text: list[Path]) -> tuple[dict[str, dict], list[dict]]:
        pairs = self.folder / "pairs.tsv"
        runs = {}
        graph = [path, "--columns", BACKWARD, "--model", self.default_model]
        for rows in (20_000_000, 4_000_000):
            long_runs.write_pairs(path, pairs, rows)
            title = f"`score --model`, {name}, {rows:,} pairs ({pairs.stat().st_size / 1e9:.1f} GB)"
            runs[title] = self.command("score", *graph, pairs, "-o", self.out)
        complete = ["complete", *graph, "--top", 400_000]
        return runs, long_runs.scaling(complete, ["score", *graph, pairs], text, self.out)

    def others(self) -> dict[str, dict]:
        triples, pairs = self.folder / "triples.tsv", self.folder / "pairs.tsv"
        self.command("complete", self.teacher, "--model", self.model, "--top", 100_000, "-o", pairs)
        rows = [line.split("\t") for line in pairs.read_text().splitlines()[1:]]
        triples.write_text("a\tb\tc\n" + "".join(f"{a}\t{via.split(' | ')[0]}\t{c}\n" for a, c, _, via in rows))
        trained, out = ["--model", self.model], ["-o", self.out]
        commands = {
            f"`train --method paper`, {self.name}": [
                "train",
                self.teacher,
                "--method",
                "paper",
                "-o",
                self.folder / "m",
            ],
            f"`features`, {self.name}, {len(rows):,} triples": ["features", self.teacher, triples, *out],
            f"`score --model`, {self.name}, {len(rows):,} pairs": ["score", self.teacher, pairs, *trained, *out],
        }
        for name, edges in awkward_graphs().items():
            path = self.folder / f"awkward-{len(commands)}.tsv"
            path.write_text("".join(f"{low}\t{high}\t1\n" for low, high in edges))
            commands[f"`complete --model`, {name}"] = ["complete", path, "--columns", FORWARD, *trained, *out]
        runs = {name: self.command(*arguments) for name, arguments in commands.items()}
        runs[f"`hypernyms`, {self.name}, one term"] = self.command("hypernyms", self.teacher, "dog", *out)
        settings = "--set", f"taxonomy={self.teacher}", "--set", f"device={self.device}"
        runs[f"`run liang2017`, {self.name}"] = measure(
            sys.executable, "-m", "gpu_transit", "run", "liang2017", *settings, "-o", self.folder / "liang"
        )
        jobs = {
            f"Python, {self.name}": "api",
            f"Python, {self.name} graph": "finder",
            "One HMM step on 500,000 tokens": "hmm",
        }
        return runs | {name: self.inside(job, self.teacher, FORWARD) for name, job in jobs.items()}


def awkward_graphs() -> dict[str, object]:
    hub = [(f"hub {j}", "top") for j in range(3)]
    leaves = ((f"leaf {i}", f"hub {j}") for i in range(10**6) for j in range(3))
    block = ((f"x{i}", f"y{j}") for i in range(1000) for j in range(1000))
    tops = [(f"y{j}", f"z{k}") for j in range(1000) for k in range(10)]
    return {
        "three hubs that share 1M hyponyms (3M triples)": (edge for part in (hub, leaves) for edge in part),
        "a dense 1,000 × 1,000 block under ten terms (10M triples)": (edge for part in (block, tops) for edge in part),
        "a 1,000-term clique (1e9 chains)": (
            (f"x{i}", f"x{j}") for i in range(1000) for j in range(1000) if j != i + 1
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hearst", type=Path, help="hearst_counts.txt.gz, from Roller et al.'s hypernymysuite")
    parser.add_argument("--text", type=Path, nargs="*", help="gzipped JSON Lines to time `extract` on")
    parser.add_argument("--peer", help="a Python with scispaCy and en_core_web_sm, to time beside `extract`")
    parser.add_argument("--sizes", type=int, nargs="+", default=[40_000, 400_000, 4_000_000, 33_400_000])
    parser.add_argument("--only-complete", action="store_true", help="leave out the other commands")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each short case; the median counts")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("-o", "--out", type=Path, help="save the results as JSON")
    parser.add_argument("--chart", type=Path, help="draw time against size; needs matplotlib")
    args = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join([str(SCRIPTS), str(SCRIPTS.parent), os.environ.get("PYTHONPATH", "")])

    with tempfile.TemporaryDirectory() as folder:
        bench = Benchmark(Path(folder), args.hearst, args.device, args.repeats)
        results = {
            "machine": f"{report.describe_machine(args.device)} Seed {args.seed}.",
            "others": {} if args.only_complete else bench.others(),
        }
        if args.text:
            results["others"] |= extraction(args.text, Path(folder), args.device, args.peer, args.repeats)
        results["others"] |= bench.start_up()
        if not args.only_complete:
            results["others"] |= reading.loading(Path(folder), args.seed)
        results["complete"] = cases = [bench.complete(bench.name, bench.teacher)]
        if not args.only_complete:
            results["others"] |= bench.questions(bench.name, bench.teacher, FORWARD, text=True)
        for edges in sorted(args.sizes):
            path = Path(folder, "generated.tsv")
            measure(sys.executable, SCRIPTS / "make_taxonomy.py", edges, path, "--seed", args.seed)
            cases.append(bench.complete(f"{edges:,} edges", path, edges))
            if edges == max(args.sizes) and not args.only_complete:
                results["others"] |= bench.questions(cases[-1]["name"], path, BACKWARD, text=False)
            if edges == SPREAD and not args.only_complete:
                streamed, results["scaling"] = bench.long_runs(cases[-1]["name"], path, args.text or [])
                results["others"] |= streamed
            if edges == max(args.sizes):
                timed = {"name": cases[-1]["name"], "stages": cases[-1]["paper"]["stages"]}
                results["floors"] = bench.inside("floors", path, BACKWARD) | timed
            if args.out:  # as it goes, since the largest graph takes long
                args.out.write_text(json.dumps(results, indent=1) + "\n")
    print(report.markdown(results))
    if args.chart:
        report.chart(results, args.chart)


if __name__ == "__main__":
    main()
