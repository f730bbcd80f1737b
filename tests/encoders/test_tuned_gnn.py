import copy
import warnings

import pytest
import torch
import torch_geometric.nn as pyg
from torch.testing import assert_close
from torch_geometric.data import Batch, Data

from pyagc import encoders
from pyagc.data import NeighborLoader
from pyagc.encoders import TunedGCN, TunedGNN, create_tuned_gnn
from pyagc.utils import PyagcWarning

PNA = {"aggregators": ["mean", "max"], "scalers": ["identity"], "deg": torch.ones(4), "edge_dim": 2}
KINDS = ["gcn", "sage", "gat", "gatv2", "gin", "pna", "edgecnn"]
BUNDLE = {
    "add_self_loops": None, "normalize": True, "improved": False, "cached": True, "aggr": "mean",
    "project": False, "heads": 4, "concat": True, "negative_slope": 0.1, "train_eps": True,
    "bias": True,
}  # fmt: skip


def graph(n=20, seed=0):
    """Directed, with a self loop and an isolated node."""
    torch.manual_seed(seed)
    edge_index = (torch.rand(n - 1, n - 1) < 0.2).nonzero().T
    edge_index[:, 0] = 0
    m = edge_index.size(1)
    return Data(torch.randn(n, 12), edge_index, torch.randn(m, 2), edge_weight=0.5 + torch.rand(m))


def make(kind, layers=2, out=4, **options):
    return create_tuned_gnn(kind, 12, 8, layers, out, **(PNA if kind == "pna" else {}), **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GCN", {"norm": "batch_norm", "jk": "cat"}),
        ("GCN", {"norm": "layer_norm", "act_first": True, "act": "elu"}),
        ("GraphSAGE", {}),
        ("GraphSAGE", {"aggr": "sum", "project": True, "normalize": True, "bias": False}),
        ("GraphSAGE", {"aggr": "max", "root_weight": False, "jk": "max"}),
        ("GIN", {"train_eps": True, "eps": 0.3, "norm": "batch_norm"}),
        ("GIN", {"aggr": "max"}),
        ("GAT", {"heads": 2}),
        ("GAT", {"edge_dim": 2}),
        ("GAT", {"heads": 2, "v2": True, "edge_dim": 2, "jk": "last"}),
        ("PNA", PNA),
        ("EdgeCNN", {}),
    ],
)
def test_equals_pyg_on_values_and_gradients(name, options):
    data, results = graph().apply(lambda t: t.double() if t.is_floating_point() else t), []
    ours = getattr(encoders, f"Tuned{name}")(12, 8, 3, 4, **options).double()
    theirs = getattr(encoders, name)(12, 8, 3, 4, **options).double()
    ours.load_state_dict(theirs.state_dict())
    for model in (ours, theirs):
        z = model(**data.to_dict())
        z.sin().sum().backward()
        results.append((z, {key: p.grad for key, p in model.named_parameters()}))
    assert_close(*results)
    assert all(isinstance(a, type(b)) for a, b in zip(ours.convs, theirs.convs, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_no_message_is_made_for_each_edge(kind, monkeypatch):
    model, data = make(kind), graph()
    monkeypatch.setattr(type(model.convs[0]), "propagate", None)
    assert model(**data.to_dict()).shape == (20, 4)


def test_residual_pre_linear_and_act_last():
    data, model = graph(), make("gcn", residual=True, pre_linear=True, act_last=True, act="tanh")
    h = model.lin_in(data.x)
    for conv, lin in zip(model.convs, model.res_lins, strict=True):
        h = (conv(h, data.edge_index) + lin(h)).tanh()
    assert_close(model(data.x, data.edge_index), h)


def test_one_layer_is_a_bare_convolution():
    data, model = graph(), TunedGCN(12, 8, 1, dropout=0.5, norm="batch_norm")
    assert model.out_channels == 8
    assert_close(model(data.x, data.edge_index), model.convs[0](data.x, data.edge_index))


@pytest.mark.parametrize("kind", KINDS)
def test_copies_resets_sparse_features_and_batches_of_graphs(kind):
    small, large = graph(), graph(40, seed=1)
    model = make(kind, act="prelu", norm="layer_norm", residual=True, jk="lstm", dropout=0.3).eval()
    fields, both = small.to_dict(), Batch.from_data_list([small, large]).to_dict()
    z = model(**fields)
    del both["ptr"]
    assert_close(model(**both)[:20], z)
    assert_close(copy.deepcopy(model)(**fields | {"x": small.x.to_sparse_csr()}), z)
    for parameter in model.parameters():
        parameter.data.fill_(7)
    model.reset_parameters()
    assert not [name for name, p in model.named_parameters() if (p == 7).any()]


@pytest.mark.parametrize("kind", ["gcn", "sage", "gat", "gin"])
def test_lazy_input_width(kind):
    data = graph()
    assert create_tuned_gnn(kind, -1, 8, 2, residual=True)(data.x, data.edge_index).shape == (20, 8)


def test_a_subclass_supplies_its_convolution():
    class Mine(TunedGNN):
        def init_conv(self, in_channels, out_channels, **kwargs):
            return pyg.GraphConv(in_channels, out_channels, **kwargs)

    model = Mine(12, 8, 2, aggr="max")
    assert model.convs[1].aggr == "max"
    assert model(**graph().to_dict()).shape == (20, 8)


def test_one_bundle_of_options_serves_every_type():
    with pytest.warns(PyagcWarning, match="Ignoring options"):
        gcn, sage, gat, gatv2, gin = (make(k.upper(), **BUNDLE).convs for k in KINDS[:5])
    assert (gcn[0].aggr, gcn[0].add_self_loops, gin[0].aggr) == ("add", True, "add")
    assert sage[0].normalize
    assert gin[0].eps.requires_grad
    assert [(c.heads, c.concat, c.out_channels) for c in gat] == [(4, True, 2), (4, False, 4)]
    assert isinstance(gatv2[0], pyg.GATv2Conv)
    assert gatv2[0].negative_slope == 0.1
    with warnings.catch_warnings(action="error"):
        make("gat", heads=2, improved=None)


@pytest.mark.parametrize("improved", [False, True])
def test_cached_never_serves_another_graph(improved):
    model, first, second = make("gcn", cached=True, improved=improved), graph(), graph(seed=1)
    expected = copy.deepcopy(model)(**second.to_dict())
    model(**first.to_dict())
    assert_close(model(**second.to_dict()), expected)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("gnn", {}, "Unknown GNN type"),
        ("gat", {"haeds": 2}, "Did you mean 'heads'"),
        ("gat", {"heads": 3}, "divisible"),
        ("gcn", {"jk": "sum"}, "Unknown jk"),
        ("gcn", {"layers": 0}, "at least 1"),
    ],
)
def test_mistakes(kind, options, message):
    with pytest.raises(ValueError, match=message):
        make(kind, **options)


