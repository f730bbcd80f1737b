import csv
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pyagc.graph import Adjacency, Graph, ReadInfo
from pyagc.io import ReadOptions, export
from pyagc.io.export import check_export_path, export_graph, write_clusters_csv
from pyagc.io.load import load_graph
from pyagc.utils.errors import InputError
from tests.io.formats.helpers import edges_of, edges_of_networkx, ids_of, read, write

IDS = ["<script>&amp;", '"q" \t\r\n', "=1+1", "007", "é中 "]
CLUSTERS = np.array([0, 0, 1, 1, 2])
CONFIDENCE = np.array([1, 0.5, 0.25, 0.1, 0], np.float32)
READERS = {"g.gexf": nx.read_gexf, "g.GraphML": nx.read_graphml}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(export.cells, "_CHUNK", 2)


@pytest.fixture
def graph():
    table = pd.DataFrame(
        {
            "age <years>": [1.5, np.nan, np.inf, 4, 5],
            "cluster": pd.Categorical(["a", None, "]]>", "a", "a"]),
            "bio": ["x\x00y", "a\rb", None, "\ud800", "-"],
            "tags": [["a", "b"], [], None, ["c"], ["d"]],
            "paid": pd.array([True, False, None, True, True]),
            "joined": pd.to_datetime(["2020-01-02", None, None, None, None]),
        }
    )
    ends = np.array([[0, 1, 3], [1, 2, 0]])
    adjacency = Adjacency.from_edges(*ends, np.array([0.5, 2, 3]), 5)
    return Graph(adjacency, ids=np.array(IDS, object), table=table)


