from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyagc.graph import Adjacency
from pyagc.utils.errors import InputError


def by_the_rule(source, target, weights):
    sums = Counter()
    for number, pair in enumerate(zip(source.tolist(), target.tolist(), strict=True)):
        sums[pair] += 1 if weights is None else weights[number]
    return {
        pair: 1 if weights is None else max(weight, sums[v, u])
        for (u, v), weight in sums.items()
        if u != v and weight > 0
        for pair in ((u, v), (v, u))
    }


def assert_follows_the_rule(source, target, weights, n):
    adjacency = Adjacency.from_edges(source, target, weights, n)
    expected = by_the_rule(source, target, weights)
    assert list(zip(*adjacency.edge_index().tolist(), strict=True)) == sorted(expected)
    assert (adjacency.n_nodes, adjacency.indptr.dtype) == (n, np.int64)
    assert adjacency.indices.dtype == np.int32
    if weights is None:
        assert adjacency.weights is None
    else:
        assert adjacency.weights.dtype == np.float32
        assert adjacency.weights.tolist() == [expected[pair] for pair in sorted(expected)]


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(0, 3)), max_size=40),
    st.booleans(),
    st.sampled_from([np.int32, np.int64, np.uint8]),
)
def test_edges_merge_by_the_rule(edges, weighted, dtype):
    source, target, weights = np.array(edges, dtype).reshape(-1, 3).T
    assert_follows_the_rule(source, target, weights / 4 if weighted else None, 9)


def test_two_threads_merge_by_the_same_rule(monkeypatch):
    monkeypatch.setattr("pyagc.graph.merging._MANY_EDGES", 1)
    monkeypatch.setattr("pyarrow.cpu_count", lambda: 2)
    source, target = np.random.default_rng(0).integers(30, size=(2, 400))
    assert_follows_the_rule(source, target, None, 33)


def test_many_repeats_and_empty_rows_follow_the_rule():
    source, target = np.random.default_rng(0).integers(0, 12, (2, 900)) ** 2
    assert_follows_the_rule(source, target, None, 130)


def test_counts_say_what_was_merged_and_dropped():
    source, target = np.array([[0, 0, 1, 2, 2, 3], [1, 1, 0, 2, 3, 0]])
    adjacency, counts = Adjacency.merged(source, target, np.array([1, 2, 2.5, 0, 0, 1]), 4)
    assert counts == {"self_loops": 1, "repeats": 2, "zero_weights": 1}
    assert adjacency.weights.tolist() == [3, 1, 3, 1]


def test_a_tiny_weight_stays_positive():
    adjacency = Adjacency.from_edges(np.array([0]), np.array([1]), np.array([1e-60]), 2)
    assert adjacency.n_edges == 1
    assert (adjacency.weights > 0).all()


@pytest.mark.parametrize("weights", [[-1, 5], [np.nan, 1], [np.inf, 1], [3e38, 3e38]])
def test_weights_that_float32_cannot_hold_are_refused(weights):
    with pytest.raises(InputError, match="weights must lie between"):
        Adjacency.from_edges(np.array([0, 0]), np.array([1, 1]), np.array(weights), 2)


@pytest.mark.parametrize("node", [-1, 2])
def test_an_end_that_is_no_node_is_refused(node):
    with pytest.raises(InputError, match="has 2 nodes"):
        Adjacency.from_edges(np.array([0]), np.array([node]), None, 2)
