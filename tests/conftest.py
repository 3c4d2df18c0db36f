import os
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings
from pretend_gpu import PretendGpus, forget_lasting_tables

import gpu_transit as gt
from gpu_transit.compute import choosing, primitives
from gpu_transit.compute.choosing import choose_device

HAS_GPU = torch.cuda.is_available()
if not HAS_GPU:
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=HealthCheck)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--rapids", action="store_true", help="also test against the installed RAPIDS packages")
    parser.addoption("--slow", action="store_true", help="also run the slow tests, and those on real data")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """`-m gpu` picks the tests that put a GPU to work."""
    for item in items:
        device = item.callspec.params.get("device", "cpu") if hasattr(item, "callspec") else "cpu"
        if "gpu" in item.fixturenames or device != "cpu":
            item.add_marker("gpu")
    if not config.getoption("--slow"):
        slow = [item for item in items if item.get_closest_marker("slow") or "data" in item.fixturenames]
        items[:] = [item for item in items if item not in slow]
        config.hook.pytest_deselected(items=slow)


@pytest.fixture
def pretend_gpus(monkeypatch):
    """Two GPUs without RAPIDS or a compiler for Triton."""
    if HAS_GPU:
        pytest.skip("there is a real GPU")
    monkeypatch.setattr(choosing, "find_spec", lambda name: None)
    with PretendGpus().installed(monkeypatch) as gpus:
        yield gpus
    forget_lasting_tables()  # they are on cards that are gone


@pytest.fixture
def gpu(request):
    """The name of the last GPU, which is not the current one if there are several. Without any, a pretend one."""
    if not HAS_GPU:
        request.getfixturevalue("pretend_gpus")
    torch.cuda.empty_cache()  # a cap holds only for memory that is not cached already
    return f"cuda:{torch.cuda.device_count() - 1}"


@pytest.fixture(params=["cpu", "Triton", "no kernels"])
def device(request, monkeypatch):
    """Every device. A pretend GPU runs Triton's kernels in its interpreter."""
    if request.param == "cpu":
        monkeypatch.setattr(primitives, "LEAST_COMPILED", 0)
        return choose_device("cpu")
    gpu = choose_device(request.getfixturevalue("gpu"))
    if request.param == "Triton" and not HAS_GPU:
        launcher = pytest.importorskip("triton.runtime.interpreter").InterpretedFunction
        monkeypatch.setattr(launcher, "run", request.getfixturevalue("pretend_gpus").checking_launches(launcher.run))
    return replace(gpu, kernels=request.param)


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
