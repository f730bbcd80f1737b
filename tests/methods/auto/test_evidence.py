from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pyagc.io import load_graph
from pyagc.methods.auto.evidence import groups_are_real
from pyagc.utils.runtime import Runtime
from tests.graphs import planted


def real(graph, seed=0):
    return groups_are_real(graph, np.arange(graph.n_nodes) % 3, Runtime(seed=seed))


def random_graph(n=300, degree=6, seed=0):
    return planted(1, n, degree / n, width=0, seed=seed)


FEATURES = {
    "none": lambda rng, n: None,
    "normal": lambda rng, n: rng.standard_normal((n, 32)),
    "wide": lambda rng, n: rng.standard_normal((n, 600)),
    "uniform": lambda rng, n: rng.random((n, 2)),
    "skewed": lambda rng, n: rng.lognormal(size=(n, 5)),
    "words": lambda rng, n: rng.random((n, 200)) < 0.05,
}


@pytest.mark.parametrize("kind", FEATURES)
@pytest.mark.parametrize(("n", "degree"), [(60, 5), (300, 2), (300, 20), (1500, 6), (200, 0)])
def test_random_edges_with_random_features_hold_no_groups(kind, n, degree):
    for seed in range(2):
        x = FEATURES[kind](np.random.default_rng(seed), n)
        graph = replace(random_graph(n, degree, seed), features=x if x is None else x.astype("f"))
        assert not real(graph, seed)


def test_a_table_of_random_categories_holds_no_groups():
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": range(300), "age": rng.normal(40, 9, 300)})
    nodes["city"], nodes["plan"] = rng.choice(list("abcd"), 300), rng.choice(list("xyz"), 300)
    edges = pd.DataFrame(rng.integers(300, size=(900, 2)), columns=["source", "target"])
    assert not real(load_graph(edges, nodes))
    nodes["age"] += 20 * (nodes["city"] == "a")
    assert real(load_graph(edges, nodes))


def test_groups_in_the_edges_alone_are_real():
    assert real(planted(signal=0))
    assert real(planted(width=0, weighted=True))


def test_groups_in_the_features_alone_are_real():
    assert real(planted(p_in=0.05, p_out=0.05, signal=0.7))
    assert real(planted(p_in=0, p_out=0))
    one_column = np.random.default_rng(0).standard_normal((300, 1)) + 10 * (
        np.arange(300)[:, None] % 2
    )
    assert real(replace(random_graph(), features=one_column.astype("f")))


@pytest.mark.parametrize("name", ["npz/texas.npz", "npz/email_eu_core.npz", "planetoid/CiteSeer"])
def test_real_graphs_hold_groups(data_dir, name):
    assert real(load_graph(data_dir / name))