@pytest.mark.parametrize(("kind", "jk"), [("sage", None), ("pna", "cat")])
def test_trimming_leaves_the_seeds_unchanged(kind, jk):
    batch = next(iter(NeighborLoader(graph(), [2, 2, 2], batch_size=3)))
    model = make(kind, 3, residual=True, jk=jk)
    arguments = batch.x, batch.edge_index, batch.edge_weight, batch.edge_attr
    trimmed = model(*arguments, None, None, batch.num_sampled_nodes, batch.num_sampled_edges)
    assert len(trimmed) < batch.num_nodes
    assert_close(trimmed[:3], model(*arguments)[:3])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in KINDS),
        ("gcn", {"improved": True, "norm": "batch_norm", "jk": "last", "act_last": True}),
        ("gcn", {"add_self_loops": False, "residual": True, "pre_linear": True}),
        ("gin", {"norm": "layer_norm"}),
    ],
)
def test_layer_wise_inference_equals_forward(kind, options, weighted):
    data, model = graph(), make(kind, dropout=0.5, **options)
    data.edge_weight = data.edge_weight if weighted else None
    loader = NeighborLoader(data, [-1], batch_size=6, shuffle=True)
    z = model.inference(loader, cache=weighted)
    assert model.training
    assert_close(z, model.eval()(**data.to_dict()))


def test_layer_wise_inference_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match="jk"):
        make("gcn", jk="cat").inference([])
    with pytest.raises(ValueError, match="every node"):
        make("sage").inference(NeighborLoader(graph(), [-1], input_nodes=torch.arange(3, 9)))
