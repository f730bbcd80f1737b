"""Graphs in memory, and AnnData."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data
from torch_geometric.datasets import FakeDataset, KarateClub
from torch_geometric.utils import to_networkx

from pyagc.io import ReadOptions, formats, load_graph
from pyagc.utils.errors import InputError
from tests.io.formats.helpers import edges_of, ids_of, read

MATRIX = np.array([[0, 2, 0], [3, 5, 1], [0, 0, 0]])
EDGES = {"0-1": 3, "1-2": 1}
INDEX = torch.tensor([[0, 1, 1], [1, 0, 2]])


def convert(obj, label=None, **options):
    return formats.from_object(obj, ReadOptions(**options), label)


@pytest.mark.parametrize(
    "form", [np.array, sp.csr_matrix, sp.coo_array, sp.lil_array, sp.csc_array, torch.tensor]
)
def test_matrices(form):
    assert edges_of(convert(form(MATRIX))) == EDGES
    assert convert(form(MATRIX > 0)).weights is None


def test_matrix_with_stored_zeros_and_unsorted_rows_is_left_alone():
    matrix = sp.csr_array(([2.0, 0.0, 4.0], [2, 0, 1], [0, 3, 3, 3]), (3, 3))
    assert edges_of(convert(matrix)) == {"0-2": 2, "0-1": 4}
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([2, 0, 4], [2, 0, 1])


def test_rectangular_matrix_needs_the_flag():
    with pytest.raises(InputError, match=r"2 × 3.*bipartite=True"):
        convert(MATRIX[:2])
    assert edges_of(convert(MATRIX[:1], bipartite=True)) == {"source:0-target:1": 2}


@pytest.mark.parametrize("obj", ["edges.csv", pd.DataFrame(), [(1, 2)], [], None])
def test_other_objects_are_not_claimed(obj):
    assert convert(obj) is None


def test_networkx_keeps_ids_and_attributes():
    graph = nx.MultiDiGraph()
    graph.add_node((0, 1), age=3, tags={"a"}, pos=(0.1, 0.2), mixed=1, vector=np.array([1, 2]))
    graph.add_node("b", age=2.5, tags=["a", "b"], mixed="x", vector=[3, 4])
    graph.add_edges_from([((0, 1), "b", {"weight": 2}), ((0, 1), "b"), ("b", (0, 1))])
    parsed = convert(graph)
    assert parsed.ids.tolist() == [(0, 1), "b"]
    assert edges_of(parsed) == {"(0, 1)-b": 3}
    expected = {"age": [3, 2.5], "tags": [["a"], ["a", "b"]], "mixed": ["1", "x"]}
    assert parsed.table.to_dict("list") == expected
    assert parsed.matrix.tolist() == [[1, 2], [3, 4]]
    assert convert(nx.Graph([(5, 2**53 + 1)])).ids.tolist() == [5, 2**53 + 1]


def test_networkx_from_pyg_has_labels_that_are_no_features():
    data = Data(x=torch.eye(3), y=torch.tensor([1, 0, 1]), edge_index=INDEX)
    parsed = convert(to_networkx(data, node_attrs=["x", "y"]))
    assert (parsed.table, parsed.labels.tolist(), parsed.matrix.shape) == (None, [1, 0, 1], (3, 3))


def test_igraph():
    attributes = {"name": ["a", "b", "c"], "age": [1, None, 3]}
    graph = igraph.Graph([(0, 1)], n=3, vertex_attrs=attributes, edge_attrs={"weight": [2]})
    parsed = convert(graph)
    assert (ids_of(parsed), edges_of(parsed)) == (["a", "b", "c"], {"a-b": 2})
    assert parsed.table["age"].tolist() == [1, pd.NA, 3]


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    "form",
    [
        torch.Tensor.double,
        torch.Tensor.long,
        torch.Tensor.bfloat16,
        torch.Tensor.to_sparse,
        torch.Tensor.to_sparse_csr,
        torch.Tensor.requires_grad_,
    ],
)
def test_data(form):
    data = Data(
        x=form(torch.eye(4)),
        edge_index=EdgeIndex(INDEX),
        edge_weight=torch.tensor([2.0, 3, 1]),
        y=torch.tensor([[1.0], [0], [torch.nan], [-1]]),
        train_mask=torch.tensor([False, True, False, False]),
    )
    before = data.to_dict()
    parsed = convert(data)
    assert (parsed.n_nodes, edges_of(parsed)) == (4, EDGES)
    assert np.array_equal(sp.csr_array(parsed.matrix).toarray(), np.eye(4))
    assert parsed.labels.tolist() == [1, 0, -1, -1]
    assert parsed.splits["train"].tolist() == [1]
    assert data.to_dict().keys() == before.keys()
    assert data.y[2].isnan()


def test_data_without_x_or_edge_index():
    assert convert(Data(edge_index=INDEX)).n_nodes == 3
    assert convert(Data(edge_index=INDEX, num_nodes=5)).n_nodes == 5
    assert edges_of(convert(Data(adj_t=torch.tensor(MATRIX).to_sparse()))) == EDGES
    assert edges_of(convert(Data(x=torch.ones(3)))) == {}
    assert convert(Data(edge_index=INDEX, y=torch.rand(3))).labels is None
    assert convert(KarateClub()).n_nodes == 34


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Batch.from_data_list([Data(x=torch.eye(2))] * 2), r"2 graphs.*batch\[0\]"),
        (lambda: [nx.Graph(), nx.Graph()], r"graphs\[0\]"),
        (lambda: FakeDataset(3, 10), r"3 items.*graphs\[0\]"),
        (lambda: Data(x=torch.eye(2), edge_index=INDEX), "0 to 2.*2 nodes"),
        (lambda: Data(edge_index=INDEX.T), r"\[2, num_edges\]"),
        (lambda: Data(edge_index=INDEX, edge_weight=torch.ones(2)), "one number per edge"),
        (lambda: -MATRIX, "4 of the 4 weights"),
        (lambda: np.array([["a"]]), "real numbers"),
        (lambda: nx.Graph([(1, "1")]), "'1' is a duplicate"),
    ],
)
def test_bad_objects(make, message):
    with pytest.raises(InputError, match=message):
        convert(make())


@pytest.fixture
def cells():
    anndata = pytest.importorskip("anndata")
    return anndata.AnnData(
        sp.csc_matrix(np.eye(3, 2)),
        obs=pd.DataFrame({"type": pd.Categorical([*"TTB"]), "leiden": [0, 0, 1]}, [*"abc"]),
        var=pd.DataFrame(index=["CD4", "CD8"]),
        obsm={"X_pca": np.ones((3, 1))},
        obsp={"distances": sp.csr_matrix(np.ones((3, 3))), "connectivities": sp.csr_matrix(MATRIX)},
    )


@pytest.mark.filterwarnings("ignore:.*zarr")
def test_anndata(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    cells.write_zarr(tmp_path / "cells.zarr")
    for parsed in convert(cells), read(tmp_path / "cells.h5ad"), read(tmp_path / "cells.zarr"):
        assert edges_of(parsed) == {"a-b": 3, "b-c": 1}
        assert np.array_equal(parsed.matrix.toarray(), np.eye(3, 2))
        assert (parsed.matrix_names, parsed.table) == (["CD4", "CD8"], None)
    assert convert(cells, label="type").table.to_dict("list") == {"type": [*"TTB"]}
    cells.X = None
    cells.obsp["spatial_connectivities"] = cells.obsp.pop("connectivities")
    assert (convert(cells).matrix.shape, len(edges_of(convert(cells)))) == ((3, 1), 2)
    assert not convert(cells).needs_edges
    del cells.obsp["spatial_connectivities"]
    assert convert(cells).needs_edges


def test_damaged_anndata(cells, tmp_path):
    h5py = pytest.importorskip("h5py")
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as file:
        file["X/indices"][0] = 10**6
    with pytest.raises(InputError, match="X is damaged"):
        read(path)
    with h5py.File(path, "r+") as file:
        file["uns"].create_dataset("huge", (10**6, 10**6), "f4", chunks=True)
    with pytest.raises(InputError, match="limit"):
        read(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_hdf5_that_the_library_loops_on(cells, tmp_path):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    content = bytearray(path.read_bytes())
    first = content.index(b"GCOL") + 16  # The heap of strings: make its first object empty space.
    content[first : first + 16] = bytes(16)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, bool, np.float32])
@pytest.mark.parametrize("form", ["coo", "csr", "tensor", "npz"])
def test_repeats_add_up_in_a_matrix_of_any_type(dtype, form, tmp_path):
    ones, ends = np.ones(257, dtype), np.array([[0] * 256 + [1], [1] * 256 + [2]])
    matrix = sp.coo_array((ones, tuple(ends)), (3, 3))
    if form == "csr":
        matrix = sp.csr_array((ones, ends[1], [0, 256, 257, 257]), (3, 3))
    elif form == "tensor":
        matrix = torch.sparse_coo_tensor(ends, torch.tensor(ones), (3, 3), check_invariants=True)
    elif form == "npz":
        sp.save_npz(tmp_path / "g.npz", matrix)
        matrix = tmp_path / "g.npz"
    graph = load_graph(matrix, options=ReadOptions(features=matrix))
    assert graph.adjacency.to_scipy().toarray()[1].tolist() == [256, 0, 1]
    assert graph.features.toarray()[0].tolist() == [0, 256, 0]
    assert (ones == 1).all()
