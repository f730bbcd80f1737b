import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from pyagc.io import ReadOptions, load_graph
from pyagc.utils import InputError, PyagcWarning
from tests.io.tables.reading import edges_of, load, roles_of, write

EDGES = "source,target\nann,bo\nbo,007\n007,7\n7,NA\n"
NODES = "id,age\nNA,5\n7,4\nann,1\n007,3\nbo,2\n"
AGES = {"NA": 5, "7": 4, "ann": 1, "007": 3, "bo": 2}


def ages(graph):
    return dict(zip(graph.ids.tolist(), graph.table.iloc[:, 0], strict=True))


@pytest.mark.parametrize(
    "nodes",
    [
        NODES,
        NODES.partition("\n")[2],
        NODES.replace("id,", "who,"),
        NODES.replace("id,", ","),
        NODES.replace("id,age", "p:ID,age:int"),
        "People\n\n" + NODES.replace(",", "; "),
        "age,who\n5,NA\n4,7\n1,ann\n3,007\n2,bo\n",
        ",id,age,name\n0,91,5,NA\n1,92,4,7\n2,93,1,ann\n3,94,3,007\n4,95,2,bo\n",
    ],
)
def test_rows_are_joined_by_id_and_give_the_order(tmp_path, nodes):
    graph = load(tmp_path, EDGES, nodes)
    assert list(ages(graph).items()) == list(AGES.items())
    assert set(edges_of(graph)) == {("ann", "bo"), ("007", "bo"), ("007", "7"), ("7", "NA")}


def test_nodes_in_only_one_file_are_kept(tmp_path):
    with pytest.warns(PyagcWarning, match="1 of the nodes appear only in the edges"):
        graph = load(tmp_path, EDGES, NODES.replace("bo,", "zed,"))
    assert graph.ids.tolist() == ["NA", "7", "ann", "007", "zed", "bo"]
    assert (graph.n_edges, graph.features[5, 0], np.diff(graph.adjacency.indptr)[4]) == (4, 0, 0)


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (EDGES, "id,age\np1,7\np2,4\n", "share hardly any ids.*'p1', 'p2'.*'ann', 'bo'"),
        ("0,1\n1,2\n", "who,age\nx,0\ny,1\nz,2\n", "share hardly any ids"),
        (EDGES, NODES + "7,9\n", "line 7: the id '7' in column 'id' is a duplicate of line 3"),
        (EDGES, NODES + ",9\n", "line 7: the id in 'id' is empty"),
        (EDGES, NODES + "x\n", "line 7: expected 2 fields"),
        (EDGES, "id,age\n", "no rows"),
        (NODES, EDGES, "it lists edges"),
    ],
)
def test_bad_node_tables(tmp_path, edges, nodes, message):
    with pytest.raises(InputError, match=f"people.csv.*{message}"):
        load(tmp_path, edges, nodes)


def test_a_row_counter_does_not_take_the_place_of_the_id(tmp_path):
    graph = load(tmp_path, "0,1\n1,2\n", ",id,age\n0,2,30\n1,0,10\n2,1,20\n")
    assert (ages(graph), graph.n_features) == ({"2": 30, "0": 10, "1": 20}, 1)


def test_a_list_of_names_adds_isolated_nodes(tmp_path):
    graph = load(tmp_path, "from,to\nAnn Lee,Bo Ek\n", "id\nCy Oh\nAnn Lee\nBo Ek\n")
    assert (graph.ids.tolist(), graph.features) == (["Cy Oh", "Ann Lee", "Bo Ek"], None)


def test_edges_without_rows_leave_the_features(tmp_path):
    with pytest.warns(PyagcWarning, match="no edges"):
        graph = load(tmp_path, "source,target\n", NODES)
    assert (graph.n_nodes, graph.n_edges, graph.n_features) == (5, 0, 1)


def test_frames_join_by_column_index_or_row():
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 2]})
    people = pd.DataFrame({"id": [2.0, 0.0, 1.0], "age": [30, 10, 20]})
    by_row = pd.DataFrame({"age": [10, 20, 30]})
    for nodes in (people, people.set_index("id"), by_row.iloc[[2, 0, 1]]):
        assert ages(load_graph(edges, nodes)) == {2: 30, 0: 10, 1: 20}
    with pytest.warns(PyagcWarning, match="no column of ids"):
        assert ages(load_graph(edges, by_row)) == {0: 10, 1: 20, 2: 30}


def test_a_matrix_keeps_its_order_beside_a_node_table():
    matrix = sp.csr_array(np.eye(3, k=1))
    numbered = pd.DataFrame({"id": [2, 0, 1], "age": [30, 10, 20]})
    assert load_graph(matrix, numbered).table["age"].tolist() == [10, 20, 30]
    named = pd.DataFrame({"name": ["x", "y", "z"], "age": [30, 10, 20]})
    assert ages(load_graph(matrix, named)) == {"x": 30, "y": 10, "z": 20}


def frames():
    edges = pd.DataFrame([row.split(",") for row in EDGES.split()[1:]], columns=["From", "To"])
    return edges, pd.DataFrame({"id": list(AGES), "age": list(AGES.values())})


