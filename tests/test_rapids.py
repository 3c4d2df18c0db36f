"""Our calls against the real RAPIDS packages, as far as they go without a GPU. Run with `--rapids`.

On a GPU, the rest of the suite and `doctor` run them in full.
"""

import inspect
from dataclasses import replace

import pytest

import gpu_transit as gt
from gpu_transit.models.svm import classifier
from gpu_transit.models.training import regressor


@pytest.fixture(autouse=True)
def _opted_in(request):
    if not request.config.getoption("--rapids"):
        pytest.skip("needs the gpu extra and --rapids")


def test_cuml_takes_the_papers_settings():
    forest = regressor("cuML", seed=7).set_params(n_bins=10)
    expected = {"n_estimators": 100, "max_depth": None, "max_features": "sqrt", "random_state": 7, "n_streams": 1}
    assert forest.get_params().items() >= (expected | {"n_bins": 10}).items()
    assert list(inspect.signature(forest.fit).parameters)[:2] == ["X", "y"]
    assert not inspect.signature(forest.as_treelite).parameters


def test_cudf_has_the_calls_that_intern():
    import cudf

    assert list(inspect.signature(cudf.Series.from_arrow).parameters) == ["array"]
    assert "sort" in inspect.signature(cudf.Series.factorize).parameters
    assert list(inspect.signature(cudf.Index.to_arrow).parameters) == ["self"]


def test_nvforest_gives_the_same_bits(paper_model):
    """nvForest also runs on a CPU, so this is the real library on our forest."""
    graph = gt.load(gt.EXAMPLE, device="cpu")
    through_nvforest = replace(graph, device=replace(graph.device, scoring="nvForest"))
    expected = gt.complete(graph, model=paper_model, top=10**6).edges
    assert gt.complete(through_nvforest, model=paper_model, top=10**6).edges.equals(expected)


def test_cudf_has_the_calls_that_group():
    import cudf

    assert list(inspect.signature(cudf.DataFrame.from_arrow).parameters) == ["table"]
    assert "as_index" in inspect.signature(cudf.DataFrame.groupby).parameters
    assert "preserve_index" in inspect.signature(cudf.DataFrame.to_arrow).parameters


def test_cuml_takes_the_settings_of_the_other_classifiers():
    from cuml.neighbors import KNeighborsClassifier

    settings = {"kernel": "rbf", "gamma": 0.25, "class_weight": "balanced"}
    machine = classifier("cuML", **settings)
    assert machine.get_params().items() >= settings.items()
    assert callable(machine.decision_function)
    assert KNeighborsClassifier(n_neighbors=5, weights="distance").get_params()["weights"] == "distance"
