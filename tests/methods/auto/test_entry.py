import numpy as np
from sklearn.metrics import adjusted_rand_score

from pyagc import GraphClusterer
from tests.graphs import planted


def test_the_best_effort_joins_a_polynormer_that_is_saved_too(tmp_path):
    graph = planted(width=64, signal=0.5)
    options = {"n_clusters": 4, "settings": {"hops": 6, "learned": 0.7, "structure": 0}}
    default = GraphClusterer(**options).fit(graph)
    best = GraphClusterer(**options, effort="best").fit(graph)
    assert best.embedding_.shape[1] == default.embedding_.shape[1] + 64
    assert "Polynormer" in best.metrics_["choices"]["summary"]
    assert adjusted_rand_score(graph.labels, best.labels_) == 1
    best.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.transform(graph), best.embedding_, atol=1e-5)