def test_a_folder_of_parquet_files_pairs_itself(tmp_path):
    for name, frame in zip(("a.parquet", "b.parquet"), frames(), strict=True):
        frame.to_parquet(tmp_path / name)
    write(tmp_path, "README.txt", "Some words, and more.\n")
    assert ages(load_graph(tmp_path)) == AGES
    write(tmp_path, "more_edges.csv", EDGES)
    with pytest.raises(InputError, match="2 edge tables"):
        load_graph(tmp_path)


def test_a_file_of_labels_in_a_folder_gives_no_features(tmp_path):
    write(tmp_path, "mail.txt", "0 1\n1 2\n")
    write(tmp_path, "mail-department-labels.txt", "0 1\n1 1\n2 0\n")
    graph = load_graph(tmp_path)
    assert (graph.labels.tolist(), graph.features) == ([1, 1, 0], None)


def test_a_workbook_pairs_its_sheets(tmp_path):
    pytest.importorskip("openpyxl")
    path = tmp_path / "book.xlsx"
    edges, nodes = frames()
    with pd.ExcelWriter(path) as book:
        nodes.to_excel(book, sheet_name="People", index=False, startrow=2, startcol=1)
        book.sheets["People"]["B1"] = "Our members"
        edges.to_excel(book, sheet_name="Calls", index=False)
    for graph in (load_graph(path), load_graph(path, path)):
        assert (ages(graph), graph.n_edges) == (AGES, 4)
    with pytest.raises(InputError, match="Did you mean 'Calls'"):
        load_graph(path, options=ReadOptions(sheet="Cals"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/odd.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    with pytest.raises(InputError, match="entities"):
        load_graph(path)


def test_neo4j_import_files_keep_their_id_spaces(tmp_path):
    write(
        tmp_path, "actors.csv", "id:ID(Actor),born:int,:LABEL,x:IGNORE\n1,1964,A;B,1\n2,1961,A,2\n"
    )
    write(tmp_path, "films_header.csv", ":ID(Film),genres:string[]\n")
    write(tmp_path, "films.csv", "1,drama;war\n2,drama\n")
    write(tmp_path, "roles.csv", ":START_ID(Actor),:END_ID(Film),:TYPE\n1,1,IN\n2,1,IN\n")
    graph = load_graph(tmp_path)
    assert graph.ids.tolist() == ["Actor:1", "Actor:2", "Film:1", "Film:2"]
    assert set(edges_of(graph)) == {("Actor:1", "Film:1"), ("Actor:2", "Film:1")}
    assert list(graph.table) == ["born", "LABEL", "genres"]
    assert graph.table["genres"].tolist() == [[], [], ["drama", "war"], ["drama"]]


def test_an_apoc_export_holds_both_tables(tmp_path):
    graph = load(
        tmp_path,
        '"_id","_labels","age","_start","_end","_type","since"\n"4",":A:B","30",,,,\n'
        '"9",":A","40",,,,\n"2",":A","50",,,,\n,,,"4","9","KNOWS","1993"\n',
    )
    assert (graph.ids.tolist(), edges_of(graph)) == (["4", "9", "2"], {("4", "9"): 1})
    assert roles_of(graph) == {"_id": "id", "_labels": "tags", "age": "number"}


@pytest.mark.parametrize("header", ["id,x,y", "name,x1,x2", "height,width,depth"])
def test_a_node_table_alone_gives_its_nearest_neighbours(tmp_path, header):
    points = np.random.default_rng(0).normal(size=(40, 3)) + 20 * (np.arange(40) % 2)[:, None]
    frame = pd.DataFrame(points, columns=header.split(","))
    if not header.startswith("height"):
        frame[frame.columns[0]] = [f"p{i}" for i in range(40)]
    graph = load(tmp_path, frame.to_csv(index=False))
    source, target = graph.adjacency.edge_index()
    assert (graph.n_nodes, graph.info.format) == (40, "node table")
    assert (source % 2 == target % 2).all()
    assert np.diff(graph.adjacency.indptr).min() >= 5
    assert load_graph(None, frame, options=ReadOptions(neighbors=1)).n_edges < 40


def test_a_row_of_totals_is_no_node(tmp_path):
    with pytest.warns(PyagcWarning, match="totals"):
        assert ages(load(tmp_path, EDGES, NODES + "Total,15\n")) == AGES


def test_the_sheet_of_nodes_is_found_behind_others(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for title, frame in zip("ABC", (pd.DataFrame(["Made in May"]), *frames()), strict=True):
            frame.to_excel(book, sheet_name=title, index=False)
    assert ages(load_graph(write(tmp_path, "edges.csv", EDGES), tmp_path / "book.xlsx")) == AGES


def test_a_table_that_may_hold_edges_or_nodes_names_the_flag(tmp_path):
    content = "city,plan,age\nOslo,free,30\nOslo,paid,40\nLima,free,50\n"
    with pytest.warns(PyagcWarning, match="format='nodes'"):
        assert load(tmp_path, content).n_nodes == 4
    assert load(tmp_path, content, format="nodes").n_nodes == 3
