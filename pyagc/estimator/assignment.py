"""From a method's output to numbered clusters, by its own head or from its embedding."""

from dataclasses import dataclass

import numpy as np

from pyagc.methods import Output
from pyagc.partition.boundaries import numbers_by_size
from pyagc.partition.kmeans.restarts import cluster_stability
from pyagc.partition.levels import find_levels
from pyagc.partition.nested import Level, Partition
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State


@dataclass(frozen=True, eq=False)
class Assignment:
    """The clusters of the training graph, and the rule that puts other nodes into them.

    Attributes:
        partition: The clusters, at each level.
        head_outputs: If the method assigns nodes itself, its outputs in the order of the clusters.
    """

    partition: Partition
    head_outputs: np.ndarray | None = None

    @classmethod
    def fit(
        cls, output: Output, n_clusters: int | None, plain_kmeans: bool, runtime: Runtime
    ) -> "Assignment":
        """Cluster the training graph; by k-means at a given number if `plain_kmeans`."""
        if output.probabilities is not None:
            used = _in_order(numbers_by_size(output.probabilities.argmax(1)))
            labels, confidence = _most_probable(output.probabilities, used)
        elif output.labels is not None and output.confidence is not None:
            numbers = numbers_by_size(output.labels)
            used, labels, confidence = _in_order(numbers), numbers[output.labels], output.confidence
        else:
            return cls(
                find_levels(output.embedding, n_clusters, runtime, output.panel, plain_kmeans)
            )
        level = Level(labels, confidence, cluster_stability(output.embedding, labels, runtime))
        return cls(Partition((level,)), used)

    @property
    def labels(self) -> np.ndarray:
        """The cluster of each training node, at the level in use."""
        return self.partition.current.labels

    def assign(self, output: Output, level: int) -> tuple[np.ndarray, np.ndarray]:
        """The cluster at `level` and the confidence of each node of another output."""
        if self.head_outputs is None:
            return self.partition.at(level).assign(output.embedding)
        assert output.probabilities is not None
        return _most_probable(output.probabilities, self.head_outputs)

    def state(self) -> State:
        """What :meth:`from_state` reads."""
        state = self.partition.state()
        if self.head_outputs is not None:
            state.arrays["head_outputs"] = self.head_outputs
        return state

    @classmethod
    def from_state(cls, state: State) -> "Assignment":
        """The assignment that gave `state`."""
        return cls(Partition.from_state(state), state.arrays.get("head_outputs"))


def _in_order(numbers: np.ndarray) -> np.ndarray:
    """The labels that have a number, in its order."""
    return np.argsort(numbers)[np.count_nonzero(numbers < 0) :]


def _most_probable(probabilities: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best of the `used` outputs. Ties go to the head's first, as when they were counted."""
    numbers = np.argsort(used)
    kept = probabilities if len(used) == probabilities.shape[1] else probabilities[:, used[numbers]]
    return numbers[kept.argmax(1)], kept.max(1).astype(np.float32)
