"""Where the entries of a sparse matrix stand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.kernels import as_array, kernel
from pyagc.utils.errors import InputError


def index_dtype(*sizes: int) -> torch.dtype:
    """The narrowest type of index that holds all `sizes`."""
    return torch.int32 if max(sizes) < 2**31 else torch.int64


def check_indices(index: Tensor, size: int) -> None:
    """Refuse an `index` that is not made of integers in ``range(size)``."""
    if index.is_floating_point() or index.dtype == torch.bool:
        raise InputError(f"Node indices must be integers, not {index.dtype}. Call .long().")
    if index.numel():
        low, high = map(int, torch.aminmax(index))
        if low < 0 or high >= size:
            raise InputError(
                f"Found the index {low if low < 0 else high}, but there are {size} nodes. "
                "Indices must count the rows of the features from 0."
            )


def plain_edges(edge_index: Tensor) -> Tensor:
    """A list of edges as an ordinary tensor, which PyG's ``EdgeIndex`` is not."""
    if edge_index.dim() != 2 or len(edge_index) != 2:
        raise InputError(
            f"edge_index must have the shape [2, edges], not {list(edge_index.shape)}."
        )
    return edge_index.as_tensor() if hasattr(edge_index, "as_tensor") else edge_index


@dataclass(frozen=True, eq=False)
class Pattern:
    """The structure of a CSR matrix, which many sets of values may share. It never changes."""

    indptr: Tensor
    indices: Tensor
    shape: tuple[int, int]

    @classmethod
    def from_pairs(
        cls, row: Tensor, col: Tensor, shape: tuple[int, int]
    ) -> tuple["Pattern", Tensor]:
        """The pattern of checked pairs, and for each of its entries the number of its pair."""
        dtype = index_dtype(len(row), *shape)
        row = row.to(dtype)
        indptr = row.new_zeros(shape[0] + 1)
        if row.is_cpu:
            indptr[1:] = torch.bincount(row, minlength=shape[0]).cumsum(0)
            order = torch.empty_like(row)
            _counting_sort(as_array(row), indptr.numpy().copy(), order.numpy())
        else:  # `bincount` would wait for the device.
            indptr[1:] = indptr[1:].index_add(0, row, torch.ones_like(row)).cumsum(0)
            order = row.argsort(stable=True)
        return cls(indptr, col.to(dtype).index_select(0, order), shape), order

    def take(self, rows: slice) -> tuple["Pattern", slice]:
        """The pattern of consecutive `rows`, and where their entries stand in this one."""
        if rows == slice(0, self.shape[0]):
            return self, slice(None)
        indptr = self.indptr[rows.start : rows.stop + 1]
        entries = slice(int(indptr[0]), int(indptr[-1]))
        shape = (len(indptr) - 1, self.shape[1])
        return Pattern(indptr - entries.start, self.indices[entries], shape), entries

    @cached_property
    def rows(self) -> Tensor:
        """The row of each entry."""
        with torch.inference_mode(False):  # what is kept may serve training later
            return torch.repeat_interleave(self.indptr.diff(), output_size=len(self.indices))

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The pattern of the transpose, and where each of its entries stands in this one."""
        with torch.inference_mode(False):
            return Pattern.from_pairs(self.indices, self.rows, (self.shape[1], self.shape[0]))


@kernel
def _counting_sort(keys: np.ndarray, free: np.ndarray, order: np.ndarray) -> None:
    for i in range(len(keys)):
        order[free[keys[i]]] = i
        free[keys[i]] += 1
