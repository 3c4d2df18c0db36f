"""`run`: an experiment from its config to `results.json` and `report.html`."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from gpu_transit.compute.choosing import choose_device
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.experiments.config import Config, read_config
from gpu_transit.experiments.findings import Findings
from gpu_transit.experiments.hypernymy import HypernymySettings, run_hypernymy
from gpu_transit.experiments.liang import LiangSettings, run_liang
from gpu_transit.experiments.pipeline import PIPELINE_OUTPUTS, PipelineSettings, run_pipeline
from gpu_transit.experiments.placement import PlacementSettings, run_placement
from gpu_transit.experiments.remedies import errors_retold
from gpu_transit.experiments.report import PAGE, PLOTS, Run, plot_files, write_report
from gpu_transit.experiments.ritter import RitterSettings, run_ritter
from gpu_transit.experiments.semeval import SemevalSettings, run_semeval
from gpu_transit.experiments.sweep import Sweep
from gpu_transit.experiments.trust import TrustSettings, run_trust
from gpu_transit.extraction.corpus import corpus_files
from gpu_transit.files.atomic import replacing
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.taxonomy import EXAMPLE
from gpu_transit.version import versions

_RESULTS = "results.json"
_SIMULATED = "The bundled taxonomy is simulated from WordNet, so these figures say nothing about quality."


class Experiment(NamedTuple):
    title: str
    settings: type
    run: Callable[[Any, Sweep], Findings]
    outputs: tuple[str, ...] = ()
    """The files that it replaces, beside the results and the report."""


EXPERIMENTS = {
    "liang": Experiment("Liang et al. 2017: transitivity in a data-driven taxonomy", LiangSettings, run_liang),
    "ritter": Experiment("Ritter et al. 2009: hypernym discovery", RitterSettings, run_ritter),
    "trust": Experiment("The default method against the paper's", TrustSettings, run_trust),
    "hypernymy": Experiment("Hypernymy benchmarks", HypernymySettings, run_hypernymy),
    "semeval": Experiment("SemEval-2018 Task 9", SemevalSettings, run_semeval),
    "placement": Experiment("Placing new terms in a taxonomy", PlacementSettings, run_placement),
    "pipeline": Experiment("From text to a completed taxonomy", PipelineSettings, run_pipeline, PIPELINE_OUTPUTS),
}


def run(
    config: PathLike, out: PathLike | None = None, overrides: Mapping[str, Any] | Iterable[str] = ()
) -> dict[str, Any]:
    """Run a config, given by its path or a packaged one's name, and return what `results.json` holds.

    `overrides` is a mapping, or texts such as "seed=1". `out` is a folder; by default `results/NAME`.
    """
    schemas = {name: experiment.settings for name, experiment in EXPERIMENTS.items()}
    checked = read_config(config, overrides, schemas)
    folder = Path("results", Path(config).stem) if out is None else Path(out)
    with errors_retold(checked.resolved()):
        return _run_config(checked, folder)


def _run_config(config: Config, folder: Path) -> dict[str, Any]:
    experiment = EXPERIMENTS[config.experiment]
    inputs = _input_files(config)
    record = _record(config, inputs)
    _prepare_folder(folder, experiment, [config.path, *inputs])

    runs = _run_each(config, experiment, Sweep(folder))

    note = _SIMULATED if EXAMPLE.resolve() in inputs else ""
    write_report(folder, experiment.title, note, runs, record)
    results = record | {"runs": [{"swept": swept, **asdict(findings)} for swept, findings in runs]}
    text = json.dumps(results, indent=1, ensure_ascii=False, default=str)
    with replacing(folder / _RESULTS) as file:
        file.write(text.encode() + b"\n")
    log.info(f"Written: {folder / _RESULTS} and {folder / PAGE}.")
    return json.loads(text)


def _run_each(config: Config, experiment: Experiment, sweep: Sweep) -> list[Run]:
    runs = []
    for number, settings in enumerate(config.runs, 1):
        if config.swept:
            log.info(f"Run {number} of {len(config.runs)}.")
        with choose_device(settings.device, settings.memory).made_current():
            findings = experiment.run(settings, sweep)
        swept = {key: getattr(settings, key) for key in config.swept}
        runs.append((swept, findings))
    return runs


def _prepare_folder(folder: Path, experiment: Experiment, inputs: list[Path]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made a folder: {error.strerror}. Choose another with -o.") from None
    plots = folder / PLOTS
    if plots.exists() and not plots.is_dir():
        raise InputError(f"{plots} is a file, where the folder of plots belongs. Choose another folder with -o.")
    outputs = [folder / name for name in (_RESULTS, PAGE, *experiment.outputs)]
    # The plots' names are known only after the work, so each one that is there already counts.
    for output in outputs + plot_files(folder):
        check_paths(inputs, out=output)


def _input_files(config: Config) -> list[Path]:
    paths: set[Path] = set()
    for settings in config.runs:
        for value in vars(settings).values():
            items = value if isinstance(value, tuple) else [value]
            paths.update(item for item in items if isinstance(item, Path))
    return sorted(set(corpus_files(sorted(paths))))


def _record(config: Config, inputs: list[Path]) -> dict[str, Any]:
    """What it takes to repeat the runs."""
    settings = config.resolved()
    devices = {str(choose_device(one.device, one.memory)) for one in config.runs}
    return {
        "config": {"experiment": config.experiment, **settings},
        "seed": settings["seed"],
        "device": "; ".join(sorted(devices)),
        "versions": versions(),
        "inputs": {str(path): _sha256(path) for path in inputs},
    }


def _sha256(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
