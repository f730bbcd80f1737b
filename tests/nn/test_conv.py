import runpy

import pytest
import torch
import torch_geometric.nn as pyg
from torch.testing import assert_close
from torch_geometric.explain.algorithm.utils import set_masks

from pyagc import InputError, nn
from pyagc.nn.conv import EdgeGCNConv
from tests.ops.twins import LargestTensor, assert_twins, awkward_edges, random

EDGES = awkward_edges()


def pair(name, inputs=6, **options):
    ours, theirs = (getattr(home, name)(inputs, 4, **options).double() for home in (nn, pyg))
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    ours.load_state_dict(theirs.state_dict())
    return ours, theirs


def assert_same(ours, theirs, x, *rest, learned=()):
    inputs = [[*learned, *conv.parameters()] for conv in (ours, theirs)]
    assert_twins(ours(x, EDGES, *rest), theirs(x, EDGES, *rest), *inputs)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"add_self_loops": False, "bias": False},
        {"normalize": False},
        {"improved": True},
        {"aggr": "mean"},
        {"flow": "target_to_source"},
    ],
    ids=str,
)
def test_gcn_equals_pyg(options):
    x, weights = random(20, 6), random(EDGES.size(1))
    assert_same(*pair("GCNConv", **options), x, learned=[x])
    assert_same(*pair("GCNConv", **options), x, weights.exp(), learned=[x, weights])


@pytest.mark.scatter
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"heads": 3, "negative_slope": 0.05},
        {"heads": 2, "concat": False, "residual": True},
        {"add_self_loops": False, "bias": False},
        {"edge_dim": 2, "heads": 3},
        {"edge_dim": 2, "add_self_loops": False},
        {"edge_dim": 2, "fill_value": 0.5},
        {"inputs": (6, 6)},
    ],
    ids=str,
)
def test_gat_equals_pyg(options):
    x, edge_attr = random(20, 6), random(EDGES.size(1), 2) if "edge_dim" in options else None
    learned = [x] if edge_attr is None else [x, edge_attr]
    assert_same(*pair("GATConv", **options), x, edge_attr, learned=learned)


def test_a_gat_weight_of_two_counts_as_a_repeated_edge():
    (ours, theirs), x = pair("GATConv", heads=2), random(20, 6)
    weights = torch.ones(EDGES.size(1))
    weights[:9] = 2
    assert_close(
        ours(x, EDGES, edge_weight=weights), theirs(x, torch.cat([EDGES, EDGES[:, :9]], 1))
    )
    with pytest.raises(InputError, match="edge_weight"):
        ours((x, x), EDGES, edge_weight=weights)


@pytest.mark.parametrize(
    "options",
    [{}, {"edge_dim": 2, "concat": False, "residual": True}, {"add_self_loops": False}],
    ids=str,
)
def test_gat_weights_count_the_same_with_a_message_for_each_edge(options):
    (ours, _), x = pair("GATConv", heads=2, **options), random(20, 6)
    logs, edge_attr = random(EDGES.size(1)), random(EDGES.size(1), 2)
    given = {"edge_attr": edge_attr, "edge_weight": logs.exp()}
    out, (edges, shares) = ours(x, EDGES, return_attention_weights=True, **given)
    assert_twins(ours(x, EDGES, **given), out, [x, logs, *ours.parameters()])
    assert_close(shares[edges[1] == 2].sum(0), torch.ones(2).double())


def test_a_hook_does_not_take_the_weights_from_a_sparse_adjacency():
    (ours, _), x, weights = pair("GATConv"), random(20, 6), random(EDGES.size(1)).exp().detach()
    adj_t = torch.sparse_coo_tensor(EDGES.flip(0), weights, (20, 20), check_invariants=True)
    ours.register_message_forward_hook(lambda *_: None)
    assert_close(ours(x, adj_t), ours(x, EDGES, edge_weight=weights))


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("hooked", [False, True])
def test_gcn_with_edge_features_follows_its_formula(loops, hooked):
    conv = EdgeGCNConv(6, 4, 2, add_self_loops=loops, bias=False).double()
    if hooked:
        conv.register_message_forward_hook(lambda *_: None)
    x, logs, edge_attr = random(20, 6), random(EDGES.size(1)), random(EDGES.size(1), 2)
    edges = list(zip(*EDGES.tolist(), logs.exp(), edge_attr, strict=True))
    if loops:
        own = {j: weight for j, i, weight, _ in edges if j == i}
        edges = [edge for edge in edges if edge[0] != edge[1]]
        for node in range(20):
            incoming = [e for _, i, _, e in edges if i == node] or [torch.zeros(2).double()]
            edges.append((node, node, own.get(node, 1), sum(incoming) / len(incoming)))
    degree = [sum(weight for _, i, weight, _ in edges if i == node) for node in range(20)]
    expected = torch.zeros(20, 4).double()
    for j, i, weight, e in edges:
        if degree[j]:
            message = 2 * conv.edge_gate(e).sigmoid() * conv.lin(x[j]) + conv.lin_edge(e)
            expected[i] += weight * (degree[i] * degree[j]) ** -0.5 * message
    learned = [x, edge_attr, *conv.parameters(), *([logs] if loops else [])]
    assert_twins(conv(x, EDGES, logs.exp(), edge_attr), expected, learned)


