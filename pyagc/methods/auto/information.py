"""How much two labellings of the same rows tell of each other."""

import numpy as np


def entropy(labels: np.ndarray) -> float:
    """That of the shares of the whole-number `labels`, in nats."""
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-shares @ np.log(shares))


def mutual_information(a: np.ndarray, b: np.ndarray) -> float:
    """Of labels from 0. scikit-learn's costs a fit a tenth of its time, in checking its input."""
    return entropy(a) + entropy(b) - entropy(a.astype(np.int64) * (int(b.max()) + 1) + b)
