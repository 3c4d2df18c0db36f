"""Check a GPU node: run the device tests, compare the GPU with the CPU, and print the rows of docs/performance.md.

    python scripts/check_gpu.py

It uses this Python and this clone as they are, with no network and no data. For a node that lacks msgspec, Treelite or
nvForest, first put their wheels in wheels/ from a machine that has a network:

    python scripts/check_gpu.py --fetch 3.12
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from bench import report
from bench.process import gpu_transit, measure, write_without_header

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
WHEELS = ROOT / "wheels"
EXAMPLE = ROOT / "gpu_transit/taxonomy/data/simulated.tsv.gz"
CARRIED_PACKAGES = [
    *("msgspec", "treelite", "rapids-logger"),
    *(f"{name}-cu13" for name in ("nvforest", "libnvforest", "pylibraft", "libraft", "rmm", "librmm")),
]
TESTED = (
    "primitives",
    "gpu",
    "paper",
    "default",
    "models",
    "labels",
    "prepared",
    "questions",
    "judge",
    "signals",
    "direction",
    "ranking",
    "words",
    "reach",
    "curated",
    "clean",
    "descendants",
    "variants",
    "place",
)
PROBASE_EDGES = 33_400_000
GENERATED = "--columns", "hypernym,hyponym,count", "--no-stop-concepts"


def fetch(python_version: str) -> None:
    platforms = [f"--platform=manylinux_2_{glibc}_x86_64" for glibc in (17, 24, 27, 28)]
    download = "download", "--no-deps", "--only-binary=:all:", f"--python-version={python_version}", f"--dest={WHEELS}"
    subprocess.run([sys.executable, "-m", "pip", *download, *platforms, *CARRIED_PACKAGES], check=True)


def set_up(folder: Path) -> None:
    """Let child processes import this clone and the wheels. The environment itself is not changed."""
    wheels = sorted(WHEELS.glob("*.whl"))
    if wheels:
        install = "install", "--quiet", "--no-index", "--no-deps", "--no-compile", f"--target={folder / 'site'}"
        subprocess.run([sys.executable, "-m", "pip", *install, *wheels], check=True)
    elif not find_spec("treelite"):
        raise SystemExit("Treelite is missing. Run this with --fetch where there is a network, and bring wheels/.")
    paths = [str(ROOT), str(folder / "site"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


def start_tests() -> subprocess.Popen:
    files = [f"tests/test_{name}.py" for name in TESTED]
    return subprocess.Popen(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "--slow", "-m", "gpu", *files], cwd=ROOT
    )


class Rows:
    """Timed runs on generated graphs, with forests that were trained on the bundled one."""

    def __init__(self, folder: Path, device: str, edges: int) -> None:
        self.folder = folder
        self.device = device
        self.large = edges
        self.small = edges * 4_000_000 // PROBASE_EDGES
        self.runs: dict[str, dict] = {}
        self.differences: list[str] = []

    def prepare(self) -> None:
        for edges in (self.large, self.small):
            measure(sys.executable, SCRIPTS / "make_taxonomy.py", edges, self._graph(edges))
        for method in ("paper", "default"):
            gpu_transit("train", EXAMPLE, "--method", method, "-o", self.folder / method, device="cpu")

    def compile_kernels(self) -> None:
        for device in ("cpu", self.device):
            gpu_transit("complete", EXAMPLE, "-o", os.devnull, device=device)

    def time_large_graph(self) -> None:
        paper = "--model", self.folder / "paper"
        ours = self._complete(f"{self.large:,} edges, `--method paper`, a trained model", self.large, *paper)
        capped = self._complete("The same with `--memory 12GB`", self.large, *paper, "--memory", "12GB")
        cpus = self._complete("The same on the CPU", self.large, *paper, device="cpu")
        if ours != cpus:
            self.differences.append(f"{self.device} and the CPU wrote different files")
        if ours != capped:
            self.differences.append("--memory changed the file")
        self._complete(f"{self.large:,} edges, the default method", self.large, "--model", self.folder / "default")

    def time_beside_baseline(self) -> None:
        teacher = self.folder / "teacher.tsv"
        name = f"{self.small:,} edges, `--method paper`, training included"
        write_without_header(EXAMPLE, teacher)
        self._complete(name, self.small, "--method", "paper", "--train-on", teacher)
        files = teacher, self._graph(self.small), self.folder / "baseline.parquet"
        options = "--concept-first", "--top", self._top(self.small)
        self.runs["The same by the baseline"] = measure(sys.executable, SCRIPTS / "baseline.py", *files, *options)

    def _complete(self, name: str, edges: int, *options: object, device: str | None = None) -> bytes:
        out = self.folder / "out.parquet"
        arguments = "complete", self._graph(edges), *GENERATED, "--top", self._top(edges), "-o", out, *options
        self.runs[name] = gpu_transit(*arguments, device=device or self.device)
        print(f"{name}: {self.runs[name]['seconds']:.1f} s", file=sys.stderr, flush=True)
        return out.read_bytes()

    def _graph(self, edges: int) -> Path:
        return self.folder / f"{edges}.tsv"

    def _top(self, edges: int) -> int:
        return self.small if edges == self.large else edges // 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fetch", metavar="PYTHON", help="only download the wheels, for the node's Python version")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--edges", type=int, default=PROBASE_EDGES, help="of the large graph")
    parser.add_argument("--no-tests", action="store_true")
    args = parser.parse_args()
    if args.fetch:
        fetch(args.fetch)
        return

    started = time.monotonic()
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        set_up(Path(folder))
        if subprocess.run([sys.executable, "-m", "gpu_transit", "doctor", "--device", args.device]).returncode:
            raise SystemExit("`doctor` failed, so nothing was timed.")
        rows = Rows(Path(folder), args.device, args.edges)
        tests = None if args.no_tests else start_tests()
        try:
            rows.prepare()
        finally:
            if tests and tests.wait():  # nothing is timed beside them
                failures.append("some tests failed")
        rows.compile_kernels()
        rows.time_large_graph()
        rows.time_beside_baseline()

    print(report.describe_machine(args.device), report.gpu_rows(rows.runs), sep="\n\n", end="\n\n")
    if failures := failures + rows.differences:
        raise SystemExit(f"FAILED: {'; '.join(failures)}.")
    print(f"{args.device} wrote the CPU's bytes. The check took {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
