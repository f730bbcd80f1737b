import pytest
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import GDC
from torch_geometric.utils import to_dense_adj

from pyagc import InputError
from pyagc.ops import SparseMatrix
from pyagc.transforms import (
    GSSLTransform,
    PPRDiffusion,
    RandomAddEdge,
    RandomDropEdge,
    RandomMaskFeat,
)
from tests.graphs import as_data, planted


@pytest.fixture
def data():
    torch.manual_seed(0)
    edge_index = torch.randint(50, (2, 4000))
    return Data(
        x=1 + torch.rand(50, 1000),
        edge_index=edge_index,
        edge_attr=edge_index.T.float(),
        edge_weight=edge_index[0].float(),
        y=torch.arange(50),
    )


def assert_edges_dropped(view, p):
    edge_index = view["edge_index"]
    assert edge_index.size(1) / 4000 == pytest.approx(1 - p, abs=0.03)
    assert torch.equal(view["edge_attr"], edge_index.T.float())
    assert torch.equal(view["edge_weight"], edge_index[0].float())


def zeroed(masked, x, p):
    zeros = masked == 0
    assert torch.equal(masked[~zeros], x[~zeros])
    assert zeros.float().mean() == pytest.approx(p, abs=0.05)
    return zeros


@pytest.mark.parametrize("p", [0, 0.3, 1])
def test_masks_columns_and_drops_edges(data, p):
    zeros = zeroed(RandomMaskFeat(p)(data).x, data.x, p)
    assert (zeros == zeros[0]).all()
    assert_edges_dropped(RandomDropEdge(p)(data), p)


@pytest.mark.parametrize("p", [0, 0.3, 1])
def test_gssl_on_a_graph_and_on_tensors(data, p):
    transform = GSSLTransform(p, p)
    view, fields = transform(data), transform(**data.to_dict())
    assert set(view.keys()) == {"x", "edge_index", "edge_attr", "edge_weight"}
    assert fields["y"] is data.y
    for result in (view, fields):
        zeros = zeroed(result["x"], data.x, p)
        assert (zeros == zeros[0]).all() == (p != 0.3)
        assert_edges_dropped(result, p)
    assert set(transform(data.x, data.edge_index, edge_weight=None)) == {
        "x",
        "edge_index",
        "edge_weight",
    }


@pytest.mark.parametrize("make", [RandomMaskFeat, RandomDropEdge, GSSLTransform])
def test_the_input_is_left_alone_and_a_seed_repeats(data, make):
    before, views = data.clone(), []
    for call in (make(), make().forward):
        torch.manual_seed(1)
        views.append(call(data).to_dict())
    torch.testing.assert_close(*views)
    torch.testing.assert_close(data.to_dict(), before.to_dict())
    with pytest.raises(ValueError, match="between 0 and 1"):
        make(1.5)


def test_only_named_attributes_are_masked(data):
    transform = GSSLTransform(1, 1, node_attrs=[])
    assert transform(data.x, data.edge_index)["x"] is data.x
    assert transform(data).num_nodes == 50


def test_inplace(data):
    assert RandomMaskFeat(1, [], ["edge_attr"], inplace=True)(data) is data
    assert data.x.all()
    assert not data.edge_attr.any()
    assert RandomDropEdge(1, inplace=True)(data) is data
    assert data.num_edges == 0


@pytest.mark.parametrize("make", [RandomMaskFeat, GSSLTransform])
@pytest.mark.parametrize(
    "convert",
    [
        torch.Tensor.to_sparse,
        torch.Tensor.to_sparse_csr,
        SparseMatrix.from_torch,
        torch.Tensor.half,
        torch.Tensor.long,
    ],
)
def test_features_keep_their_form(data, make, convert):
    data.x = x = convert(data.x)
    masked = make(0.3)(data).x
    for part in ("__class__", "layout", "dtype"):
        assert getattr(masked, part, None) == getattr(x, part, None)
    zeroed(masked.to_dense(), x.to_dense(), 0.3)


def test_gradients_pass_through_what_is_kept(data):
    masked = GSSLTransform()(data.x.requires_grad_(), data.edge_index)["x"]
    masked.sum().backward()
    assert torch.equal(data.x.grad, (masked != 0).float())


def test_heterogeneous_graphs(data):
    mixed = HeteroData()
    mixed["a"].x, mixed["b"].num_nodes = data.x, 60
    mixed["a", "to", "b"].update({key: data[key] for key in data.keys() if "edge" in key})  # noqa: SIM118
    zeroed(RandomMaskFeat()(mixed)["a"].x, data.x, 0.5)
    assert_edges_dropped(RandomDropEdge()(mixed)["a", "to", "b"], 0.5)
    view = GSSLTransform()(mixed)
    zeroed(view["a"].x, data.x, 0.5)
    assert_edges_dropped(view["a", "to", "b"], 0.5)
    assert view["b"].num_nodes == 60
    assert (mixed.num_edges, bool(mixed["a"].x.all())) == (4000, True)


def test_mistakes(data):
    with pytest.raises(ValueError, match="edge_weight has 3 rows"):
        GSSLTransform()(data.x, data.edge_index, edge_weight=torch.ones(3))
    with pytest.raises(ValueError, match="both x and edge_index"):
        GSSLTransform()(data.x)


def test_added_edges_are_new_distinct_and_go_both_ways():
    data = as_data(planted(weighted=True))
    m = data.num_edges
    data.edge_attr = torch.ones(m, 2)
    added = RandomAddEdge(3)(data)
    counts = to_dense_adj(added.edge_index)[0]
    assert (data.num_edges, added.num_edges) == (m, 4 * m)
    assert (counts.max(), counts.trace()) == (1, 0)
    assert counts.equal(counts.T)
    assert added.edge_index[:, :m].equal(data.edge_index)
    assert added.edge_attr.sum(dim=1).tolist() == [2] * m + [0] * 3 * m
    assert added.edge_weight[m:].unique() == data.edge_weight.mean()
    assert RandomAddEdge(100)(data).num_edges == 120 * 119


@pytest.mark.parametrize("weighted", [False, True])
def test_diffusion_is_that_of_the_exact_inverse(weighted):
    data = as_data(planted(weighted=weighted))
    data.num_nodes = 600  # Lone nodes, and more than one block of them.
    del data.x, data.y
    dense = {"normalization_out": None, "sparsification_kwargs": {"method": "threshold", "eps": 0}}
    gdc = GDC(diffusion_kwargs={"method": "ppr", "alpha": 0.2}, **dense)
    exact = gdc(Data(edge_index=data.edge_index, edge_attr=data.edge_weight, num_nodes=600))
    exact = to_dense_adj(exact.edge_index, edge_attr=exact.edge_attr)[0]
    data.edge_attr = torch.ones(data.num_edges)
    for k, eps, error in [(600, 1e-8, 1e-5), (5, 1e-4, 2e-3)]:
        found = PPRDiffusion(0.2, k, eps)(data)
        source, target = found.edge_index
        assert (found.edge_weight - exact[source, target]).abs().max() < error
        kept = torch.zeros(600).index_add(0, target, found.edge_weight)
        assert (kept - exact.topk(k, dim=0).values.sum(dim=0)).abs().max() < 10 * error
        assert target.bincount().max() <= k
        assert "edge_attr" not in found


@pytest.mark.parametrize("transform", [RandomAddEdge(), PPRDiffusion()])
def test_transforms_of_one_kind_of_edge_refuse_other_graphs(transform):
    with pytest.raises(InputError, match="takes a Data"):
        transform(HeteroData())
