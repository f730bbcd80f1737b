"""The layers that pass edges in chunks, against PyG's own."""

import copy
import pickle

import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.autograd import forward_ad
from torch.autograd.functional import hessian, jacobian
from torch.testing import assert_close

from pyagc import InputError
from pyagc.nn import edge_convs
from tests.device_reads import device_reads

NODES, WIDTH = 14, 6
AGGREGATORS = ["sum", "mean", "min", "max", "var", "std"]
SCALERS = ["identity", "amplification", "attenuation", "linear", "inverse_linear"]
PNA = {"aggregators": AGGREGATORS, "scalers": SCALERS, "deg": torch.arange(5)}
# Each runs in chunks. EdgeConv's options, but for `aggr`, are those of its MLP.
CASES = [
    ("GATv2Conv", {}),
    ("GATv2Conv", {"heads": 3, "edge_dim": 2, "residual": True, "negative_slope": 0.5}),
    ("GATv2Conv", {"heads": 2, "concat": False, "share_weights": True, "bias": False}),
    ("GATv2Conv", {"add_self_loops": False, "edge_dim": 2, "dropout": 0.4}),
    ("GATv2Conv", {"edge_dim": 2, "fill_value": 0.5}),
    ("GATv2Conv", {"edge_dim": 2, "fill_value": "max"}),
    ("PNAConv", PNA),
    ("PNAConv", {**PNA, "edge_dim": 2, "towers": 2, "train_norm": True}),
    ("PNAConv", {**PNA, "towers": 2, "divide_input": True, "pre_layers": 3, "post_layers": 2}),
    ("EdgeConv", {}),
    ("EdgeConv", {"aggr": "mean", "act": "prelu", "bias": False, "plain_last": False}),
    ("EdgeConv", {"aggr": ["min", "std"], "act": nn.ELU(inplace=True)}),
    ("EdgeConv", {"norm": "batch_norm"}),
    ("EdgeConv", {"norm": "batch_norm", "act_first": True, "norm_kwargs": {"momentum": None}}),
    ("EdgeConv", {"norm": nn.BatchNorm1d(4, affine=False, track_running_stats=False)}),
]
every_case = pytest.mark.parametrize(("name", "options"), CASES)
every_layer = pytest.mark.parametrize(("name", "options"), [CASES[1], CASES[7], CASES[12]])


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("pyagc.ops.messages._CPU_CHUNK", 60)
    torch.manual_seed(0)


def make(module, name, options):
    if name != "EdgeConv":
        return getattr(module, name)(WIDTH, 4, **options).double()
    options = {"norm": None, **copy.deepcopy(options)}
    aggr = options.pop("aggr", "max")
    return module.EdgeConv(pyg.MLP([2 * WIDTH, 4, 4], **options), aggr).double()


def twins(name, options, chunked=True):
    ours, theirs = make(edge_convs, name, options), make(pyg, name, options)
    for parameter in theirs.parameters():
        parameter.data += 0.1 * torch.rand_like(parameter)
    ours.load_state_dict(theirs.state_dict())
    if chunked:
        ours.propagate = None
    return ours, theirs


def graph(options, receivers=NODES):
    """Directed, with a loop, repeated edges, an isolated node and two equal senders to node 2."""
    edge_index = torch.stack([torch.randint(size - 1, (40,)) for size in (NODES, receivers)])
    edge_index[:, :5] = torch.tensor([[0, 1, 3, 3, 4], [2, 2, 4, 4, 4]])
    x = torch.randn(NODES, WIDTH).double()
    x[:2] = 3 * x[0]
    return [x, edge_index] + [torch.randn(40, 2).double()] * ("edge_dim" in options)


def results(conv, x, edge_index, *edge_attr, receivers=None):
    """The output, all gradients and all running statistics."""
    x, *edge_attr = leaves = [t.clone().requires_grad_() for t in (x, *edge_attr)]
    torch.manual_seed(1)
    conv.zero_grad()
    out = conv(x if receivers is None else (x, x[-receivers:].cos()), edge_index, *edge_attr)
    out.sin().sum().backward()
    grads = {key: parameter.grad for key, parameter in conv.named_parameters()}
    return out, [leaf.grad for leaf in leaves], grads, dict(conv.named_buffers())


@every_case
def test_values_gradients_and_statistics_equal_pygs(name, options):
    ours, theirs = twins(name, options)
    for training in (True, True, False):
        inputs = graph(options)
        assert_close(*(results(conv.train(training), *inputs) for conv in (ours, theirs)))


@pytest.mark.parametrize(("name", "options"), [c for c in CASES if c[0] != "PNAConv"])
def test_bipartite_graphs(name, options):
    inputs = graph(options, receivers=6)
    assert_close(*(results(conv, *inputs, receivers=6) for conv in twins(name, options)))


def test_attention_is_dropped_as_pyg_drops_it():
    x, edge_index = graph({})
    inputs = x, edge_index[:, edge_index[0] != edge_index[1]]
    assert_close(*(results(conv, *inputs) for conv in twins("GATv2Conv", {"dropout": 0.5})))


