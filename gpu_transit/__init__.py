"""Add the missing is-a edges to a taxonomy mined from text, on a GPU or a CPU. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gpu_transit.errors import DeviceError, InputError, NotEnoughMemory, TransitError
from gpu_transit.taxonomy import EXAMPLE

if TYPE_CHECKING:
    from gpu_transit.api import Completion, complete, features, sample, score, train
    from gpu_transit.diagnosis import Check, doctor
    from gpu_transit.discovery.extraction import extract
    from gpu_transit.experiments.runner import run
    from gpu_transit.finders.finder import Finder, hypernyms
    from gpu_transit.models.model import Model, load_model
    from gpu_transit.taxonomy.graph import Taxonomy
    from gpu_transit.taxonomy.load import load

__version__ = "0.1.0"
__all__ = [
    "EXAMPLE",
    "Check",
    "Completion",
    "DeviceError",
    "Finder",
    "InputError",
    "Model",
    "NotEnoughMemory",
    "Taxonomy",
    "TransitError",
    "complete",
    "doctor",
    "extract",
    "features",
    "hypernyms",
    "load",
    "load_model",
    "run",
    "sample",
    "score",
    "train",
]

_HOMES = {
    "Check": "diagnosis",
    "Finder": "finders.finder",
    "hypernyms": "finders.finder",
    "run": "experiments.runner",
    "Model": "models.model",
    "Taxonomy": "taxonomy.graph",
    "doctor": "diagnosis",
    "extract": "discovery.extraction",
    "load": "taxonomy.load",
    "load_model": "models.model",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)
