import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import silhouette_score

from pyagc.auto import Partition, partition
from pyagc.graph import Adjacency
from pyagc.partition.kmeans.restarts import cluster_stability
from pyagc.partition.quality import silhouette
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime
from tests.partition.blobs import blobs


def cut(x, k, **options):
    none = np.empty(0, np.int64)
    return partition(x, k, Adjacency.from_edges(none, none, None, len(x)), Runtime(**options))


@pytest.mark.parametrize("sizes", [[50, 30, 10], [9000, 3000, 500]])
def test_clusters_are_numbered_from_the_largest_and_assign_repeats_them(sizes):
    x, truth = blobs(sizes)
    found = cut(x, 3)
    np.testing.assert_array_equal(found.labels, truth)
    np.testing.assert_allclose(found.centers[2], x[truth == 2].mean(0), atol=1e-4)
    labels, confidence = Partition.from_state(found.state()).assign(x)
    np.testing.assert_array_equal(labels, found.labels)
    np.testing.assert_array_equal(confidence, found.confidence)


def test_confidence_runs_from_the_border_to_the_centre():
    found = cut(np.array([[0], [0], [0], [4], [4]], np.float32), 2)
    labels, confidence = found.assign(np.array([[0], [1], [2], [4]], np.float32))
    assert labels[[0, 1, 3]].tolist() == [0, 0, 1]
    np.testing.assert_allclose(confidence, [1, 1 - 1 / 9, 0, 1], atol=1e-6)


def test_a_blob_that_is_cut_in_two_is_less_stable_than_whole_ones():
    x, truth = blobs([400, 40, 40])
    found = cut(x, 4)
    halves = np.isin(np.arange(4), found.labels[truth == 0])
    assert found.stability[halves].max() < 0.8
    assert found.stability[~halves].min() > 0.95


def test_stability_of_labels_from_elsewhere():
    x, truth = blobs([40, 40, 40])
    np.testing.assert_allclose(cluster_stability(x, truth, Runtime()), 1)
    assert cluster_stability(x, np.arange(120) % 3, Runtime()).max() < 0.4


@pytest.mark.parametrize("k", [2, 3, 9, 23, 70])
def test_k_is_chosen_and_its_scores_are_kept(k):
    x, truth = blobs([12] * k)
    found = cut(x, None, effort="fast")
    assert found.n_clusters == k == max(found.k_scores, key=found.k_scores.get)
    assert ari(truth, found.labels) == 1
    assert Partition.from_state(found.state()).k_scores == found.k_scores
    assert min(found.k_scores) == 2
    assert max(found.k_scores) > k


def test_silhouette_equals_scikit_learn():
    x, truth = blobs([20, 9, 1], spread=1)
    assert silhouette(x, truth) == pytest.approx(
        silhouette_score(x, truth, metric="sqeuclidean"), abs=1e-5
    )


@pytest.mark.parametrize(
    ("n", "k", "used"), [(1, 1, 1), (1, None, 1), (2, None, 2), (7, 1, 1), (7, 7, 7)]
)
def test_tiny_inputs(n, k, used):
    found = cut(blobs([1] * n)[0], k)
    assert set(found.labels) == set(range(used))
    assert found.stability.shape == (used,)
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()


@pytest.mark.parametrize("k", [None, 3])
def test_identical_rows_make_one_cluster(k):
    found = cut(np.full((30, 4), 0.3, np.float32), k)
    assert found.n_clusters == 1
    assert not found.labels.any()


def test_more_clusters_than_nodes_is_an_error():
    with pytest.raises(InputError, match="5 clusters from 3 nodes"):
        cut(np.eye(3, dtype=np.float32), 5)
