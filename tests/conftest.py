import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings
from placement import ELSEWHERE, SecondDevice, launch_checked

import gpu_transit as gt
from gpu_transit.compute.device import choose_device

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=HealthCheck)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--rapids", action="store_true", help="also test against the installed RAPIDS packages")


@pytest.fixture(params=["cpu", "cuda", "interpreted"])
def device(request, monkeypatch):
    """Every device. `interpreted` runs the GPU's code without one: Triton's interpreter, on a pretend device."""
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    if request.param != "interpreted":
        yield choose_device(request.param)
        return
    if torch.cuda.is_available() or not find_spec("triton"):
        pytest.skip("Triton's interpreter stands in only where Triton is installed and there is no GPU")
    from triton.runtime.interpreter import InterpretedFunction

    monkeypatch.setattr(InterpretedFunction, "run", launch_checked(InterpretedFunction.run))
    with SecondDevice():
        yield replace(choose_device("cpu"), torch=ELSEWHERE, kernels="Triton")


@pytest.fixture(scope="session")
def example():
    return gt.load(gt.EXAMPLE)


@pytest.fixture(scope="session")
def paper_model(example):
    return gt.train(example, method="paper")


@pytest.fixture(scope="session")
def data():
    """Real data that cannot be redistributed; docs/development.md lists it."""
    folder = Path(os.environ.get("GPU_TRANSIT_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("no real data; set GPU_TRANSIT_DATA")
    return folder


@pytest.fixture(scope="session")
def hearst(data):
    return gt.load(data / "hearst/hearst_counts.txt.gz")
