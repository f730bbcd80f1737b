"""What a reader drops or guesses is a warning, and a graph that loses nothing gets none."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
import torch
from torch_geometric.data import Data
from torch_geometric.datasets import KarateClub

from pyagc.io import ReadOptions, load_graph
from pyagc.utils.errors import PyagcWarning
from tests.io.formats.helpers import WRITERS, random_graph, read, write

pytestmark = pytest.mark.filterwarnings("error::pyagc.utils.errors.PyagcWarning")

INDEX = torch.tensor([[0, 1], [1, 2]])
PATH = np.eye(3, k=1)


def with_edges(first, second):
    return nx.Graph([(0, 1, first), (1, 2, second)])


@pytest.mark.parametrize("name", WRITERS)
def test_a_whole_file_gets_no_warning(name, tmp_path):
    graph = random_graph(0, list(range(1, 9)), WRITERS[name][2])
    assert read(WRITERS[name][0](graph, tmp_path)).n_nodes == 8


@pytest.mark.parametrize(
    "graph",
    [
        KarateClub(),
        nx.karate_club_graph(),
        with_edges({"year": 2020, "kind": "a"}, {"year": 2021, "kind": "b"}),
        Data(edge_index=INDEX, n_id=torch.arange(3), val_mask=torch.ones(3, 10), name="abc"),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_a_whole_object_gets_no_warning(graph):
    assert load_graph(graph).n_edges


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (Data(edge_index=INDEX, edge_attr=torch.ones(2)), "Edge data.*'edge_attr'.*edge_weight"),
        (Data(edge_index=INDEX, edge_attr=torch.ones(2, 4)), "Edge data.*'edge_attr'"),
        (Data(edge_index=INDEX, calls=torch.ones(2)), "Edge data.*'calls'"),
        (Data(edge_index=INDEX, pos=torch.eye(3), club=[*"aab"]), "Node data.*'club', 'pos'"),
        (Data(edge_index=INDEX, y=torch.ones(3, 2)), "'y' does not give one class"),
        (with_edges({"score": -1}, {"score": 2}), "Every edge weighs 1.*'score'"),
        (with_edges({"calls": 3}, {}), "Every edge weighs 1.*'calls'"),
        (with_edges({"edge_attr": [1, 2]}, {"edge_attr": [3, 4]}), "weighs 1.*'edge_attr'"),
        (with_edges({"pvalue": 0.5}, {"pvalue": 0.01}), "'pvalue'.*larger values"),
        (with_edges({"weight": 3}, {}), "1 of the edges have no 'weight'"),
        (igraph.Graph([(0, 1)], edge_attrs={"weight": [None]}), "Every edge weighs 1.*'weight'"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_lost_data_of_an_object(graph, message):
    with pytest.warns(PyagcWarning, match=message):
        load_graph(graph)


@pytest.mark.parametrize(("name", "weights"), [("edge_attr", {2, 3}), ("none", {1})])
def test_naming_the_weight_settles_it(name, weights):
    data = Data(edge_index=INDEX, edge_attr=torch.tensor([2.0, 3]))
    graph = load_graph(data, options=ReadOptions(weight_column=name))
    assert set(graph.adjacency.to_scipy().data) == weights


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"obsp": {"a_connectivities": PATH, "connectivities": PATH}}, "'a_connectivities'"),
        ({"obsp": {"distances": PATH}, "X": np.eye(3)}, "only distances"),
        ({"obsp": {"connectivities": PATH}, "obsm": {"X_scvi": PATH}}, "'obsm.X_scvi'"),
        ({"obsp": {"connectivities": PATH}, "columns": {"age": [1, 2, 3]}}, "obs.*'age'"),
    ],
)
def test_lost_data_of_anndata(parts, message):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame(parts.pop("columns", {}), index=[*"abc"])
    with pytest.warns(PyagcWarning, match=message):
        load_graph(anndata.AnnData(obs=obs, **parts))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"out.g": "% sym unweighted\n1 2 5\n2 3 1\n"}, "third column is not used"),
        ({"g.mtx": "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2 5\n"}, "third"),
        ({"out.g": "% bip unweighted\n1 2\n2 1\n", "ent.g.user.age": "5\n6\n"}, "was left out"),
        ({"g.paj": "*Vertices 2\n*Edges\n1 2\n*Vector age\n*Vertices 1\n5\n"}, "Left out.*'age'"),
        ({"g.gdf": "nodedef>name,x INT,y INT\na,1,2\nedgedef>node1,node2\n"}, "Drawing.*'x', 'y'"),
        ({"g_edges.csv": "id1,id2,calls\n0,1,4\n", "g.json": '{"0":[1],"1":[0]}'}, "'calls'"),
        (
            {
                "g.gexf": '<gexf><graph><node id="a"><attvalue for="age" value="1" start="1"/>'
                '<attvalue for="age" value="2" start="2"/></node></graph></gexf>'
            },
            "'age' changes over time",
        ),
    ],
)
def test_lost_data_of_a_file(tmp_path, files, message):
    first, *_ = [write(tmp_path, name, text) for name, text in files.items()]
    with pytest.warns(PyagcWarning, match=message):
        read(first)


@pytest.mark.parametrize(
    ("variables", "message"),
    [({"words": np.ones((3, 5))}, "Not used: 'words'"), ({"X": np.ones((4, 5))}, "Left out.*'X'")],
)
def test_lost_variables(tmp_path, variables, message):
    scipy.io.savemat(tmp_path / "g.mat", {"A": sp.csc_array(PATH), **variables})
    with pytest.warns(PyagcWarning, match=message):
        read(tmp_path / "g.mat")


def test_both_sides_keep_a_column_of_one_name(tmp_path):
    write(tmp_path, "ent.g.user", '% ent name\n1 "a"\n2 "b"\n')
    write(tmp_path, "ent.g.film", '% ent name\n1 "c"\n')
    parsed = read(write(tmp_path, "out.g", "% bip unweighted\n1 1\n2 1\n"))
    assert parsed.table["name"].tolist() == [*"abc"]


@pytest.mark.parametrize("values", [(1_700_000_000, 1_700_000_500), ("01234", "04321")])
def test_times_and_codes_are_no_weights(values):
    assert not load_graph(with_edges(*({"sent": value} for value in values))).weighted


def test_a_node_table_beside_a_graph_file_is_named(tmp_path):
    nx.write_gml(nx.path_graph(2), tmp_path / "g.gml")
    nodes = write(tmp_path, "nodes.csv", "id,age\n0,31\n1,45\n")
    with pytest.warns(PyagcWarning, match=r"Not read: 'nodes\.csv'"):
        load_graph(tmp_path)
    assert load_graph(tmp_path, nodes).n_features == 1
