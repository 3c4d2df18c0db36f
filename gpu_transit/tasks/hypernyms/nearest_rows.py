"""Exact nearest neighbours among vectors of bytes."""

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gpu_transit.compute.exact import BYTE, unit_rows
from gpu_transit.models.student import student_on

_PRODUCTS = 1 << 22  # at a time


def topics(phrases: pa.Array, device: torch.device) -> Tensor:
    """[phrases, dimensions] The mean of each one's words in the student, at length 1. Related phrases lie close."""
    student = student_on(device)
    return unit_rows(student.bags(phrases).means(student.vectors))[0]


def as_columns(vectors: Tensor) -> Tensor:
    """From rows of bytes, for `nearest`."""
    return vectors.float().T.contiguous()


def nearest(vectors: Tensor, columns: Tensor, count: int) -> csr_array:
    """[vectors, columns] The `count` greatest products of each. A tie for the last place is left out on any device."""
    width = columns.shape[1]
    if not len(vectors) or not width:
        return csr_array((len(vectors), width))
    best = [(part.float() @ columns).topk(min(count + 1, width)) for part in vectors.split(_PRODUCTS // width + 1)]
    products = torch.cat([part.values for part in best]).cpu().numpy().astype(np.float64)
    places = torch.cat([part.indices for part in best]).cpu().numpy()
    is_kept = products > (products[:, -1:] if width > count else -np.inf)
    offsets = np.r_[0, is_kept.sum(1).cumsum()]
    return csr_array((products[is_kept] / BYTE**2, places[is_kept], offsets), (len(vectors), width)).sorted_indices()
