"""Run each back end on the bundled taxonomy and hold it to the CPU."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import torch
import treelite
from torch import Tensor

from gpu_transit.api.completing import complete
from gpu_transit.compute.device import Device, choose_device
from gpu_transit.events import quiet
from gpu_transit.taxonomy import EXAMPLE
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.load import load_on
from gpu_transit.transitivity.features import Features
from gpu_transit.transitivity.labels import labelled_triples
from gpu_transit.transitivity.paper import train_paper
from gpu_transit.version import versions

_MIN_CORRELATION = 0.8  # between two forests that were trained on the same rows by different libraries


class Check(NamedTuple):
    name: str
    status: Literal["ok", "absent", "FAILED"]
    detail: str


class _Disagreement(Exception):
    pass


def doctor(device: str = "auto") -> list[Check]:
    """Check the CPU and then every GPU, or only the one that is named. Having no GPU is no failure."""
    names = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if device == "auto" else [device]
    gpus = [chosen for chosen in map(choose_device, names) if chosen.torch.type == "cuda"]
    libraries = ", ".join(f"{name} {number}" for name, number in versions().items() if name != "code")
    with quiet():
        reference = Reference()
        checks = [Check("cpu", "ok", libraries), _run("cpu: Numba forest", reference.check_walk)]
        for gpu in gpus:
            checks += [Check(str(gpu.torch), "ok", torch.cuda.get_device_name(gpu.torch)), *reference.compare(gpu)]
    if not gpus and device == "auto":
        checks.append(Check("cuda", "absent", "no GPU found" if torch.version.cuda else "this torch has no CUDA"))
    return checks


class Reference:
    """What the CPU gives for the bundled taxonomy."""

    def __init__(self) -> None:
        self._cpu = choose_device("cpu")
        graph = load_on(EXAMPLE, self._cpu)
        self._terms, self._table = graph.terms, _training_table(graph)
        self._model = train_paper(graph, seed=0)
        self._forest = self._model.forests["triples"]
        self._votes = self._forest.votes(self._cpu, self._table)
        self._edges = complete(graph, model=self._model, top=10**6).edges

    def check_walk(self) -> str:
        expected = torch.from_numpy(treelite.gtil.predict(self._forest.model, self._table.double().numpy()))
        _require_close(self._votes / self._forest.scale, expected.flatten(), "votes")
        return f"{len(self._votes):,} votes equal Treelite's own"

    def compare(self, device: Device) -> Iterator[Check]:
        """One back end at a time, with the CPU's libraries doing the other jobs."""
        plain = replace(self._cpu, torch=device.torch, memory=device.memory, kernels=device.kernels)
        yield _run(f"{device.torch}: torch + {device.kernels}", lambda: self._check_features(plain))
        for job, library, check in (
            ("tables", "cuDF", self._check_terms),
            ("training", "cuML", self._check_training),
            ("scoring", "nvForest", self._check_scoring),
        ):
            if getattr(device, job) == library:
                chosen = replace(plain, **{job: library})  # type: ignore[arg-type]
                yield _run(f"{device.torch}: {library}", lambda: check(chosen))  # noqa: B023
            else:
                detail = f"{getattr(device, job)} stands in; the gpu extra brings it"
                yield Check(f"{device.torch}: {library}", "absent", detail)

    def _check_features(self, device: Device) -> str:
        graph = load_on(EXAMPLE, device)
        with graph.device.in_use():
            _require_close(_training_table(graph), self._table, "features")
        if not complete(graph, model=self._model, top=10**6).edges.equals(self._edges):
            raise _Disagreement("the ranked candidates differ from the CPU's")
        return f"features and {len(self._edges):,} ranked candidates equal the CPU's"

    def _check_terms(self, device: Device) -> str:
        graph = load_on(EXAMPLE, device)
        if not graph.terms.equals(self._terms) or not torch.equal(graph.count.cpu(), load_on(EXAMPLE, self._cpu).count):
            raise _Disagreement("the graph differs from Arrow's")
        return f"{len(graph.terms):,} terms are numbered as Arrow numbers them"

    def _check_training(self, device: Device) -> str:
        with device.in_use():
            forest = train_paper(load_on(EXAMPLE, device), seed=0).forests["triples"]
        correlation = float(torch.stack([forest.votes(self._cpu, self._table), self._votes]).double().corrcoef()[0, 1])
        if not correlation >= _MIN_CORRELATION:
            raise _Disagreement(f"its votes correlate with scikit-learn's at only {correlation:.2f}")
        return f"its votes correlate with scikit-learn's at {correlation:.2f}"

    def _check_scoring(self, device: Device) -> str:
        with device.in_use():
            votes = self._forest.votes(device, self._table.to(device.torch))
        _require_close(votes / self._forest.scale, self._votes / self._forest.scale, "votes")
        return f"{len(votes):,} votes equal the CPU's"


def _training_table(graph: Taxonomy) -> Tensor:
    labelled = labelled_triples(graph)
    return Features(graph).table(labelled.lower, labelled.upper)


def _require_close(got: Tensor, expected: Tensor, what: str) -> None:
    if got.shape != expected.shape or not torch.allclose(got.cpu().double(), expected.double(), atol=1e-6):
        raise _Disagreement(f"the {what} differ from the reference")


def _run(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", check())
    except Exception as error:  # a broken driver or library can raise anything, and reporting it is the job
        kind = "" if isinstance(error, _Disagreement) else f"{type(error).__name__}: "
        return Check(name, "FAILED", kind + " ".join(str(error).split())[:300])
