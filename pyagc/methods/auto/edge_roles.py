"""Groups whose members link to the same others, and not to each other."""

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from pyagc.graph import Adjacency
from pyagc.methods.auto.chance import rewired
from pyagc.ops.propagation import degrees
from pyagc.partition.kmeans.restarts import kmeans
from pyagc.utils.arrays import unit_rows
from pyagc.utils.runtime import Runtime

_MOST_AXES = 12
_LEAST_NODES = 30  # In fewer, roles cannot be told from chance.
_MARGIN = 1.12  # How far an eigenvalue must pass the lowest of a rewired graph.
_TOLERANCE = 1e-2
_RESTARTS = 10


def find_roles(adjacency: Adjacency, runtime: Runtime) -> np.ndarray | None:
    """A role for each node, or None if the graph shows no more of them than a rewired one.

    Just as communities give the normalised adjacency large positive eigenvalues, r + 1 roles give
    it r large negative ones.
    """
    if adjacency.n_nodes < _LEAST_NODES or adjacency.n_edges < adjacency.n_nodes:
        return None
    rng = np.random.default_rng(runtime.seed)
    chance = _lowest(rewired(adjacency, rng), 1, rng)[0].min(initial=0)
    values, vectors = _lowest(adjacency, _MOST_AXES, rng)
    axes = vectors[:, values < _MARGIN * chance]
    if chance == 0 or axes.shape[1] == 0:
        return None
    rows = unit_rows(np.ascontiguousarray(axes, np.float32))
    labels = kmeans(rows, axes.shape[1] + 1, _RESTARTS, runtime)[1][0]
    return np.unique(labels, return_inverse=True)[1].astype(adjacency.indices.dtype)


def _lowest(
    adjacency: Adjacency, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest eigenpairs. Degrees are raised by their mean, or every twig would have one."""
    total = degrees(adjacency.indptr, adjacency.weights)
    matrix, scale = adjacency.to_scipy(), (total + total.mean()) ** -0.5
    operator = LinearOperator(matrix.shape, lambda v: scale * (matrix @ (scale * v.ravel())))
    try:
        return eigsh(
            operator, count, which="SA", v0=rng.standard_normal(len(scale)), tol=_TOLERANCE
        )
    except ArpackNoConvergence as partial:
        return partial.eigenvalues, partial.eigenvectors
