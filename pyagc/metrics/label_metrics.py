"""How well clusters agree with known classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as skm

from pyagc.metrics.arguments import as_labels, metric_names
from pyagc.utils.errors import InputError
from pyagc.utils.process_state import warning_filter_lock


def _purity(classes: np.ndarray, clusters: np.ndarray) -> float:
    overlap = skm.cluster.contingency_matrix(classes, clusters, sparse=True)
    return overlap.max(axis=0).sum() / len(classes)


_UNMATCHED = {
    "NMI": skm.normalized_mutual_info_score,
    "AMI": skm.adjusted_mutual_info_score,
    "ARI": skm.adjusted_rand_score,
    "Homo": skm.homogeneity_score,
    "Comp": skm.completeness_score,
    "Purity": _purity,
}
_MATCHED = ("ACC", "F1")


def _matched_scores(classes: np.ndarray, clusters: np.ndarray) -> dict[str, float]:
    overlap = skm.cluster.contingency_matrix(classes, clusters)
    f1 = 2 * overlap / np.add.outer(overlap.sum(1), overlap.sum(0))
    # F1 adds less than one node in all. It only breaks ties, which the clusters' names would.
    pairs = linear_sum_assignment(overlap + f1 / (len(overlap) + 1), maximize=True)
    return {"ACC": overlap[pairs].sum() / len(classes), "F1": f1[pairs].sum() / len(overlap)}


def _labelled(classes: np.ndarray) -> np.ndarray:
    if classes.dtype.kind in "if":
        return classes >= 0
    if classes.dtype.kind == "O":
        known = [isinstance(c, str) or (c is not None and c >= 0) for c in classes]
        return np.array(known, dtype=bool)
    return np.ones(len(classes), dtype=bool)


def label_metrics(
    y_true: Any, y_pred: Any, metrics: str | Sequence[str] = ("NMI", "ARI", "ACC", "F1")
) -> dict[str, float]:
    """Score clusters against classes. Renaming the clusters changes no score.

    Args:
        y_true: Each node's class, as a tensor, an array or a list. Nodes whose class is negative
            or NaN are left out.
        y_pred: Each node's cluster.
        metrics: Any of ``NMI``, ``AMI``, ``ARI``, ``Homo`` and ``Comp``, as in scikit-learn; of
            ``ACC`` and ``F1``, the accuracy and the mean F1 over classes under the best
            one-to-one matching of clusters to classes; and ``Purity``, the share of nodes that
            are of their cluster's commonest class.

    Returns:
        The scores asked for, as fractions.

    Example:
        >>> label_metrics([0, 0, 1, 1], [1, 1, 0, 1], ["ACC"])
        {'ACC': 0.75}
    """
    names = metric_names(metrics, [*_UNMATCHED, *_MATCHED])
    classes, clusters = as_labels(y_true, "y_true"), as_labels(y_pred, "y_pred")
    if len(classes) != len(clusters):
        raise InputError(f"y_true has {len(classes)} labels, but y_pred has {len(clusters)}.")
    labelled = _labelled(classes)
    if not labelled.any():
        raise InputError("No node of y_true has a label, so there is nothing to score against.")
    classes, clusters = (
        np.unique(labels[labelled], return_inverse=True)[1] for labels in (classes, clusters)
    )
    with warning_filter_lock():
        scores = {name: _UNMATCHED[name](classes, clusters) for name in names if name in _UNMATCHED}
    if any(name in _MATCHED for name in names):
        scores |= _matched_scores(classes, clusters)
    return {name: float(scores[name]) for name in names}
