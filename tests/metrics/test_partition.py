import pytest

from pyagc.metrics.partition import partition_scores, shared_scores
from tests.graphs import planted


def test_shared_scores_are_computed_again_only_after_a_change():
    graph = planted(weighted=True)
    edges, labels = graph.adjacency, graph.labels
    scores = shared_scores(edges, labels)
    assert shared_scores(edges, labels.astype("int32")) is scores
    for edited in labels, edges.weights:
        edited[:30] = 1
        before, scores = scores, shared_scores(edges, labels)
        fresh = partition_scores(edges.indptr, edges.indices, edges.weights, labels)
        assert scores.modularity == fresh.modularity != pytest.approx(before.modularity)
