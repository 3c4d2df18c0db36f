"""Every body of every primitive against sets and dictionaries, on awkward shapes."""

import os
import random
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import pyarrow as pa
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from gpu_transit.compute import compiled, interning, primitives
from gpu_transit.compute.interning import are_repeated
from gpu_transit.compute.rows import Rows
from gpu_transit.memory import format_size, parse_size

SIZE = 70


@pytest.fixture(autouse=True)
def _several_threads_and_buckets(monkeypatch):
    monkeypatch.setattr(compiled, "_LEAST_WORK", 8)
    monkeypatch.setattr(interning, "_BUCKET_ROWS", 3)


def random_lists(rng, height=SIZE):
    """Rows that are empty, short, and longer than a warp or two."""
    return [sorted(rng.sample(range(SIZE), rng.choice([0, 0, 1, 2, 5, 32, 33, SIZE]))) for _ in range(height)]


def tensor(values, device):
    return torch.tensor(list(values), dtype=torch.int32, device=device.torch)


def as_rows(lists, device):
    owners = tensor((row for row, columns in enumerate(lists) for _ in columns), device)
    return Rows.from_sorted(
        owners, tensor((column for columns in lists for column in columns), device), len(lists), SIZE
    )


@pytest.mark.parametrize(("seed", "minimum"), [(0, 1), (1, 3), (2, 12), (3, 100)])
def test_frequent_paths(device, seed, minimum):
    rng = random.Random(seed)
    first, second = random_lists(rng), random_lists(rng)
    starts, own = sorted(rng.sample(range(SIZE), 30)), [rng.randrange(-1, SIZE) for _ in range(SIZE)]
    paths = [(s, m, e) for s in starts for m in first[s] for e in second[m] if e not in second[s] and e != own[s]]
    sizes = Counter((s, e) for s, _, e in paths)

    one, two = as_rows(first, device), as_rows(second, device)
    most = tensor((sum(len(second[m]) for m in first[s]) for s in starts), device).long()
    got = primitives.frequent_paths(device, one, two, tensor(starts, device), most, tensor(own, device), minimum)
    steps = got.start[got.pair].tolist(), one.columns[got.first].tolist(), two.columns[got.second].tolist()
    assert list(zip(*steps, strict=True)) == [path for path in paths if sizes[path[::2]] >= minimum]
    assert got.end[got.pair].tolist() == steps[2]
    assert len(got.start) == sum(size >= minimum for size in sizes.values())


@pytest.mark.parametrize("order", [sorted, list])
@pytest.mark.parametrize("count", [0, 1, 400])
def test_overlaps_and_intersections(device, count, order):
    rng = random.Random(count)
    left, right = random_lists(rng), random_lists(rng)
    x, y = rng.choices(range(SIZE), k=count), order(rng.choices(range(SIZE), k=count))
    shared = [sorted(set(left[i]) & set(right[j])) for i, j in zip(x, y, strict=True)]
    arguments = device, as_rows(left, device), tensor(x, device), as_rows(right, device), tensor(y, device)
    assert primitives.overlaps(*arguments).tolist() == [len(columns) for columns in shared]
    got = primitives.intersections(*arguments)
    assert got.lengths().tolist() == [len(columns) for columns in shared]
    assert got.columns.tolist() == [column for columns in shared for column in columns]


@pytest.mark.parametrize("count", [0, 1, 90])
def test_mean_similarities_are_exact(device, count):
    rng, bits = random.Random(count), primitives.UNIT_BITS
    vectors = [[{d: rng.randrange(1 << bits - 4) for d in row} for row in random_lists(rng)] for _ in range(2)]
    spaces = []
    for side in vectors:
        rows, weights = as_rows(side, device), tensor((w for vector in side for w in vector.values()), device)
        inverted, order = rows.transpose()
        spaces.append(primitives.Space(rows, weights, inverted, weights[order]))
    lists = random_lists(rng, 9)
    items, chosen = sorted(rng.choices(range(12), k=count)), rng.choices(range(9), k=count)

    def similarity(x, y):
        s, t = (sum(w * side[y].get(d, 0) for d, w in side[x].items()) >> bits for side in vectors)
        return s + t - (s * t >> bits)

    got = primitives.mean_similarities(
        device, tuple(spaces), tensor(items, device), as_rows(lists, device), tensor(chosen, device)
    )
    for mean, x, row in zip(got.tolist(), items, chosen, strict=True):
        assert mean == sum(similarity(x, y) for y in lists[row]) / (max(len(lists[row]), 1) << bits)


COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from gpu_transit.compute import triton_kernels as module

constants = {"TILES": module.TILES, "LANES": module.LANES}
types = dict.fromkeys(["columns", "weights", "scale", "words", "cells_before"], "*i32")
types |= {"count": "i32"} | dict.fromkeys(constants, "constexpr")
for kernel in (module.mark_cells_kernel, module.add_products_kernel, module.sum_lists_kernel):
    source = ASTSource(kernel, {name: types.get(name, "*i64") for name in kernel.arg_names}, constants)
    print(".target sm_90" in triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["ptx"])
"""


@pytest.mark.skipif(not find_spec("triton"), reason="no Triton")
def test_the_kernels_compile_for_an_h100():
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    run = subprocess.run([sys.executable, "-c", COMPILE], env=environment, capture_output=True, text=True)
    assert run.stdout.split() == ["True", "True", "True"], run.stderr


@given(
    st.sampled_from(["", "http://example.org/", "12345678"]),
    st.lists(st.lists(st.text("ab\0é", max_size=12), max_size=150), min_size=1, max_size=3).filter(any),
)
@example("", [["same prefix, long tail 1", "same prefix, long tail 2"] * 70, [""]])
def test_interning_numbers_strings_in_their_order(prefix, chunks):
    chunks = [[prefix + text for text in chunk] for chunk in chunks]
    terms, codes = interning.intern_with_arrow([pa.array(["cut off", *chunk])[1:] for chunk in chunks])
    strings = [text for chunk in chunks for text in chunk]
    assert terms.to_pylist() == sorted(set(strings), key=str.encode)
    assert terms.take(codes).to_pylist() == strings


@pytest.mark.parametrize(("text", "size"), [("12GB", 12 * 10**9), ("1.5 gib", 3 << 29), ("500m", 5 * 10**8), ("7B", 7)])
def test_memory_sizes(text, size):
    assert parse_size(text) == size
    assert parse_size(format_size(size)) >= size


@given(st.lists(st.text("ab\0é", max_size=3).map(lambda text: text * 7) | st.text("ab", max_size=2), min_size=1))
def test_repeated_strings_are_found(strings):
    found = are_repeated(pa.array(["cut off", *strings])[1:])
    assert found.tolist() == [strings.count(one) > 1 for one in strings]
