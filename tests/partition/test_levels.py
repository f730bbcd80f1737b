from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score as ari

from pyagc.partition.candidates import Panel
from pyagc.partition.levels import MOST_LEVELS, find_levels
from pyagc.partition.nested import Partition
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime
from tests.partition.blobs import blobs

FAST = Runtime(effort="fast")


def nested(seed=0):
    """Four groups of four groups each."""
    rng, fine = np.random.default_rng(seed), np.arange(480) % 16
    x = np.eye(16)[fine] + 2.5 * np.eye(16)[fine // 4 * 4] @ np.kron(np.eye(4), np.ones((4, 4))) / 2
    return (x + 0.12 * rng.standard_normal(x.shape)).astype("f"), fine // 4, fine


def assert_sound(found, x):
    assert 1 <= len(found.levels) <= MOST_LEVELS
    for coarse, fine in pairwise(found.levels):
        assert fine.n_clusters > coarse.n_clusters
        assert len(set(zip(fine.labels, coarse.labels, strict=True))) == fine.n_clusters
    stored = Partition.from_state(found.state())
    for number, level in enumerate(found.levels):
        sizes = np.bincount(level.labels)
        assert len(sizes) == level.n_clusters
        assert sizes.min() > 0
        assert (np.diff(sizes) <= 0).all()
        for values in level.confidence, level.stability:
            assert ((values >= 0) & (values <= 1)).all()
        labels, confidence = stored.at(number).assign(x)
        np.testing.assert_array_equal(labels, level.labels)
        np.testing.assert_allclose(confidence, level.confidence, atol=1e-5)


@pytest.mark.parametrize("k", [None, 4, 16])
def test_both_true_levels_are_offered(k):
    x, coarse, fine = nested()
    found = find_levels(x, k, Runtime())
    assert_sound(found, x)
    for truth in coarse, fine:
        assert max(ari(truth, level.labels) for level in found.levels) == 1
    assert k in (None, found.current.n_clusters)


def test_groups_that_do_not_nest_make_one_level():
    truth = np.arange(300) % 6
    x = np.eye(20)[truth] + 0.05 * np.random.default_rng(0).standard_normal((300, 20))
    found = find_levels(x.astype("f"), None, Runtime())
    assert [ari(truth, level.labels) for level in found.levels] == [1]
    assert found.rival is None
    assert found.current.stability.min() == 1


@pytest.mark.parametrize("k", [None, 6])
def test_small_groups_are_kept_beside_a_giant_that_kmeans_would_halve(k):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(6), [1400, *[25] * 5])
    x = (
        4 * np.eye(8)[truth]
        + rng.standard_normal((len(truth), 8)) * np.where(truth, 0.3, 1)[:, None]
    )
    x[:, 0] *= np.where(truth, 1, 0)
    x[truth == 0, 1:6] *= 0.4
    x = x.astype("f")
    assert ari(truth, find_levels(x, 6, Runtime(), plain=True).current.labels) < 0.5
    assert ari(truth, find_levels(x, k, Runtime()).current.labels) > 0.95


def test_hundreds_of_groups_are_found():
    x, truth = blobs([6] * 220, spread=0.02, width=24)
    assert ari(truth, find_levels(x, None, FAST).current.labels) > 0.99


def test_clusters_that_another_embedding_does_not_repeat_are_not_stable():
    x, _ = blobs([60] * 4)
    rows, other = np.arange(len(x)), blobs([60] * 4, seed=1)[0]
    assert find_levels(x, 4, FAST, Panel(rows, rows, x + 0.01)).current.stability.min() == 1
    assert find_levels(x, 4, FAST, Panel(rows, rows, other)).current.stability.max() < 0.5


def test_rows_outside_the_panel_sway_nothing_and_are_assigned():
    x, truth = blobs([50] * 3)
    far = np.vstack([x, np.full((40, x.shape[1]), 30, "f")])
    found = find_levels(far, 3, FAST, Panel.drawn(np.arange(len(x)), 0))
    assert ari(truth, found.current.labels[: len(x)]) == 1
    assert_sound(found, far)


@given(
    n=st.integers(1, 90),
    distinct=st.integers(1, 90),
    k=st.none() | st.integers(1, 12),
    plain=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_rows_give_sound_levels(n, distinct, k, plain, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((distinct, 3)).astype("f")[rng.integers(distinct, size=n)]
    k = k and min(k, n)
    found = find_levels(x, k, FAST, plain=plain)
    assert_sound(found, x)
    assert k is None or found.current.n_clusters == min(k, len(np.unique(x, axis=0)))


@pytest.mark.parametrize("level", [-1, 7, 0.0, "0", True, None])
def test_a_level_that_is_not_offered_is_refused_with_those_that_are(level):
    found = find_levels(nested()[0], 4, FAST)
    with pytest.raises(InputError, match=r"Choose from .*\(4 clusters\)"):
        found.at(level)
