"""A random forest regressor that gives the same bits wherever it is scored."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import treelite
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.events import stage
from gpu_transit.models.walk import LEAF, Nodes, walk

LEAF_UNIT = 1 << 16
"""Leaves are multiples of 1 / LEAF_UNIT in [-1, 1]. Then float32 adds up to `MAX_TREES` exactly, in any order."""
MAX_TREES = 100

_LESS_OR_EQUAL = 3  # Treelite's code for the operator


class Forest:
    """A Treelite forest over named features."""

    def __init__(self, model: treelite.Model, features: Sequence[str]) -> None:
        """Takes over `model` and rounds it in place. Raises `ValueError` if it is not a forest of ours."""
        self.model, self.features = model, tuple(features)
        self.scale = model.num_tree * LEAF_UNIT
        self._nodes = _round_and_flatten(model, len(self.features))
        self._on_gpu: dict[torch.device, Any] = {}

    def to_bytes(self) -> bytes:
        return self.model.serialize_bytes()

    @staticmethod
    def from_bytes(content: bytes, features: Sequence[str]) -> "Forest":
        try:
            return Forest(treelite.Model.deserialize_bytes(content), features)
        except treelite.TreeliteError as error:
            raise ValueError(error) from None

    def votes(self, device: Device, table: Tensor) -> Tensor:
        """The prediction for each row of [rows, features], times `scale`, as int32."""
        with stage("forest"):
            if device.scoring == "Numba" or not len(table):
                return torch.from_numpy(walk(self._nodes, table.T.contiguous().cpu().numpy())).to(table.device)
            return self._nvforest_votes(table.contiguous())

    def _nvforest_votes(self, table: Tensor) -> Tensor:
        import nvforest

        if table.device not in self._on_gpu:
            # nvForest's own Treelite may be an older 4.x, which warns although it reads any 4.x.
            warnings.filterwarnings("ignore", r"(?s).*Currently running Treelite version")
            self._on_gpu[table.device] = nvforest.load_from_treelite_model(
                self.model,
                device="gpu" if table.is_cuda else "cpu",
                device_id=table.device.index,
                layout="depth_first",
                default_chunk_size=32,
                precision="single",
            )
        if table.is_cuda:
            torch.cuda.synchronize(table.device)  # nvForest has its own stream, and waits for it before it returns
        mean = torch.from_dlpack(self._on_gpu[table.device].predict(table))
        return (mean.view(-1).double() * self.scale).round().int()


def _round_and_flatten(model: treelite.Model, features: int) -> Nodes:
    header = model.get_header_accessor()
    averages = header.get_field("average_tree_output")[0] and not header.get_field("base_scores").any()
    plain = header.get_field("postprocessor") == "identity" and header.get_field("num_class").tolist() == [1]
    if not (averages and plain and 0 < model.num_tree <= MAX_TREES and model.num_feature == features):
        raise ValueError("it is not an averaging regressor over the listed features")

    roots, splits, first = [], [], 0
    for tree in map(model.get_tree_accessor, range(model.num_tree)):
        left, right, feature = (tree.get_field(name) for name in ("cleft", "cright", "split_index"))
        threshold, value = tree.get_field("threshold"), tree.get_field("leaf_value")
        is_split = left >= 0
        split = np.flatnonzero(is_split)
        children = np.stack([left[split], right[split]])
        # The compiled walk checks no bounds, so a file must not be able to send it astray.
        is_tree = (children > split).all() and np.array_equal(np.sort(children, None), np.arange(1, len(left)))
        is_usable = (tree.get_field("cmp")[split] == _LESS_OR_EQUAL).all() and (abs(value[~is_split]) <= 1).all()
        if not (is_tree and is_usable and (feature[split].astype(np.uint32) < features).all()):
            raise ValueError("one of its trees is malformed")

        # Features are float32. Rounding a threshold down keeps every comparison; rounding to nearest does not.
        nearest = threshold.astype(np.float32)
        lowered = np.where(nearest > threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        units = np.where(is_split, 0, value * LEAF_UNIT).round()
        tree.set_field("threshold", lowered.astype(threshold.dtype))
        tree.set_field("leaf_value", (units / LEAF_UNIT).astype(value.dtype))

        code = np.where(is_split, first + is_split.cumsum() - 1, LEAF + units.astype(np.int64))
        roots.append(code[0])
        splits.append(np.stack([feature[split], lowered[split].view(np.int32), *code[children]], 1))
        first += len(split)
    return Nodes(np.array(roots, np.int32), np.concatenate(splits).astype(np.int32))
