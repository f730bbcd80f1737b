"""On an accelerator, a step on a graph that has been seen does not wait for the device."""

import pytest
import torch
from torch.testing import assert_close

from pyagc import InputError, ops
from pyagc.nn import LinearLayer, SelectorZU
from tests.device_reads import device_reads
from tests.encoders.test_polynormer import EDGES, PAPER, make
from tests.ops.twins import assert_twins, random

WEIGHTS = torch.linspace(0.5, 2, EDGES.size(1))
FEATURES = torch.linspace(-1, 1, 2 * EDGES.size(1)).view(-1, 2)
BATCH = torch.arange(20) % 3
CASES = {
    "default": ({}, {}),
    "paper": (PAPER, {}),
    "warm-up": ({"warmup_steps": 2}, {}),
    "batch": ({}, {"batch": BATCH}),
    "gcn edges": ({"edge_dim": 2}, {"edge_weight": WEIGHTS, "edge_attr": FEATURES}),
    "gat edges": (
        {"edge_dim": 2, "local_attn": True},
        {"edge_weight": WEIGHTS, "edge_attr": FEATURES},
    ),
}


def leave_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", property(lambda _: False))


def later_reads(step):
    """The reads of the steps after the first."""
    step().sum().backward()
    with device_reads() as reads:
        for _ in range(3):
            step().sum().backward()
    return reads


@pytest.mark.scatter
@pytest.mark.parametrize(("options", "given"), CASES.values(), ids=CASES)
def test_a_step_reads_nothing(options, given, monkeypatch):
    leave_the_cpu(monkeypatch)
    model, x = make(in_dropout=0.1, dropout=0.1, global_dropout=0.1, **options), torch.randn(20, 6)
    assert later_reads(lambda: model(x, EDGES, **given)) == []
    assert model.global_active


@pytest.mark.parametrize(("options", "given"), CASES.values(), ids=CASES)
def test_the_device_computes_what_the_cpu_does(options, given, monkeypatch):
    model, x = make(**options | {"warmup_steps": 0}).double(), random(20, 6)
    expected = model(x, EDGES.clone(), **given)
    leave_the_cpu(monkeypatch)
    assert_twins(model(x, EDGES.clone(), **given), expected, [x, *model.parameters()])


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
def test_sparse_inputs_are_read_once(layout, monkeypatch):
    leave_the_cpu(monkeypatch)
    model, x, graph = make(), torch.randn(20, 6).to_sparse(layout=layout), torch.eye(20).roll(1, 0)
    graph = graph.to_sparse(layout=layout)
    assert later_reads(lambda: model(x, graph)) == []
    x.values().mul_(2)
    assert_close(model(x, graph), model(x.to_dense(), graph), atol=1e-4, rtol=1e-4)


def test_edits_are_seen(monkeypatch):
    leave_the_cpu(monkeypatch)
    model, x, batch = make(warmup_steps=2, local_attn=True), torch.randn(20, 6), BATCH.clone()
    weights, active = WEIGHTS.clone(), []
    for _ in range(4):
        model(x, EDGES, batch, weights)
        active.append(model.global_active)
    assert active == [False, False, True, True]
    batch[:5] = 7
    assert_close(model(x, EDGES, batch), model(x, EDGES, batch.clone()))
    model.global_switch.fill_(False)
    assert not model.global_active
    weights[0] = -1
    with pytest.raises(InputError, match="Make them positive"):
        model(x, EDGES, batch, weights)


def test_the_layers_read_nothing(monkeypatch):
    leave_the_cpu(monkeypatch)
    x, selector, linear = torch.randn(20, 6), SelectorZU(6, 3, 4, 2), LinearLayer(6, 9)
    assert later_reads(lambda: selector(x) + selector(x, sampling=True)) == []
    assert later_reads(lambda: linear(x, output_subset=BATCH)) == []
    dots = ops.edge_dot(linear(x), linear(x), EDGES)
    with device_reads() as reads:
        dots.sum().backward()
    assert reads == []
