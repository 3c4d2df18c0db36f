"""Add the missing is-a edges to a taxonomy mined from text, on a GPU or a CPU. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gpu_transit.errors import DeviceError, InputError, NotEnoughMemory, TransitError, WorkerError
from gpu_transit.taxonomy import EXAMPLE
from gpu_transit.version import __version__

if TYPE_CHECKING:
    from gpu_transit.experiments.runner import run
    from gpu_transit.models.model import Model, load_model
    from gpu_transit.placing.placements import Placements
    from gpu_transit.placing.review import Audit
    from gpu_transit.tasks.ancestors import ancestors
    from gpu_transit.tasks.audit import audit
    from gpu_transit.tasks.browse import browse
    from gpu_transit.tasks.check import check
    from gpu_transit.tasks.check.graph_report import Report
    from gpu_transit.tasks.clean import clean
    from gpu_transit.tasks.clean.cleaning import Cleaning
    from gpu_transit.tasks.complete import complete
    from gpu_transit.tasks.complete.completion import Completion
    from gpu_transit.tasks.concepts import concepts
    from gpu_transit.tasks.descendants import descendants
    from gpu_transit.tasks.doctor import Check, doctor
    from gpu_transit.tasks.explain import explain
    from gpu_transit.tasks.explain.explanation import Explanation
    from gpu_transit.tasks.extract import extract
    from gpu_transit.tasks.features import features
    from gpu_transit.tasks.hypernyms import hypernyms
    from gpu_transit.tasks.hypernyms.finder import Finder
    from gpu_transit.tasks.merge import merge
    from gpu_transit.tasks.place import place
    from gpu_transit.tasks.prepare import prepare
    from gpu_transit.tasks.sample import sample
    from gpu_transit.tasks.score import score
    from gpu_transit.tasks.train import train
    from gpu_transit.taxonomy.graph import Taxonomy
    from gpu_transit.taxonomy.load import load

__all__ = [
    "EXAMPLE", "Audit", "Check", "Cleaning", "Completion", "DeviceError", "Explanation", "Finder", "InputError",
    "Model", "NotEnoughMemory", "Placements", "Report", "Taxonomy", "TransitError", "WorkerError", "__version__",
    "ancestors", "audit", "browse", "check", "clean", "complete", "concepts", "descendants", "doctor", "explain",
    "extract", "features", "hypernyms", "load", "load_model", "merge", "place", "prepare", "run", "sample", "score",
    "train",
]  # fmt: skip

_MODULES = {
    "Audit": "placing.review",
    "Check": "tasks.doctor",
    "Cleaning": "tasks.clean.cleaning",
    "Completion": "tasks.complete.completion",
    "Explanation": "tasks.explain.explanation",
    "Finder": "tasks.hypernyms.finder",
    "Model": "models.model",
    "Placements": "placing.placements",
    "Report": "tasks.check.graph_report",
    "Taxonomy": "taxonomy.graph",
    "load": "taxonomy.load",
    "load_model": "models.model",
    "run": "experiments.runner",
}
"""Every other name is a task, in the module of that name."""


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, f'tasks.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
