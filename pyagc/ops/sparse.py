"""A CSR matrix that multiplies dense tensors, with gradients for both."""

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.kernels import suits_row_kernels
from pyagc.ops.pattern import Pattern, check_indices, index_dtype
from pyagc.ops.products import SparseProduct, full_precision
from pyagc.ops.torch_internals import coo_arrays, eager
from pyagc.utils.errors import InputError


class SparseMatrix:
    """A CSR matrix on any device. Repeated entries add up.

    ``matrix @ dense`` takes ``[columns, ...]`` and gives ``[rows, ...]``. It is differentiable in
    `dense` and in the values, and makes no tensor of entries × channels. Build one with a
    ``from_`` method or with :func:`normalized_adjacency`.

    Attributes:
        pattern: ``indptr``, ``indices`` and ``rows`` (the row of each entry), int32 where it fits.
        values: ``[entries]``; or ``[entries, heads]``, to multiply ``[columns, heads, channels]``.
    """

    # Not a frozen dataclass: torch.compile would take that for a constant and trace into `@`.
    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern = pattern
        self.values = values

    @classmethod
    def from_edges(
        cls, row: Tensor, col: Tensor, values: Tensor | None, shape: tuple[int, int]
    ) -> "SparseMatrix":
        """The matrix with `values` (ones if None) at ``(row, col)``."""
        values = torch.ones(len(row), device=row.device) if values is None else values
        if not len(row) == len(col) == len(values):
            raise InputError(f"Got {len(row)} rows, {len(col)} columns and {len(values)} values.")
        check_indices(row, shape[0])
        check_indices(col, shape[1])
        pattern, order = Pattern.from_pairs(row, col, shape)
        return cls(pattern, values.index_select(0, order))

    @classmethod
    def from_csr(
        cls,
        indptr: Tensor | np.ndarray,
        indices: Tensor | np.ndarray,
        values: Tensor | np.ndarray | None,
        shape: tuple[int, int],
    ) -> "SparseMatrix":
        """The matrix of raw CSR arrays; numpy arrays are copied. `values` default to ones."""
        indptr, indices = _adopted(indptr), _adopted(indices)
        count = len(indices)
        values = torch.ones(count, device=indices.device) if values is None else _adopted(values)
        spans = len(indptr) == shape[0] + 1 and indptr[0] == 0 and indptr[-1] == count
        if not spans or len(values) != count or (indptr.diff() < 0).any():
            raise InputError(f"These are not the CSR arrays of a matrix of shape {shape}.")
        check_indices(indices, shape[1])
        dtype = index_dtype(count, *shape)
        pattern = Pattern(indptr.to(dtype, copy=True), indices.to(dtype, copy=True), shape)
        return cls(pattern, values)

    @classmethod
    def from_torch(cls, matrix: Tensor) -> "SparseMatrix":
        """The matrix of a two-dimensional tensor of any layout."""
        shape = (matrix.size(0), matrix.size(1))
        if matrix.layout == torch.sparse_csr:
            return cls.from_csr(matrix.crow_indices(), matrix.col_indices(), matrix.values(), shape)
        matrix = matrix.to_sparse_coo().coalesce()
        row, col = matrix.indices()
        return cls.from_edges(row, col, matrix.values(), shape)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.pattern.shape

    def with_values(self, values: Tensor) -> "SparseMatrix":
        """The same pattern with other `values`."""
        return SparseMatrix(self.pattern, values)

    def t(self) -> "SparseMatrix":
        """The transpose. Its pattern is worked out once."""
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.index_select(0, order))

    def to(self, device: torch.device | str) -> "SparseMatrix":
        """The matrix on `device`."""
        indptr, indices = self.pattern.indptr.to(device), self.pattern.indices.to(device)
        if indptr is self.pattern.indptr:
            return self
        return SparseMatrix(Pattern(indptr, indices, self.shape), self.values.to(device))

    def row_sums(self) -> Tensor:
        """The sum of each row."""
        sums = self.values.new_zeros(self.shape[0], *self.values.shape[1:])
        return sums.index_add(0, self.pattern.rows, self.values)

    def to_dense(self) -> Tensor:
        """The matrix as a dense tensor."""
        dense = self.values.new_zeros(*self.shape, *self.values.shape[1:])
        place = (self.pattern.rows, self.pattern.indices)
        return dense.index_put(place, self.values, accumulate=True)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _multiply(self, dense)


@eager
def _multiply(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    heads = matrix.values.shape[1:]
    if dense.shape[: 1 + len(heads)] != (matrix.shape[1], *heads):
        raise InputError(
            f"Cannot multiply a sparse matrix of shape {[*matrix.shape, *heads]} "
            f"by a tensor of shape {list(dense.shape)}."
        )
    dtype = full_precision(dense.dtype)
    values = matrix.values.to(dtype).view(len(matrix.values), heads.numel())
    channels = dense.shape[1 + len(heads) :].numel()
    operand = dense if suits_row_kernels(dense) else dense.to(dtype)
    operand = operand.reshape(len(dense), heads.numel(), channels)
    out = SparseProduct.apply(values, operand, matrix.pattern)
    out = out.view(matrix.shape[0], *dense.shape[1:])
    return out.to(dense.dtype) if dense.is_floating_point() else out


def sparse_arrays(matrix: Tensor) -> list[Tensor]:
    """All the memory that defines a torch sparse tensor, with the values last."""
    if matrix.is_sparse:
        return coo_arrays(matrix)
    if matrix.layout in (torch.sparse_csr, torch.sparse_bsr):
        return [matrix.crow_indices(), matrix.col_indices(), matrix.values()]
    return [matrix.ccol_indices(), matrix.row_indices(), matrix.values()]


def _adopted(array: Tensor | np.ndarray) -> Tensor:
    """A tensor as it is, or a copy of a numpy array, which may be a read-only memory map."""
    return array if isinstance(array, Tensor) else torch.from_numpy(np.array(array))
