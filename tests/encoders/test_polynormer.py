import copy
import io

import pytest
import torch
import torch_geometric.nn as pyg
from torch.nn import functional
from torch.testing import assert_close

from pyagc import InputError
from pyagc.encoders import Polynormer
from pyagc.nn import LinearAttention, LinearLayer
from tests.ops.twins import LargestTensor, as_if_large, assert_twins, awkward_edges, random

EDGES = awkward_edges()
PAPER = {
    "local_attn": True, "heads": 2, "gated": False, "input_projection": True, "self_loops": False,
    "conv_bias": False, "beta": -1, "qk_shared": True, "share_global_output": True,
    "post_bn": False,
}  # fmt: skip
FORMS = [{}, {"heads": 3, "pre_ln": True, "post_bn": False, "learn_beta": True}, PAPER]
every_form = pytest.mark.parametrize("options", FORMS, ids=["default", "heads", "paper"])


def make(inputs=6, **options):
    """A model whose gate is open and whose norms are not the identity."""
    torch.manual_seed(0)
    rates = {"in_dropout": 0, "dropout": 0, "global_dropout": 0}
    model = Polynormer(inputs, 4, 5, local_layers=2, **rates | options)
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model


def formulas(model, x, batch, beta=0.9):
    """The model written out with PyG's convolutions and an n × n attention matrix."""

    def beta_of(layer):
        learned = layer.beta.weight
        return beta if learned is None else learned.sigmoid() if beta < 0 else learned

    x, local = x if model.input is None else model.input(x), 0
    for layer in model.local_stage:
        x = x if layer.pre_norm is None else layer.pre_norm(x)
        kind = pyg.GATConv if isinstance(layer.conv, pyg.GATConv) else pyg.GCNConv
        u = kind.forward(layer.conv, x, EDGES) + layer.skip(x)
        u = (u if layer.batch_norm is None else layer.batch_norm(u)).relu()
        x = (1 - beta_of(layer)) * layer.norm(layer.factor(x).relu() * u) + beta_of(layer) * u
        local = local + x
    x = model.global_norm(local)
    for layer, output in zip(model.global_stage, [*model.global_outputs] * 2, strict=False):
        attention = layer.attention
        q, k, v = (
            projection(x).view(len(x), model.heads, -1)
            for projection in (attention.query or attention.key, attention.key, attention.value)
        )
        scores = torch.einsum("ihc,jhc->hij", q.sigmoid(), k.sigmoid()) * (batch[:, None] == batch)
        g = torch.einsum("hij,jhc->ihc", scores / scores.sum(2, keepdim=True), v).flatten(1)
        x = output(layer.norm(g) * (layer.factor(x) + beta_of(layer))).relu()
    return model.output(x if model.gate is None else local + model.gate * x)


@pytest.mark.scatter
@every_form
@pytest.mark.parametrize("batch", [None, torch.tensor([7] * 14 + [0, 7, 2, 0, 7, 0])])
def test_values_and_gradients_follow_the_formulas(options, batch):
    model, x = make(**options).double(), random(20, 6)
    slow = formulas(model, x, torch.zeros(20) if batch is None else batch, options.get("beta", 0.9))
    assert_twins(model(x, EDGES, batch), slow, [x, *model.parameters()])


@every_form
def test_a_graph_is_embedded_the_same_alone_and_in_a_batch(options):
    model, x = make(**options).eval(), torch.randn(70, 6)
    edges = torch.cat([EDGES, awkward_edges(50, 200) + 20], dim=1)
    together = model(x, edges, (torch.arange(70) >= 20).long())
    assert_close(together[:20], model(x[:20], EDGES), atol=1e-4, rtol=1e-4)


@every_form
def test_every_parameter_has_a_gradient_from_the_second_step(options):
    torch.manual_seed(0)
    model, x = Polynormer(6, 8, 5, **options), torch.randn(20, 6)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(2):
        optimizer.zero_grad()
        functional.cross_entropy(model(x, EDGES), torch.arange(20) % 5).backward()
        optimizer.step()
    assert [name for name, p in model.named_parameters() if not p.grad.any()] == []


def test_projections_are_linear_layers_and_all_are_called():
    model, called = make(), set()
    linears = {m for m in model.modules() if isinstance(m, torch.nn.Linear | pyg.Linear)}
    for linear in linears:
        linear.register_forward_hook(lambda module, *_: called.add(module))
    model(torch.randn(20, 6), EDGES)
    assert called == linears
    assert all(isinstance(linear, LinearLayer) for linear in linears)


