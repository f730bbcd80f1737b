import numpy as np
from scipy.stats import multivariate_normal

from pyagc.partition.boundaries import Boundaries, settle
from tests.partition.blobs import blobs


def test_rows_join_the_most_probable_gaussian():
    x, truth = blobs([200, 40, 10], spread=1.5, width=4)
    means = np.stack([x[truth == c].mean(0) for c in range(3)])
    within = np.cov((x - means[truth]).T, bias=True)
    shrunk = (within + np.eye(4) * within.trace() / 4) / 2
    densities = [multivariate_normal(mean, shrunk).pdf(x) for mean in means]
    expected = (np.bincount(truth)[:, None] * densities).argmax(0)
    np.testing.assert_array_equal(Boundaries.fit(x, truth).assign(x)[0], expected)
    assert (expected != Boundaries.around(means).assign(x)[0]).any()


def test_confidence_is_against_the_best_other_cluster():
    line = Boundaries.around(np.array([[0], [2], [6]], "f"))
    rows = np.array([[1], [3]], "f")
    np.testing.assert_allclose(line.assign(rows)[1], [0, 1 - 1 / 9], atol=1e-6)
    labels, confidence = line.renumbered(np.array([0, 0, 1])).assign(rows)
    assert labels.tolist() == [0, 0]
    np.testing.assert_allclose(confidence, [1 - 1 / 25, 1 - 1 / 9], atol=1e-6)


def test_a_row_stays_within_its_parent():
    parts = Boundaries(np.array([[0], [2], [6]], "f"), np.arange(3), parents=np.array([0, 0, 1]))
    labels, confidence = parts.assign(np.array([[6], [0]], "f"), np.array([0, 1]))
    assert labels.tolist() == [1, 2]
    assert confidence[1] == 1


def test_settling_drops_empty_clusters_and_numbers_the_rest_by_size():
    rows = np.array([[0], [6], [6]], "f")
    boundaries, labels, _ = settle(Boundaries.around(np.array([[0], [2], [6]], "f")), rows)
    assert labels.tolist() == [1, 0, 0]
    assert boundaries.centers.ravel().tolist() == [0, 6]
