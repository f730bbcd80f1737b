"""Models of format 4, of a typed graph. Never regenerate them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pyagc import GraphClusterer, read_graph

FOLDER = Path(__file__).parent / "format_4"


@pytest.mark.parametrize("name", ["overlap", "polynormer"])
def test_predicts_as_it_did_with_half_of_the_purchases(name):
    assert json.loads((FOLDER / name / "model.json").read_text())["format_version"] == 4
    tables = {file.stem: pd.read_csv(file) for file in sorted((FOLDER / "shop").iterdir())}
    links = {key: tables.pop(key) for key in list(tables) if "_" in key}
    links["customer_product"] = links["customer_product"][::2]
    expected = json.loads((FOLDER / "predicted.json").read_text())[name]
    graph = read_graph(links, tables, label="taste")
    assert GraphClusterer.load(FOLDER / name).predict(graph).tolist() == expected


def test_the_memberships_and_the_parameters_are_there():
    model = GraphClusterer.load(FOLDER / "overlap")
    assert (model.node_type, model.relation_weight) == ("customer", {"customer_day": 0})
    assert model.memberships_.argmax(axis=1).ravel().tolist() == model.labels_.tolist()