def test_attention_dropout_acts_only_in_training():
    (ours, theirs), x = pair("GATConv", dropout=0.5), random(20, 6)
    expected = theirs.eval()(x, EDGES)
    assert not torch.allclose(ours(x, EDGES), expected)
    assert_close(ours.eval()(x, EDGES), expected)


@pytest.mark.parametrize("name", ["GCNConv", "GATConv"])
class TestBoth:
    def test_sparse_features(self, name):
        ours, theirs = pair(name, 300)
        x = (torch.rand(20, 300) < 0.03).double()
        assert_same(ours, theirs, x)
        assert_close(ours(x.to_sparse_csr(), EDGES), theirs(x, EDGES))

    def test_hooks_see_the_messages(self, name):
        (ours, theirs), x, seen = pair(name), random(20, 6), []
        ours.register_message_forward_hook(lambda _, inputs, out: seen.append(len(out)))
        assert_close(ours(x, EDGES), theirs(x, EDGES))
        assert seen == [EDGES.size(1) + 19]

    def test_lazy_input_width(self, name):
        assert getattr(nn, name)(-1, 4)(torch.ones(20, 6), EDGES).shape == (20, 4)

    def test_no_tensor_of_edges_by_channels(self, name):
        conv, edges = getattr(nn, name)(6, 32), awkward_edges(20, 2000)
        weights = torch.ones(edges.size(1), requires_grad=True)
        with LargestTensor() as largest:
            conv(torch.randn(20, 6), edges, edge_weight=weights).square().sum().backward()
        assert largest.size <= 3 * edges.size(1)


def test_cached_does_not_pin_the_first_graph():
    (ours, theirs), x = pair("GCNConv", cached=True), random(20, 6)
    ours(x, awkward_edges(seed=1))
    assert_close(ours(x, EDGES), theirs(x, EDGES))


def test_cached_reads_back_and_does_not_pin_a_graph_in_pygs_own_code_either():
    (ours, theirs), x = pair("GCNConv", cached=True, improved=True), random(20, 6)
    ours(x, awkward_edges(seed=1))
    assert ours.cached
    assert_close(ours(x, EDGES), theirs(x, EDGES))


def test_a_subclass_gets_its_own_update():
    class Doubling(nn.GCNConv):
        def update(self, inputs):
            return 2 * inputs

    (plain, _), x = pair("GCNConv", bias=False), random(20, 6)
    doubling = Doubling(6, 4, bias=False).double()
    doubling.load_state_dict(plain.state_dict())
    assert_close(doubling(x, EDGES), 2 * plain(x, EDGES))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_a_traced_layer_follows_a_new_graph():
    (ours, theirs), x = pair("GCNConv"), random(20, 6)
    traced = torch.jit.trace(ours, (x, awkward_edges(seed=1)))
    assert_close(traced(x, EDGES), theirs(x, EDGES))


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize(
    ("module", "name"),
    [("nn.conv", "GCNConv"), ("nn.conv", "GATConv"), ("encoders.convs", "SAGEConv")],
)
def test_an_explainers_mask_counts_even_if_pygs_layer_was_made_first(module, name):
    theirs, x = getattr(pyg, name)(6, 4), torch.randn(20, 6)
    ours = runpy.run_module(f"pyagc.{module}", run_name=f"pyagc.{module}")[name](6, 4)
    ours.load_state_dict(theirs.state_dict())
    mask = torch.randn(EDGES.size(1))
    for conv in (ours, theirs):
        set_masks(conv, mask, EDGES)
    assert_close(ours(x, EDGES), theirs(x, EDGES))