def csv_rows(folder, ids, count):
    write_clusters_csv(folder / "c.csv", ids, np.arange(count), np.full(count, 0.1, np.float32))
    with open(folder / "c.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["node", "cluster", "confidence"]
    assert [row[1:] for row in rows] == [[str(i), "0.1"] for i in range(count)]
    return [row[0] for row in rows]


def test_csv_marks_only_what_a_spreadsheet_would_run(tmp_path):
    run = ["=1+1", "+x", "-x", "@x", "\tx", "\rx", "-1+1", " =1", "'=1", "-1\n"]
    plain = ["-5", "-1.5e3", "007", "a=b", "O'Neil", "'t Hart", "a,b", 'a"b', "a\nb", "é", "NA"]
    ids = np.array(run + plain, object)
    assert csv_rows(tmp_path, ids, len(ids)) == ["'" + node for node in run] + plain


def test_csv_numbers_and_semicolons(tmp_path):
    assert csv_rows(tmp_path, None, 3) == ["0", "1", "2"]
    assert csv_rows(tmp_path, np.array([-5, 2**53 + 1]), 2) == ["-5", "9007199254740993"]
    assert csv_rows(tmp_path, np.array([-0.5, -1e-9, np.inf]), 3) == ["-0.5", "-1e-9", "Infinity"]
    assert csv_rows(tmp_path, np.array([-0.5, -np.inf]), 2) == ["-0.5", "'-Infinity"]
    csv_rows(tmp_path, np.array(["a;=1"]), 1)
    assert '"a;=1"' in (tmp_path / "c.csv").read_text()


@given(st.lists(st.text("'=+-@ \t\r\n1a\",", min_size=1, max_size=4), min_size=1))
def test_csv_mark_is_reversible(tmp_path_factory, ids):
    written = csv_rows(tmp_path_factory.mktemp("csv"), np.array(ids, object), len(ids))
    assert [re.sub(r"^'(?='* *[-=+@\t\r\n])", "", node) for node in written] == ids


@pytest.mark.parametrize("name", READERS)
def test_xml_is_read_back(name, graph, tmp_path):
    export_graph(tmp_path / name, graph, CLUSTERS, CONFIDENCE)
    theirs, ours = READERS[name](tmp_path / name), read(tmp_path / name)
    if name == "g.GraphML":
        own = {token: values.pop("node") for token, values in theirs.nodes.items()}
        theirs = nx.relabel_nodes(theirs, own)
    assert list(theirs) == ids_of(ours) == IDS
    expected = nx.Graph()
    expected.add_weighted_edges_from([(*IDS[:2], 0.5), (*IDS[1:3], 2), (IDS[3], IDS[0], 3)])
    assert edges_of_networkx(theirs) == edges_of(ours) == edges_of_networkx(expected)
    assert len(ours.source) == 3
    assert {key: value for key, value in theirs.nodes[IDS[0]].items() if key != "label"} == {
        "age <years>": 1.5,
        "input_cluster": "a",
        "bio": "x␀y",
        "tags": "a;b",
        "paid": True,
        "joined": "2020-01-02",
        "cluster": 0,
        "confidence": 1,
    }
    assert theirs.nodes[IDS[1]]["bio"] == "a\rb"
    assert "paid" not in theirs.nodes[IDS[2]]
    assert ours.table["cluster"].tolist() == CLUSTERS.tolist()
    assert ours.table["confidence"].tolist() == [1, 0.5, 0.25, 0.1, 0]


@pytest.mark.parametrize("name", READERS)
def test_plain_graph(name, tmp_path):
    graph = Graph(Adjacency.from_edges(np.array([0]), np.array([4]), None, 5))
    export_graph(tmp_path / name, graph, CLUSTERS, CONFIDENCE)
    parsed = read(tmp_path / name)
    assert (ids_of(parsed), edges_of(parsed), parsed.weights) == ([*"01234"], {"0-4": 1}, None)


def test_names_and_the_label_are_exported_too(tmp_path):
    rows = "".join(f"{i},Person {i},{i}.5,{'ab'[i % 2]}\n" for i in range(5))
    nodes = write(tmp_path, "nodes.csv", "Id,Label,age,team\n" + rows)
    graph = load_graph(write(tmp_path, "e.csv", "source,target\n0,1\n2,3\n"), nodes, label="team")
    export_graph(tmp_path / "g.gexf", graph, CLUSTERS, CONFIDENCE)
    expected = {"label": "Person 1", "age": 1.5, "team": "b", "cluster": 0, "confidence": 0.5}
    assert nx.read_gexf(tmp_path / "g.gexf").nodes["1"] == expected


def test_parquet(graph, tmp_path):
    export_graph(tmp_path / "g.parquet", graph, CLUSTERS, CONFIDENCE)
    nodes = pd.read_parquet(tmp_path / "g.parquet")
    assert nodes["node"].tolist() == IDS
    assert nodes["cluster"].tolist() == CLUSTERS.tolist()
    pd.testing.assert_series_equal(nodes["paid"].astype("boolean"), graph.table["paid"])
    assert pd.read_parquet(tmp_path / "g.edges.parquet").to_numpy().tolist() == [
        [IDS[0], IDS[1], 0.5],
        [IDS[0], IDS[3], 3],
        [IDS[1], IDS[2], 2],
    ]


@pytest.mark.parametrize("name", ["g.gexf", "g.parquet"])
def test_failure_leaves_the_earlier_file(name, graph, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    (tmp_path / name).write_text("earlier")
    monkeypatch.setattr(export.xml_graphs, "edge_chunks", full_disk)
    monkeypatch.setattr(export.graphs, "edge_chunks", full_disk)
    with pytest.raises(OSError, match="No space"):
        export_graph(tmp_path / name, graph, CLUSTERS, CONFIDENCE)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_paths_are_checked(graph, tmp_path):
    (edges := tmp_path / "g.edges.parquet").write_text("input")
    (tmp_path / "folder.gexf").mkdir()
    check_export_path(tmp_path / "new" / "g.gexf", overwrite=False)
    assert not (tmp_path / "new").exists()
    for path, message in [
        (tmp_path / "g.csv", r"\.gexf, \.graphml, \.parquet or \.xlsx"),
        (tmp_path / "folder.gexf", "is a folder"),
        (edges / "g.gexf", "not a folder"),
        (tmp_path / "g.parquet", "overwrite=True"),
    ]:
        with pytest.raises(InputError, match=message):
            check_export_path(path, overwrite=False)
    graph.info = ReadInfo(files=[edges])
    with pytest.raises(InputError, match="is an input"):
        export_graph(tmp_path / "g.parquet", graph, CLUSTERS, CONFIDENCE)


@given(
    st.lists(
        st.text("a_.1 é中&<:/€\t", min_size=1, max_size=3), min_size=5, max_size=5, unique=True
    )
)
@example(["a b", "a_b", "a_b.0", "a/b", " "])
@example(["a", "é", "中", "1.5", "x:y"])
def test_graphml_ids_are_tokens_and_the_names_come_back(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("export") / "g.graphml"
    adjacency = Adjacency.from_edges(np.array([0]), np.array([4]), None, 5)
    export_graph(path, Graph(adjacency, ids=np.array(names, object)), CLUSTERS, CONFIDENCE)
    theirs, ours = nx.read_graphml(path), read(path)
    assert len(theirs) == 5
    for token, name in zip(theirs, names, strict=True):
        assert re.fullmatch(r"[\w.:-]+", token)
        assert token == name or not re.fullmatch(r"[\w.:-]+", name)
    assert ids_of(ours) == names
    assert list(edges_of(ours)) == ["-".join(sorted(names[::4]))]
    assert list(ours.table) == ["cluster", "confidence"]


@pytest.mark.parametrize("name", ["g.gexf", "g.graphml", "g.parquet"])
def test_a_dropped_column_is_not_exported(name, tmp_path):
    nodes = pd.DataFrame({"id": range(5), "age": range(5), "secret": [*"vwxyz"]})
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 2]})
    graph = load_graph(edges, nodes, options=ReadOptions(drop=["secret"]))
    export_graph(tmp_path / name, graph, CLUSTERS, CONFIDENCE)
    content = (tmp_path / name).read_bytes()
    assert b"age" in content
    assert b"secret" not in content
