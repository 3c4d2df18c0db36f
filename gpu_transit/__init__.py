"""Add the missing is-a edges to a taxonomy mined from text, on a GPU or a CPU. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gpu_transit.errors import DeviceError, InputError, NotEnoughMemory, TransitError, WorkerError
from gpu_transit.taxonomy import EXAMPLE
from gpu_transit.version import __version__

if TYPE_CHECKING:
    from gpu_transit.api.asking import ancestors, check, explain
    from gpu_transit.api.completing import Completion, complete
    from gpu_transit.api.doctor import Check, doctor
    from gpu_transit.api.learning import prepare, sample, train
    from gpu_transit.api.merging import merge
    from gpu_transit.api.scoring import features, score
    from gpu_transit.discovery.extraction import extract
    from gpu_transit.experiments.runner import run
    from gpu_transit.finders.finder import Finder, hypernyms
    from gpu_transit.models.model import Model, load_model
    from gpu_transit.questions.explanation import Explanation
    from gpu_transit.questions.report import Report
    from gpu_transit.taxonomy.graph import Taxonomy
    from gpu_transit.taxonomy.load import load

__all__ = [
    "EXAMPLE", "Check", "Completion", "DeviceError", "Explanation", "Finder", "InputError", "Model", "NotEnoughMemory",
    "Report", "Taxonomy", "TransitError", "WorkerError", "__version__", "ancestors", "check", "complete", "doctor",
    "explain", "extract", "features", "hypernyms", "load", "load_model", "merge", "prepare", "run", "sample", "score",
    "train",
]  # fmt: skip

_MODULES = {
    "api.asking": ["ancestors", "check", "explain"],
    "api.completing": ["Completion", "complete"],
    "api.doctor": ["Check", "doctor"],
    "api.learning": ["prepare", "sample", "train"],
    "api.merging": ["merge"],
    "api.scoring": ["features", "score"],
    "discovery.extraction": ["extract"],
    "experiments.runner": ["run"],
    "finders.finder": ["Finder", "hypernyms"],
    "models.model": ["Model", "load_model"],
    "questions.explanation": ["Explanation"],
    "questions.report": ["Report"],
    "taxonomy.graph": ["Taxonomy"],
    "taxonomy.load": ["load"],
}


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
