import os
from dataclasses import replace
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


@pytest.fixture(params=["cpu", "cuda", "interpreted", "without Triton"])
def device(request, monkeypatch):
    """Every device. Without a GPU, the last two run the GPU's code on a pretend device."""
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    if request.param in ("cpu", "cuda"):
        yield choose_device(request.param)
        return
    if torch.cuda.is_available():
        if request.param == "interpreted":
            pytest.skip("the GPU itself runs the kernels")
        yield replace(choose_device("cuda"), kernels="no kernels")
        return
    if request.param == "interpreted":
        launcher = pytest.importorskip("triton.runtime.interpreter").InterpretedFunction
        monkeypatch.setattr(launcher, "run", launch_checked(launcher.run))
    with SecondDevice():
        kernels = "Triton" if request.param == "interpreted" else "no kernels"
        yield replace(choose_device("cpu"), torch=ELSEWHERE, kernels=kernels)


@pytest.fixture(scope="session")
def example():
    return gt.load(gt.EXAMPLE)


@pytest.fixture(scope="session")
def paper_model(example):
    return gt.train(example, method="paper")


@pytest.fixture(scope="session")
def default_model(example):
    return gt.train(example)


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
