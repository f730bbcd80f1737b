"""What people do with PyG's models, they can do with ours."""

import copy

import pytest
import torch
import torch_geometric.nn as pyg
from torch.autograd.functional import hessian, jacobian
from torch.testing import assert_close

from pyagc import InputError, encoders
from pyagc.encoders import Polynormer
from pyagc.nn import LinearLayer
from tests.encoders.test_polynormer import EDGES, every_form, make
from tests.ops.twins import as_if_large, random

RELATIONS = [("a", "to", "a"), ("a", "to", "b"), ("b", "to", "a")]


@pytest.mark.parametrize(
    "options", [{}, {"pre_ln": True, "local_attn": True}, {"input_projection": True}], ids=str
)
def test_the_input_width_comes_from_the_first_call_or_from_loaded_weights(options):
    x, model = torch.randn(20, 6), Polynormer(-1, 4, 5, 2, **options)
    model.reset_parameters()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    model(x.to_sparse(), EDGES).square().mean().backward()
    optimizer.step()
    for width in (6, -1):
        twin = Polynormer(width, 4, 5, 2, **options).eval()
        twin.load_state_dict(model.state_dict())
        assert_close(twin(x, EDGES), model.eval()(x, EDGES))
        assert type(twin.local_stage[0].skip) is LinearLayer
    with pytest.raises(InputError, match=r"\[nodes, 6\]"):
        model(torch.ones(20, 7), EDGES)


def typed_graph():
    sizes = {"a": 7, "b": 5}
    edges = {
        key: torch.stack([torch.randint(sizes[end], (12,)) for end in key[::2]])
        for key in RELATIONS
    }
    return {kind: torch.randn(size, 6) for kind, size in sizes.items()}, edges


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GraphSAGE", {"norm": "batch_norm", "jk": "cat"}),
        ("GAT", {"add_self_loops": False, "heads": 2, "edge_dim": 2}),
        ("GIN", {}),
        ("GCN", {}),
    ],
)
def test_to_hetero_gives_what_it_gives_on_pygs_model(name, options):
    x, edges = typed_graph()
    if name == "GCN":  # It has no bipartite form.
        x, edges = {"a": x["a"]}, {RELATIONS[0]: edges[RELATIONS[0]]}
    given = {"edge_attr": {key: torch.randn(12, 2) for key in edges}} if name == "GAT" else {}
    ours, theirs = (
        pyg.to_hetero(getattr(encoders, kind)(-1, 8, 2, 4, **options), (list(x), list(edges)))
        for kind in (f"Tuned{name}", name)
    )
    expected = theirs(x, edges, **given)
    ours.load_state_dict(theirs.state_dict())
    assert_close(ours(x, edges, **given), expected)


def test_to_hetero_gives_each_type_its_own_linear_layers():
    x, edges = typed_graph()
    x["b"] = torch.randn(5, 3)
    model = encoders.TunedGraphSAGE(-1, 8, 2, dropout=0.5, residual=True, pre_linear=True)
    model = pyg.to_hetero(model, (list(x), RELATIONS)).eval()
    assert [z.shape for z in model(x, edges).values()] == [(7, 8), (5, 8)]
    assert_close(model(x, edges), model(x, edges))


@pytest.mark.filterwarnings("ignore:There is a performance drop")
@every_form
def test_vmap_runs_an_ensemble(options):
    models, x = [make(warmup_steps=1, **options) for _ in range(2)], torch.randn(20, 6)
    models[1].reset_parameters()
    template, batch = copy.deepcopy(models[0]).to("meta").eval(), torch.arange(20) % 2

    def together():
        return torch.vmap(
            lambda state: torch.func.functional_call(template, state, (x, EDGES, batch))
        )(torch.func.stack_module_state(models))

    for _ in range(3):  # into the warm-up and out of it
        assert_close(
            together(),
            torch.stack([m.eval()(x, EDGES, batch) for m in models]),
            atol=1e-4,
            rtol=1e-4,
        )
        for model in models:
            model.train()(x, EDGES)
    models[0].use_global = False
    with pytest.raises(InputError, match="all models of an ensemble"):
        together()


@pytest.mark.parametrize(("local_attn", "large"), [(False, False), (True, False), (False, True)])
def test_vectorised_derivatives_equal_the_looped_ones(local_attn, large, monkeypatch):
    if large:
        as_if_large(monkeypatch)
    model = make(in_dropout=0.2, dropout=0.2, local_attn=local_attn, heads=2).double()
    inputs = random(20, 6), torch.rand(EDGES.size(1)).double() + 0.5

    def embed(x, weights):
        torch.manual_seed(1)
        return model(x, EDGES, edge_weight=weights)[2]

    def score(first):
        return embed(torch.cat([first, inputs[0][1:]]), inputs[1]).square().sum()

    assert_close(jacobian(embed, inputs, vectorize=True), jacobian(embed, inputs))
    first = inputs[0][:1].detach()
    assert_close(hessian(score, first, vectorize=True), hessian(score, first))


def test_a_vectorised_jacobian_passes_the_product_for_large_graphs(monkeypatch):
    as_if_large(monkeypatch)
    layer, x = LinearLayer(32, 32), torch.randn(1, 32)
    assert_close(jacobian(layer, x, vectorize=True).squeeze(), layer.weight)


@pytest.mark.filterwarnings("ignore:Full backward hook is firing")
@every_form
def test_hooks_see_true_outputs_and_change_no_gradient(options):
    model, x, kept, called = make(**options).double(), random(20, 6), [], set()
    expected = torch.autograd.grad(model(x, EDGES).square().sum(), x)
    linears = {module for module in model.modules() if isinstance(module, LinearLayer)}
    hooks = [
        layer.register_forward_hook(lambda _, inputs, out: kept.append((out, out.clone())))
        for layer in linears
    ]
    model(x, EDGES)
    assert all(torch.equal(*pair) for pair in kept)
    for hook in hooks:
        hook.remove()
    for module in model.modules():
        module.register_full_backward_hook(lambda module, *_: called.add(module))
    assert_close(torch.autograd.grad(model(x, EDGES).square().sum(), x), expected)
    assert called > linears
