"""From a method's output to numbered clusters, by its own head or by k-means."""

from dataclasses import dataclass, field

import numpy as np

from pyagc.graph import Graph
from pyagc.methods import Output
from pyagc.partition.kmeans.restarts import cluster_stability
from pyagc.partition.partitioning import Partition, partition
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State


@dataclass
class Assignment:
    """The clusters of the training graph, and the rule that puts other nodes into them.

    Attributes:
        labels: A cluster per node, numbered from the largest.
        confidence: From 0 to 1, per node.
        stability: From 0 to 1, per cluster.
        k_scores: The score of each number of clusters that was tried.
        rule: The fitted k-means, or the head's outputs in the order of the clusters.
    """

    labels: np.ndarray
    confidence: np.ndarray
    stability: np.ndarray
    rule: Partition | np.ndarray
    k_scores: dict[int, float] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, output: Output, n_clusters: int | None, graph: Graph, runtime: Runtime
    ) -> "Assignment":
        """Cluster the training graph."""
        if output.probabilities is not None:
            used = _by_size(output.probabilities.argmax(1))
            labels, confidence = _most_probable(output.probabilities, used)
        elif output.labels is not None and output.confidence is not None:
            used = _by_size(output.labels)
            numbers = np.zeros(used.max() + 1, np.int64)
            numbers[used] = np.arange(len(used))
            labels, confidence = numbers[output.labels], output.confidence
        else:
            found = partition(output.embedding, n_clusters, graph.adjacency, runtime)
            return cls(found.labels, found.confidence, found.stability, found, found.k_scores)
        return cls(labels, confidence, cluster_stability(output.embedding, labels, runtime), used)

    def assign(self, output: Output) -> tuple[np.ndarray, np.ndarray]:
        """The cluster and the confidence of each node of another output."""
        if isinstance(self.rule, Partition):
            return self.rule.assign(output.embedding)
        assert output.probabilities is not None
        return _most_probable(output.probabilities, self.rule)

    def state(self) -> State:
        """What :meth:`from_state` reads."""
        state = State(
            {"k_scores": [[int(k), float(score)] for k, score in self.k_scores.items()]},
            {"labels": self.labels, "confidence": self.confidence, "stability": self.stability},
        )
        if isinstance(self.rule, Partition):
            state.put("partition", self.rule.state())
        else:
            state.arrays["head_outputs"] = self.rule
        return state

    @classmethod
    def from_state(cls, state: State) -> "Assignment":
        """The assignment that gave `state`."""
        arrays = state.arrays
        by_head = "head_outputs" in arrays
        rule = arrays["head_outputs"] if by_head else Partition.from_state(state.part("partition"))
        k_scores = dict(state.meta["k_scores"])
        return cls(arrays["labels"], arrays["confidence"], arrays["stability"], rule, k_scores)


def _by_size(labels: np.ndarray) -> np.ndarray:
    """The labels that occur, from the most frequent."""
    sizes = np.bincount(labels)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def _most_probable(probabilities: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best of the `used` outputs. Ties go to the head's first, as when they were counted."""
    numbers = np.argsort(used)
    kept = probabilities if len(used) == probabilities.shape[1] else probabilities[:, used[numbers]]
    return numbers[kept.argmax(1)], kept.max(1).astype(np.float32)