@every_layer
@pytest.mark.parametrize("count", [0, 1])
def test_hardly_any_edges(name, options, count):
    x, edge_index, *edge_attr = graph(options)
    inputs = x, edge_index[:, :count], *(each[:count] for each in edge_attr)
    assert_close(*(results(conv.eval(), *inputs)[0] for conv in twins(name, options, False)))


@every_case
def test_nothing_is_kept_for_each_edge_and_channel_and_the_device_is_never_read(name, options):
    conv, kept = make(edge_convs, name, options), []
    x, _, *edge_attr = graph(options)
    inputs = x, torch.randint(NODES, (2, 200)), *(each.repeat(5, 1) for each in edge_attr)
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t) or t, lambda t: t)
    with device_reads() as reads, hooks:
        results(conv, *inputs)
    assert reads == []
    widths = [t[0].numel() for t in kept if t.dim() and len(t) >= 200]
    assert max(widths, default=0) <= max(options.get("heads", 1), options.get("edge_dim", 1))


@every_layer
def test_every_way_of_differentiating(name, options):
    x, *edges = graph(options)

    def derivatives(conv):
        def score(first):
            return conv(torch.cat([x[:3], first, x[4:]]), *edges).square().sum(0)

        with forward_ad.dual_level():
            along = forward_ad.unpack_dual(score(forward_ad.make_dual(x[3:4], x[4:5]))).tangent
        second = hessian(lambda first: score(first).sum(), x[3:4])
        return along, second, jacobian(score, x[3:4], vectorize=True)

    assert_close(*map(derivatives, twins(name, options)))


@every_layer
def test_frozen_parts_low_precision_and_copies(name, options):
    ours, theirs = twins(name, options, chunked=False)
    x, edge_index, *edge_attr = graph(options)
    for conv in (ours, theirs):
        for parameter in list(conv.parameters())[:-1]:
            parameter.requires_grad_(False)
    assert_close(*(results(conv, x, edge_index, *edge_attr) for conv in (ours, theirs)))
    expected = theirs(x, edge_index, *edge_attr)
    assert_close(pickle.loads(pickle.dumps(ours))(x, edge_index.int(), *edge_attr), expected)
    inputs = x.float(), edge_index, *(each.float() for each in edge_attr)
    with torch.autocast("cpu", torch.bfloat16):
        out, (d_x, *_), *_ = results(ours.float(), *inputs)
        assert out.dtype == theirs.float()(*inputs).dtype
    assert_close(out.double(), expected, atol=0.2, rtol=0.05)
    assert d_x.count_nonzero() > d_x.numel() / 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GATv2Conv", {"aggr": "mean"}),
        ("GATv2Conv", {"flow": "target_to_source"}),
        ("PNAConv", {**PNA, "aggregators": ["mean", "median"]}),
        ("PNAConv", {**PNA, "pre_layers": 2, "act": "rrelu"}),
        ("EdgeConv", {"dropout": 0.5}),
        ("EdgeConv", {"norm": "layer_norm"}),
        ("EdgeConv", {"aggr": pyg.StdAggregation(semi_grad=True)}),
    ],
)
def test_pyg_serves_what_chunks_cannot(name, options):
    inputs = graph(options)
    assert_close(*(results(conv, *inputs) for conv in twins(name, options, chunked=False)))


@every_layer
@pytest.mark.parametrize("kind", ["register_forward_hook", "register_forward_pre_hook"])
def test_a_hook_on_any_part_is_called_as_in_pyg(name, options, kind):
    inputs, convs = graph(options), twins(name, options, chunked=False)

    def calls(conv, path):
        seen = []
        with getattr(conv.get_submodule(path), kind)(lambda *_: seen.append(path)):
            conv(*inputs)
        return seen

    for path, _ in convs[1].named_modules():
        assert calls(convs[0], path) == calls(convs[1], path)


@every_layer
def test_a_replaced_forward_and_a_global_hook_are_called_as_in_pyg(name, options):
    inputs, convs = graph(options), twins(name, options, chunked=False)

    def wrapped_calls(conv, path):
        seen, conv = [], copy.deepcopy(conv)
        part = conv.get_submodule(path)
        plain = part.forward
        part.forward = lambda *args, **kwargs: seen.append(path) or plain(*args, **kwargs)
        conv(*inputs)
        return seen

    def hooked_calls(conv):
        seen = []
        with nn.modules.module.register_module_forward_pre_hook(lambda *_: seen.append(1)):
            conv(*inputs)
        return seen

    assert hooked_calls(convs[0]) == hooked_calls(convs[1])
    for path, _ in convs[1].named_modules():
        assert wrapped_calls(convs[0], path) == wrapped_calls(convs[1], path)


@pytest.mark.parametrize(("name", "options"), [CASES[0], CASES[7], CASES[12]])
@pytest.mark.parametrize("index", [-1, NODES])
@pytest.mark.parametrize("end", [0, 1])
def test_an_index_out_of_range_is_named(name, options, index, end):
    inputs = graph(options)
    inputs[1][end, 20] = index
    with pytest.raises(InputError, match=f"index {index}, but there are {NODES} nodes"):
        make(edge_convs, name, options)(*inputs)
