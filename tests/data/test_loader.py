import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch_geometric
from torch_geometric.data import Data, HeteroData
from torch_geometric.nn import GraphSAGE
from torch_geometric.utils import is_undirected, subgraph

from pyagc.data import NeighborLoader
from pyagc.graph import Adjacency, Graph
from pyagc.utils import InputError
from tests.graphs import as_data, planted


@pytest.fixture
def directed():
    generator = torch.Generator().manual_seed(0)
    return Data(
        x=torch.randn(50, 4, generator=generator),
        edge_index=torch.randint(50, (2, 300), generator=generator),
        edge_weight=torch.rand(300, generator=generator),
        edge_attr=torch.randn(300, 2, generator=generator),
        y=torch.arange(50),
        name="graph",
    )


def drawn(loader):
    return [(batch.n_id.tolist(), batch.e_id.tolist()) for batch in loader]


def test_a_batch_has_the_fields_of_pygs(directed):
    seeds = torch.tensor([7, 3, 40, 12, 9])
    loader = NeighborLoader(directed, [3, 2], seeds, batch_size=3)
    assert isinstance(loader, torch_geometric.loader.NeighborLoader)
    batches = list(loader)
    assert [batch.batch_size for batch in batches] == [3, 2]
    for batch in batches:
        assert batch.n_id[: batch.batch_size].equal(seeds[batch.input_id])
        assert batch.n_id[batch.edge_index].equal(directed.edge_index[:, batch.e_id])
        assert batch.x.equal(directed.x[batch.n_id])
        assert batch.y.equal(batch.n_id)
        assert batch.edge_weight.equal(directed.edge_weight[batch.e_id])
        assert batch.edge_attr.equal(directed.edge_attr[batch.e_id])
        assert batch.name == "graph"
        assert sum(batch.num_sampled_nodes) == batch.num_nodes == len(batch.n_id.unique())
        assert sum(batch.num_sampled_edges) == batch.num_edges
        first_hop = batch.edge_index[1, : batch.num_sampled_edges[0]]
        in_degree = directed.edge_index[1].bincount()[batch.n_id[: batch.batch_size]]
        assert first_hop.bincount().equal(in_degree.clamp(max=3))
    assert "n_id" not in directed


def test_a_mask_names_the_seeds(directed):
    batch = next(iter(NeighborLoader(directed, [1], directed.y % 10 == 1, batch_size=8)))
    assert batch.n_id[: batch.batch_size].tolist() == batch.input_id.tolist() == [1, 11, 21, 31, 41]


@pytest.mark.parametrize("disjoint", [False, True])
def test_all_neighbours_give_the_full_batch_output_even_when_trimmed(directed, disjoint):
    encoder = GraphSAGE(4, 8, 2)
    full = encoder(directed.x, directed.edge_index)
    for batch in NeighborLoader(directed, [-1, -1], batch_size=16, disjoint=disjoint):
        z = encoder(
            batch.x,
            batch.edge_index,
            num_sampled_nodes_per_hop=batch.num_sampled_nodes,
            num_sampled_edges_per_hop=batch.num_sampled_edges,
        )
        torch.testing.assert_close(z[: batch.batch_size], full[batch.input_id])
        if disjoint:
            assert batch.batch[batch.edge_index[0]].equal(batch.batch[batch.edge_index[1]])


def test_subgraph_types(directed):
    both = NeighborLoader(directed, [2, 2], subgraph_type="bidirectional").sample([0, 1])
    assert is_undirected(both.edge_index)
    assert both.batch_size == 2
    induced = NeighborLoader(directed, [2], subgraph_type="induced").sample([0, 1])
    inside = subgraph(induced.n_id, directed.edge_index, return_edge_mask=True)[2]
    assert induced.e_id.sort().values.equal(inside.nonzero().flatten())


def test_weights_steer_the_draw_and_a_transform_sees_the_batch(directed):
    directed.chance = (torch.arange(300) % 2).float()
    loader = NeighborLoader(directed, [2], weight_attr="chance", transform=lambda b: b.e_id)
    edges = loader.sample(torch.arange(50))
    assert len(edges) > 50
    assert (edges % 2 == 1).all()


def test_a_seed_repeats_every_epoch_with_any_number_of_workers(directed):
    def epochs(seed, **options):
        loader = NeighborLoader(directed, [2, 2], batch_size=20, shuffle=True, seed=seed, **options)
        return drawn(loader), drawn(loader)

    before = torch.get_rng_state()
    first, second = epochs(0)
    assert torch.get_rng_state().equal(before)
    assert first != second
    assert epochs(0, num_workers=2) == (first, second)
    assert epochs(1)[0] != first


def test_without_a_seed_it_follows_torch(directed):
    loader = NeighborLoader(directed, [2], batch_size=25)
    torch.manual_seed(0)
    first, second = drawn(loader), drawn(loader)
    torch.manual_seed(0)
    assert drawn(loader) == first != second


@pytest.mark.parametrize("sparse", [False, True])
def test_memory_maps_are_read_in_place_even_by_a_spawned_worker(tmp_path, sparse):
    graph = planted(size=100, width=400, weighted=True)

    def mapped(array):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        np.save(path, array)
        return np.asarray(np.load(path, mmap_mode="r"))

    x, edges = sp.csr_array(graph.features), graph.adjacency
    stored = Graph(
        Adjacency(*map(mapped, (edges.indptr, edges.indices, edges.weights))),
        sp.csr_array(tuple(map(mapped, (x.data, x.indices, x.indptr))), x.shape)
        if sparse
        else mapped(graph.features),
    )
    sent = pickle.dumps(NeighborLoader(stored, [3, 3], batch_size=150, seed=0))
    assert len(sent) < edges.indices.nbytes
    data = as_data(graph)
    for batch in pickle.loads(sent):
        assert batch.x.equal(data.x[batch.n_id])
        assert batch.n_id[batch.edge_index].flip(0).equal(data.edge_index[:, batch.e_id])
        assert batch.edge_weight.equal(data.edge_weight[batch.e_id])
        assert batch.num_nodes == len(batch.n_id)


def test_a_graph_without_edges():
    data = Data(x=torch.ones(3, 2), edge_index=torch.empty(2, 0, dtype=torch.long))
    batch = NeighborLoader(data, [5, 5], link_seeds=True).sample([2, 0])
    assert (batch.n_id.tolist(), batch.edge_index.shape) == ([2, 0], (2, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input_nodes": [50]}, "between 0 and 49"),
        ({"input_nodes": [-1]}, "between 0 and 49"),
        ({"subgraph_type": "induce"}, "Did you mean 'induced'"),
        ({"weight_attr": "cost"}, "no edge attribute 'cost'"),
        ({"time_attr": "y"}, "pyg-lib"),
        ({"data": HeteroData()}, "pyg-lib"),
    ],
)
def test_mistakes_are_named(directed, options, message):
    with pytest.raises(InputError, match=message):
        NeighborLoader(**{"data": directed, "num_neighbors": [2], **options})
