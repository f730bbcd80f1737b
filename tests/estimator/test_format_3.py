"""Models of format 3, with version 1 of ``edits.json`` and ``run.json``. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyagc import GraphClusterer, read_graph
from pyagc.cli.run_record import RunRecord
from pyagc.cli.source import Source

FOLDER, TABLES = Path(__file__).parent / "format_3", Path(__file__).parent / "format_1"


@pytest.mark.parametrize("name", ["edited", "polynormer"])
def test_predicts_as_it_did_with_half_of_the_edges(name):
    assert json.loads((FOLDER / name / "model.json").read_text())["format_version"] == 3
    graph = read_graph(pd.read_csv(TABLES / "edges.csv").iloc[::2], nodes=TABLES / "nodes.csv")
    expected = json.loads((FOLDER / "predicted.json").read_text())[name]
    assert GraphClusterer.load(FOLDER / name).predict(graph).tolist() == expected


def test_edits_are_there_and_can_be_undone_and_replayed():
    model = GraphClusterer.load(FOLDER / "edited")
    names = {0: "River", 1: "Hill", 3: "Night shift"}
    assert (model.given_names_, np.bincount(model.labels_).tolist()) == (names, [9, 30, 0, 9])
    assert np.bincount(model.undo().undo().undo().undo().labels_).tolist() == [19, 16, 13]
    assert model.apply_edits(FOLDER / "edits.json").given_names_ == names


def test_the_record_of_a_run_gives_its_source():
    record = RunRecord.read(FOLDER)
    source = Source.from_record(record.source)
    assert (source.nodes, source.label) == ([Path("/data/nodes.csv")], "team")
    assert (record.files, record.export) == (["clusters.csv", "model", "run.json"], "clubs.xlsx")
