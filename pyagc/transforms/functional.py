"""The random masks behind the transforms. None rescales, and none edits a tensor in place."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from pyagc.ops import SparseMatrix, dropout
from pyagc.ops.negatives import sample_non_edges
from pyagc.utils.errors import InputError


def names(attrs: str | Iterable[str] | None) -> list[str]:
    """A list of the attributes named, of which a lone one may be given as a string."""
    return [attrs] if isinstance(attrs, str) else list(attrs or ())


def check_one_kind(data: Any, transform: object) -> None:
    """Refuse a graph without the ``edge_index`` of one kind of edge, which `transform` needs."""
    if not isinstance(data, Data) or data.edge_index is None:
        raise InputError(f"{type(transform).__name__} takes a Data with an edge_index.")


def _check_features(x: Any) -> None:
    if not isinstance(x, Tensor | SparseMatrix):
        raise InputError(f"Only tensors can be masked, not a {type(x).__name__}. Encode it first.")


def _map_values(x: Any, mask: Callable[[Tensor, Tensor], Tensor]) -> Any:
    """Sparse `x` with its stored values replaced by ``mask(values, their columns)``."""
    if isinstance(x, SparseMatrix):
        return x.with_values(mask(x.values, x.pattern.indices))
    if x.layout == torch.sparse_csr:
        values = mask(x.values(), x.col_indices())
        parts = x.crow_indices(), x.col_indices(), values, x.shape
        return torch.sparse_csr_tensor(*parts, check_invariants=False)
    coo = x.to_sparse_coo().coalesce()
    values = mask(coo.values(), coo.indices()[-1])
    return torch.sparse_coo_tensor(
        coo.indices(), values, x.shape, check_invariants=False, is_coalesced=True
    )


def _is_dense(x: Any) -> bool:
    return isinstance(x, Tensor) and x.layout == torch.strided


def mask_entries(x: Any, p: float) -> Any:
    """`x`, dense or sparse, with each entry zeroed with probability `p`."""
    if p == 0 or x is None:
        return x
    _check_features(x)
    if not _is_dense(x):
        return _map_values(x, lambda values, _: mask_entries(values, p))
    return dropout(x, p, rescale=False)


def mask_columns(x: Any, p: float) -> Any:
    """`x`, dense or sparse, with each column zeroed with probability `p`. A vector is one."""
    if p == 0:
        return x
    _check_features(x)
    drop = torch.rand(x.shape[-1] if len(x.shape) > 1 else 1) < p
    if _is_dense(x):
        return x.masked_fill(drop.to(x.device), 0)
    return _map_values(x, lambda values, col: values.masked_fill(drop.to(col.device)[col], 0))


def new_pairs(edge_index: Tensor, n_nodes: int, count: int) -> Tensor:
    """`count` distinct pairs of nodes with no edge either way, ``[2, count]``; all, if fewer."""
    pairs = edge_index.new_empty(2, 0)
    while pairs.size(1) < count:
        taken = torch.cat([edge_index, pairs], dim=1)
        taken = torch.cat([taken, taken.flip(0)], dim=1)
        drawn = sample_non_edges(taken, n_nodes, count - pairs.size(1))
        if not drawn.size(1):
            break
        codes = (drawn.amin(dim=0) * n_nodes + drawn.amax(dim=0)).unique()
        pairs = torch.cat([pairs, torch.stack([codes // n_nodes, codes % n_nodes])], dim=1)
    return pairs


def drop_edges(fields: Mapping[str, Any], p: float, attrs: Iterable[str]) -> dict[str, Any]:
    """What is left of ``edge_index``, ``edge_weight`` and `attrs` once edges are dropped.

    Each column of ``edge_index`` goes with probability `p`. Absent fields stay absent.
    """
    edge_index = fields.get("edge_index")
    if edge_index is None:
        return {}
    rows = {key: fields[key] for key in (*attrs, "edge_weight") if fields.get(key) is not None}
    if p == 0:
        return {"edge_index": edge_index, **rows}
    if not _is_dense(edge_index) or edge_index.shape[:-1] != (2,):
        raise InputError("To drop edges, edge_index must be a dense tensor of shape [2, edges].")
    m = edge_index.size(1)
    for key, value in rows.items():
        if len(value) != m:
            raise InputError(f"{key} has {len(value)} rows, but there are {m} edges.", option=key)
    kept = (torch.rand(m, device=edge_index.device) >= p).nonzero().flatten()
    return {
        "edge_index": torch.stack([ends.index_select(0, kept) for ends in edge_index]),
        **{key: value[kept] for key, value in rows.items()},
    }
