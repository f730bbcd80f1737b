"""Keeping sparse node features sparse."""

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.cache import read_once
from pyagc.ops.kernels import kernel, run_spans, suits_kernels
from pyagc.ops.pattern import Pattern, index_dtype
from pyagc.ops.sparse import SparseMatrix, sparse_arrays
from pyagc.ops.torch_internals import capturable, transforming

# A sparse product costs about as much as a dense one when a fifth of the values are set.
_MAX_DENSITY = 0.1
_MIN_COLUMNS = 256
_PROBED_ROWS = 64


@capturable
def compact_features(x: Tensor | SparseMatrix) -> Tensor | SparseMatrix:
    """`x` in the form that is quickest to multiply by a weight matrix.

    Torch sparse tensors become a :class:`SparseMatrix`. So do wide dense ones on the CPU that are
    mostly zeros and need no gradient. Anything else is returned as it is.
    """
    if isinstance(x, SparseMatrix):
        return x
    if x.layout != torch.strided:
        if x.requires_grad or x.is_cpu or transforming():
            return SparseMatrix.from_torch(x)
        copy = x.clone  # What is kept for `x` must not hold on to it.
        return read_once(x, "matrix", sparse_arrays(x), lambda: SparseMatrix.from_torch(copy()))
    if x.requires_grad or not suits_kernels(x) or x.dim() != 2 or x.size(1) < _MIN_COLUMNS:
        return x
    probe = x[:: max(1, len(x) // _PROBED_ROWS)]
    if probe.count_nonzero() >= _MAX_DENSITY * probe.numel():
        return x
    x = x.contiguous()
    indptr = torch.zeros(len(x) + 1, dtype=torch.int64)
    run_spans(_count, len(x), x, indptr[1:], grain=128)
    count = int(indptr.cumsum_(0)[-1])
    dtype = index_dtype(count, *x.shape)
    indices, values = torch.empty(count, dtype=dtype), x.new_empty(count)
    run_spans(_collect, len(x), x, indptr, indices, values, grain=128)
    return SparseMatrix(Pattern(indptr.to(dtype), indices, (len(x), x.size(1))), values)


@kernel
def _count(start: int, stop: int, x: np.ndarray, counts: np.ndarray) -> None:
    for i in range(start, stop):
        count = 0
        for j in range(x.shape[1]):
            count += x[i, j] != 0
        counts[i] = count


@kernel
def _collect(
    start: int,
    stop: int,
    x: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    for i in range(start, stop):
        entry = indptr[i]
        for j in range(x.shape[1]):
            if x[i, j] != 0:
                indices[entry], values[entry] = j, x[i, j]
                entry += 1
