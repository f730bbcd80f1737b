import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from pyagc import InputError, read_graph
from pyagc.estimator.inputs import as_graph
from pyagc.graph import Adjacency
from pyagc.io import load_graph
from tests.graphs import planted

FOLDER = Path(__file__).parents[2] / "examples" / "own_data"


@pytest.fixture(scope="module")
def graph():
    return load_graph(FOLDER, label="club")


@pytest.fixture
def data():
    return read_graph(FOLDER / "edges.csv", nodes=FOLDER / "people.csv", label="club")


def test_the_fields_of_the_data(data, graph):
    assert set(data.keys()) == {"x", "edge_index", "edge_weight", "y", "node_ids"}
    assert (data.x.dtype, data.y.dtype) == (torch.float32, torch.int64)
    assert data.validate()
    assert data.is_undirected()
    assert (data.node_ids[:2], data.num_edges) == (["m001", "m002"], 2 * graph.n_edges)


@pytest.mark.parametrize("change", [lambda d: d, Data.clone, copy.deepcopy, Data.cpu])
def test_the_way_back_recovers_ids_table_and_names(data, graph, change):
    back = load_graph(change(data))
    assert (back.ids.tolist(), back.label_names) == (graph.ids.tolist(), graph.label_names)
    pd.testing.assert_frame_equal(back.table, graph.table)
    assert back.transformer.columns == graph.transformer.columns
    np.testing.assert_array_equal(back.adjacency.weights, graph.adjacency.weights)


def test_a_subgraph_keeps_its_own_rows(data, graph):
    rows = [50, 3, 7, 120]
    back = load_graph(data.subgraph(torch.tensor(rows)))
    assert back.ids.tolist() == graph.ids[rows].tolist()
    assert back.table["district"].tolist() == graph.table["district"][rows].tolist()
    np.testing.assert_array_equal(back.features, graph.features[rows])


def test_changed_features_edges_and_labels_are_honoured(data, graph):
    data.edge_index, data.edge_weight = torch.tensor([[0], [1]]), None
    data.y = torch.zeros_like(data.y)
    back = load_graph(data)
    assert (back.n_edges, back.weighted, back.label_names) == (1, False, [0])
    assert back.transformer is not None
    data.x[5, 0] += 1
    back = load_graph(data)
    assert (back.transformer, back.table, back.ids[0]) == (None, None, "m001")
    np.testing.assert_array_equal(back.features, data.x)


@pytest.fixture
def sparse():
    """A weighted graph with sparse features, and the Data that is read from it."""
    graph = planted(weighted=True)
    graph.features = graph.matrix = sp.csr_array(np.eye(graph.n_nodes, dtype=np.float32))
    return graph, read_graph(graph)


@pytest.mark.parametrize("change", [lambda d: d, Data.clone])
def test_an_unchanged_data_is_not_converted_back(sparse, change, monkeypatch):
    graph, data = sparse
    monkeypatch.setattr(Adjacency, "from_edges", lambda *_: pytest.fail("Edges were merged."))
    back = as_graph(change(data))
    assert back.adjacency is graph.adjacency
    assert np.shares_memory(back.features.data, graph.features.data)


def test_dense_features_are_held_once(data):
    assert np.shares_memory(as_graph(data).features, data.x.numpy())


def add_node(data):
    data.x = torch.cat([data.x, data.x[:1]])
    del data.y


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: d.edge_index[0, :1].fill_(1),
        lambda d: d.edge_index[0, 300:301].fill_(0),
        lambda d: d.edge_index[1, :1].fill_(119),
        lambda d: d.edge_index.numpy()[1, :1].fill(119),
        lambda d: d.edge_weight.data[:1].fill_(9),
        lambda d: d.update({"edge_weight": 2 * d.edge_weight}),
        lambda d: d.pop("edge_weight"),
        lambda d: d.x.numpy()[3, :1].fill(5),
        lambda d: d.update({"x": d.x[:, :60]}),
        add_node,
    ],
)
def test_every_edit_counts_as_in_a_plain_data(sparse, edit):
    graph, data = sparse
    edit(data)
    back, plain = load_graph(data), load_graph(Data(**data.to_dict()))
    assert back.adjacency is not graph.adjacency or back.features is not graph.features
    np.testing.assert_array_equal(
        back.adjacency.to_scipy().toarray(), plain.adjacency.to_scipy().toarray()
    )
    np.testing.assert_array_equal(sp.csr_array(back.features).toarray(), plain.features)


def test_editing_the_graph_afterwards_leaves_the_data_as_it_is(sparse):
    graph, data = sparse
    graph.adjacency.weights[:] = 7
    graph.features.data[:] = 7
    back = load_graph(data)
    np.testing.assert_array_equal(back.adjacency.weights, data.edge_weight)
    np.testing.assert_array_equal(back.features.toarray(), data.x)


def test_a_saved_data_holds_its_edges_once(sparse):
    graph, data = sparse
    saved = pickle.dumps(data)
    assert graph.adjacency.indices.tobytes() not in saved
    back = load_graph(pickle.loads(saved))
    np.testing.assert_array_equal(back.adjacency.indices, graph.adjacency.indices)
    assert (back.features != graph.features).nnz == 0


def test_new_data_is_read_again_by_the_models_transformer(graph):
    people = pd.read_csv(FOLDER / "people.csv")
    rows = np.flatnonzero(people["district"] == "Centre")  # constant, so dropped at first
    new = read_graph(None, nodes=people.iloc[rows])
    assert new.num_features != graph.n_features
    back = load_graph(new, transformer=graph.transformer)
    np.testing.assert_allclose(back.features, graph.features[rows], atol=1e-6)
    with pytest.raises(InputError, match="'age'"):
        load_graph(read_graph(None, people.drop(columns="age")), transformer=graph.transformer)


def test_the_source_is_left_unchanged_and_masks_are_kept():
    mask = torch.tensor([True, False, True])
    source = Data(x=torch.eye(3), edge_index=torch.tensor([[0], [1]]), val_mask=mask)
    data = read_graph(source)
    data.x += 1
    assert torch.equal(source.x, torch.eye(3))
    assert torch.equal(data.val_mask, mask)


def test_a_misspelt_option_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'weight_column'"):
        read_graph(FOLDER, wieght_column="messages")