def test_the_switch_is_on_by_default_and_survives_saving_and_copying():
    model, x = make().eval(), torch.randn(20, 6)
    whole = model(x, EDGES)
    model.use_global = False
    assert not torch.allclose(model(x, EDGES), whole)
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    loaded = Polynormer(6, 4, 5, 2).eval()
    loaded.load_state_dict(torch.load(file))
    for twin in (loaded, copy.deepcopy(model)):
        assert twin.use_global is False
        assert torch.equal(twin(x, EDGES), model(x, EDGES))


def test_the_switch_also_has_pygs_name():
    model = make()
    model._global = False
    assert not model.global_active
    assert not model.state_dict()["global_switch"]
    model.use_global = True
    assert model._global is True


def test_the_warm_up_counts_training_passes_and_goes_on_after_a_reload():
    x, state, trained = torch.randn(20, 6), make(warmup_steps=2).state_dict(), []
    for _ in range(4):
        model = make(warmup_steps=2)
        model.load_state_dict(state)
        model.eval()(x, EDGES)
        model.train()(x, EDGES).sum().backward()
        trained.append(model.gate.grad is not None)
        state = model.state_dict()
    assert trained == [False, False, True, True]


@every_form
def test_reset_forgets_everything(options):
    fresh, used = (make(warmup_steps=1, **options) for _ in range(2))
    used(torch.randn(20, 6), EDGES)
    used.use_global = False
    for parameter in used.parameters():
        parameter.data += 1
    for model in (fresh, used):
        torch.manual_seed(1)
        model.reset_parameters()
    assert_close(used.state_dict(), fresh.state_dict())


@every_form
def test_sparse_inputs_and_other_types_give_the_same_result(options):
    model, x = make(300, **options).eval(), (torch.rand(20, 300) < 0.05).float()
    weights = torch.rand(EDGES.size(1)) + 0.5
    adj_t = torch.sparse_coo_tensor(EDGES.flip(0), weights, (20, 20), check_invariants=True)
    expected = model(x.clone().requires_grad_(), EDGES, edge_weight=weights)
    assert not torch.allclose(expected, model(x, EDGES))
    for features in (x, x.to_sparse(), x.to_sparse_csr(), x.double(), x.long()):
        for graph in (adj_t, adj_t.to_sparse_csr()):
            assert_close(model(features, graph), expected, atol=1e-4, rtol=1e-4)


