import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from pyagc import GraphClusterer, InputError
from tests.graphs import two_levels


@pytest.fixture(scope="module")
def graph():
    return two_levels()


@pytest.mark.parametrize("method", ["auto", "ssgc"])
def test_a_level_is_used_saved_predicted_and_described(graph, method, tmp_path):
    model = GraphClusterer(method=method).fit(graph)
    assert model.labels_ is model.levels_[model.level_]
    for truth in graph.labels, graph.labels // 3:
        level = int(np.argmax([ari(truth, labels) for labels in model.levels_]))
        assert model.use_level(level) is model
        assert ari(truth, model.labels_) == 1
        count = truth.max() + 1
        assert model.n_clusters_ == model.metrics_["n_clusters"] == count
        assert len(model.describe()) == len(model.stability_) == count
        assert model.metrics_["ari"] == pytest.approx(ari(graph.labels, truth))
        assert f"This is level {level}, of {count} clusters" in model.metrics_["choices"]["summary"]
        model.save(tmp_path / "model")
        loaded = GraphClusterer.load(tmp_path / "model")
        assert (loaded.level_, loaded.metrics_["n_clusters"]) == (level, count)
        np.testing.assert_array_equal(loaded.predict(graph), model.labels_)
        np.testing.assert_array_equal(loaded.use_level(0).predict(graph), model.levels_[0])


@pytest.mark.parametrize("method", ["auto", "ssgc"])
@pytest.mark.parametrize("k", [5, None])
def test_reclustering_gives_what_a_fit_does_also_after_loading(graph, method, k, tmp_path):
    expected = GraphClusterer(k, method, effort="fast").fit(graph)
    GraphClusterer(2, method, effort="fast").fit(graph).save(tmp_path / "model")
    model = GraphClusterer.load(tmp_path / "model").recluster(k, graph)
    assert k in (None, model.n_clusters_)
    assert model.level_ == expected.level_
    np.testing.assert_array_equal(model.levels_, expected.levels_)


def test_a_method_with_a_head_has_one_level_and_refuses_another(graph):
    model = GraphClusterer(3, "dmon", settings={"epochs": 2}).fit(graph)
    assert (len(model.levels_), model.level_) == (1, 0)
    with pytest.raises(InputError, match="no level 1"):
        model.use_level(1)
    assert model.level_ == 0
