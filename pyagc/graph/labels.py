"""A graph's labels and splits, from the arrays in which datasets state them."""

from typing import Any

import numpy as np
import scipy.sparse as sp

_LARGEST_EXACT_FLOAT = 2.0**53


def positions(values: np.ndarray, n_nodes: int, what: str) -> np.ndarray:
    """`values` as integers, once each is known to number a node."""
    values = np.asarray(values)
    if values.dtype.kind not in "iu" and not np.array_equal(values, np.floor(values)):
        raise ValueError(f"{what} must hold whole numbers")
    if values.size and not 0 <= values.min() <= values.max() < n_nodes:
        wrong = values.min() if values.min() < 0 else values.max()
        raise ValueError(f"{what} names node {wrong}, but the nodes are 0 to {n_nodes - 1}")
    return values if values.dtype in (np.int32, np.int64) else values.astype(np.int64)


def mask_splits(masks: dict[str, np.ndarray], n_nodes: int) -> dict[str, np.ndarray]:
    """Node positions from boolean masks; of several splits, the first."""
    splits = {}
    for name, mask in masks.items():
        if mask.ndim == 2:
            mask = mask[0] if mask.shape[1] == n_nodes else mask[:, 0]
        if mask.shape != (n_nodes,):
            raise ValueError(f"the {name} mask has {mask.size} entries for {n_nodes} nodes")
        splits[name] = np.flatnonzero(mask)
    return splits


def one_class_each(values: Any, n_nodes: int) -> np.ndarray | None:
    """A class per node from a vector or a one-hot matrix, dense or sparse; else None."""
    shape = values.shape
    if shape in ((n_nodes,), (n_nodes, 1), (1, n_nodes)):
        labels = (values.toarray() if sp.issparse(values) else np.array(values)).ravel()
        if labels.dtype.kind != "f":
            return labels
        known = np.isfinite(labels)
        if (labels[known] % 1 == 0).all() and (np.abs(labels[known]) < _LARGEST_EXACT_FLOAT).all():
            return np.where(known, labels, -1).astype(np.int64)
    elif len(shape) == 2 and shape[0] == n_nodes and values.dtype.kind in "biuf":
        nodes, classes = (values > 0).nonzero()
        if len(np.unique(nodes)) == len(nodes):
            labels = np.full(n_nodes, -1)
            labels[nodes] = classes
            return labels
    return None