@every_form
@pytest.mark.parametrize("n", [0, 1, 5])
def test_graphs_without_edges_train(options, n):
    model = make(dropout=0.5, **options)
    out = model(torch.randn(n, 6), torch.empty(2, 0, dtype=torch.long))
    out.sum().backward()
    assert out.shape == (n, 5)
    assert out.isfinite().all()
    assert all(p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize("rate", ["in_dropout", "dropout", "global_dropout"])
def test_each_dropout_acts_and_follows_the_seed(rate):
    model, x = make(**{rate: 0.5}), torch.randn(20, 6)

    def run(seed):
        torch.manual_seed(seed)
        return model(x, EDGES)

    assert torch.equal(run(1), run(1))
    assert not torch.equal(run(1), run(2))


@every_form
@pytest.mark.parametrize("batch", [None, torch.arange(20) % 2])
def test_low_precision_stays_close(options, batch):
    model, x = make(**options), torch.randn(20, 6)
    expected = model(x, EDGES, batch)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = model(x, EDGES, batch)
    halves = [copy.deepcopy(model).to(dtype) for dtype in (torch.bfloat16, torch.float16)]
    for out in (mixed, *(half(x, EDGES, batch) for half in halves)):
        out.sum().backward()
        assert (out - expected).norm() < 0.1 * expected.norm()
    assert all(p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize("local_attn", [False, True])
def test_it_compiles_and_follows_a_new_graph(local_attn):
    model, x = make(heads=2, local_attn=local_attn), torch.randn(20, 6)
    compiled = torch.compile(model, backend="aot_eager")
    for edges in (EDGES, awkward_edges(seed=1)):
        out, expected = compiled(x, edges), model(x, edges)
        assert_twins(out, expected, list(model.parameters()), atol=1e-3, rtol=1e-3)


def test_unequal_graphs_are_not_padded_to_the_largest():
    model, batch = make(), torch.arange(-1800, 200).clamp(min=0)
    with LargestTensor() as largest:
        model(torch.randn(2000, 6), EDGES, batch).sum().backward()
    assert largest.size <= 3 * 2000 * 6


def test_mistakes_are_named():
    with pytest.raises(InputError, match="local_layers must be at least 1"):
        Polynormer(6, 4, 5, local_layers=0)
    with pytest.raises(InputError, match="dropout must be between 0 and 1"):
        Polynormer(6, 4, 5, dropout=50)
    with pytest.raises(InputError, match=r"\[nodes, 6\]"):
        make()(torch.ones(20, 7), EDGES)
    with pytest.raises(InputError, match="batch has the shape"):
        make()(torch.ones(20, 6), EDGES, torch.zeros(3).long())


@pytest.mark.parametrize(
    ("options", "onednn"), [({}, False), ({}, True), ({"heads": 2, "local_attn": True}, False)]
)
def test_the_paths_for_large_graphs_give_the_same_step(options, onednn, monkeypatch):
    model, x = make(dropout=0.3, global_dropout=0.3, **options), torch.randn(20, 6)
    torch.manual_seed(1)
    expected = model(x, EDGES)
    as_if_large(monkeypatch, onednn)
    for features in (x, x.to_sparse()):  # The second step works in the memory of the first.
        torch.manual_seed(1)
        out = model(features, EDGES)
        assert_twins(out, expected, list(model.parameters()), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("sparse", [False, True])
def test_under_autocast_no_row_of_the_nodes_is_kept_in_float32(sparse, large, monkeypatch):
    if large:
        as_if_large(monkeypatch)
    model, x, kept = make(dropout=0.3, global_dropout=0.3), torch.randn(20, 6), set()

    def note(tensor):
        if tensor.shape == (20, 4):
            kept.add(tensor.dtype)
        return tensor

    with torch.autocast("cpu"), torch.autograd.graph.saved_tensors_hooks(note, lambda t: t):
        model(x.to_sparse() if sparse else x, EDGES)
    assert kept == {torch.bfloat16}


@pytest.mark.parametrize("heads", [1, 2])
def test_under_autocast_attention_keeps_its_gradients(heads):
    torch.manual_seed(0)
    attention, x = LinearAttention(16, heads), torch.randn(2000, 16) + 1
    mixture, weights = torch.randn(2000, 16), list(attention.parameters())
    expected = torch.autograd.grad(attention(x), weights, mixture)
    with torch.autocast("cpu"):
        out = attention(x)
    for grad, exact in zip(torch.autograd.grad(out, weights, mixture), expected, strict=True):
        assert (grad - exact).norm() < 0.05 * exact.norm()


def test_batch_norms_keep_the_statistics_that_torchs_would():
    model, x = make().double(), random(20, 6)
    twin = copy.deepcopy(model)
    for _ in range(2):
        model(x, EDGES)
        formulas(twin, x, torch.zeros(20))
    assert_close(model.state_dict(), twin.state_dict())
    slow = formulas(model.eval(), x, torch.zeros(20))
    assert_twins(model(x, EDGES), slow, [x, *model.parameters()])


def test_a_norm_that_is_watched_or_replaced_is_called():
    model, x, called = make(), torch.randn(20, 6), []
    expected = model(x, EDGES)
    norms = [model.local_stage[0].batch_norm, model.global_norm, model.global_stage[0].norm]
    for norm in norms:
        norm.register_forward_pre_hook(lambda module, _: called.append(module))
    assert_close(model(x, EDGES), expected, atol=1e-4, rtol=1e-4)
    assert called == norms
    model.local_stage[1].batch_norm = torch.nn.Identity()
    assert not torch.allclose(model(x, EDGES), expected, atol=1e-2)


def test_settings_read_back():
    settings = PAPER | {"global_layers": 1, "pre_ln": True, "learn_beta": True, "warmup_steps": 3}
    model = Polynormer(6, 4, 5, 3, **settings)
    assert {name: getattr(model, name) for name in settings} == settings
    assert model.local_layers == 3


@pytest.mark.parametrize("options", [{}, PAPER], ids=["gcn", "gat"])
def test_torch_func_gives_the_gradient_of_autograd(options):
    model, x = make(**options).double().eval(), random(20, 6)

    def loss(x):
        return model(x, EDGES).square().sum()

    assert_close(torch.func.grad(loss)(x), torch.autograd.grad(loss(x), x)[0])


@pytest.mark.parametrize("large", [False, True])
def test_a_gradient_penalty_has_the_right_gradient(large, monkeypatch):
    if large:
        as_if_large(monkeypatch)
    model, x = make(dropout=0.3, global_dropout=0.3).double(), random(20, 6)

    def slope(x, create_graph=True):
        torch.manual_seed(1)
        return torch.autograd.grad(model(x, EDGES).square().sum(), x, create_graph=create_graph)[0]

    assert_close(slope(x), slope(x, create_graph=False))
    assert torch.autograd.gradcheck(slope, [x], fast_mode=True)
