"""What the estimator asks of every method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyagc.graph import Graph
from pyagc.partition.candidates import Panel
from pyagc.training.callbacks import Callback
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State


@dataclass
class Output:
    """What a method makes of a graph.

    Attributes:
        embedding: float32 ``[n, d]``, ready for k-means as it stands (unit rows, usually).
        probabilities: ``[n, k]`` soft assignments, from a method that assigns nodes itself.
            Otherwise None, and the estimator partitions the embedding.
        history: The loss of each epoch.
        details: What the method chose, as JSON values; ``summary`` says it in a sentence.
        labels: Clusters from 0, with their `confidence`, in place of `probabilities`. Only a
            method that cannot generalise may give them.
        loss_terms: For each epoch, its loss under ``total`` and each of its terms by name.
        panel: The nodes on which the embedding's clusters are decided; by default a sample.
    """

    embedding: np.ndarray
    probabilities: np.ndarray | None = None
    history: list[float] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    labels: np.ndarray | None = None
    confidence: np.ndarray | None = None
    loss_terms: list[dict[str, float]] = field(default_factory=list)
    panel: Panel | None = None


class Procedure(ABC):
    """One method, from a graph to an :class:`Output`. Graphs arrive without their labels.

    Args:
        settings: The method's defaults, overlaid with the user's settings.
        runtime: The seed, the device and the limits.

    Attributes:
        callbacks: What a trainable method calls after each epoch. They are set only for a fit.
    """

    callbacks: Sequence[Callback] = ()

    def __init__(self, settings: Mapping[str, Any], runtime: Runtime) -> None:
        self.settings = dict(settings)
        self.runtime = runtime

    @property
    def plain_kmeans(self) -> bool:
        """Whether a given number of clusters is cut by k-means, as papers do it."""
        return True

    @property
    def cutting(self) -> Runtime:
        """The runtime with which the embedding is cut into clusters."""
        return self.runtime

    @abstractmethod
    def fit(self, graph: Graph, n_clusters: int | None) -> Output:
        """Learn from `graph`. `n_clusters` is None only if the method does not need it."""

    def transform(self, graph: Graph) -> Output:
        """Apply what was learned; on the training graph, this repeats :meth:`fit`'s output.

        Only methods that generalise to other graphs define it.
        """
        raise NotImplementedError

    def doubts(self, output: Output, graph: Graph, labels: np.ndarray, chosen: bool) -> list[str]:
        """The method's own warnings on the `labels` of `output`, whose number may be `chosen`."""
        return []

    def state(self) -> State:
        """All that :meth:`transform` needs."""
        return State()

    def load_state(self, state: State) -> None:  # noqa: B027 (a method may have no state)
        """Become the procedure that gave `state`."""
