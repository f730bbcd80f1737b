"""Models of format 2, fitted on the made-up tables of format 1. They must never be regenerated."""

import json
from pathlib import Path

import numpy as np
import pytest

from pyagc import GraphClusterer, read_graph

FOLDER, TABLES = Path(__file__).parent / "format_2", Path(__file__).parent / "format_1"
SIZES = {
    "auto": [[28, 20], [20, 12, 12, 4], [12, 12, 9, 6, 5, 4]],
    "table": [[28, 20], [20, 16, 12], [13, 12, 9, 7, 7], [9, 7, 7, 7, 7, 5, 3, 3]],
    "dmon": [[20, 16, 12]],
}


@pytest.mark.parametrize("name", SIZES)
def test_opens_and_predicts_as_it_did_at_every_level(name):
    assert json.loads((FOLDER / name / "model.json").read_text())["format_version"] == 2
    model = GraphClusterer.load(FOLDER / name)
    nodes = TABLES / "nodes.csv"
    graph = nodes if name == "table" else read_graph(TABLES / "edges.csv", nodes=nodes)
    assert [np.bincount(labels).tolist() for labels in model.levels_] == SIZES[name]
    assert len(model.loss_terms_) == (20 if name == "dmon" else 0)
    for level, labels in enumerate(model.levels_):
        np.testing.assert_array_equal(model.use_level(level).predict(graph), labels)
    np.testing.assert_allclose(model.transform(graph), model.embedding_, atol=5e-3)
