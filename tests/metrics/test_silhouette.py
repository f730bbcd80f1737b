import math

import numpy as np
import pytest
import torch
from sklearn.metrics import silhouette_score

from pyagc import InputError
from pyagc.metrics import silhouette
from tests.graphs import planted


def test_it_is_scikit_learns_and_a_sample_comes_close():
    graph = planted(size=200, p_in=0, signal=1)
    exact = silhouette_score(graph.features, graph.labels)
    assert silhouette(torch.tensor(graph.features), graph.labels) == pytest.approx(exact, abs=1e-6)
    assert 0 < abs(silhouette(graph.features, graph.labels, max_nodes=300) - exact) < 0.02


def test_where_it_is_not_defined():
    assert math.isnan(silhouette(np.eye(3), [0, 0, 0]))
    assert math.isnan(silhouette(np.eye(3), [0, 1, 2]))
    with pytest.raises(InputError, match="a row for each"):
        silhouette(np.eye(3), [0, 1])
