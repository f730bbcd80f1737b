import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pyagc import GraphClusterer
from tests.graphs import planted


@pytest.mark.parametrize("effort", ["fast", "best"])
def test_every_effort_finds_the_groups_and_is_saved(effort, tmp_path):
    graph = planted(width=64, signal=0.5)
    settings = {"hops": 6, "learned": 0.7, "structure": 0}
    model = GraphClusterer(4, settings=settings, effort=effort).fit(graph)
    assert adjusted_rand_score(graph.labels, model.labels_) == 1
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.transform(graph), model.embedding_, atol=1e-5)
