import pytest
import torch

from pyagc import InputError
from pyagc.encoders import HeteroPolynormer

KEYS = [("user", "saw", "film"), ("film", "seen by", "user"), ("user", "knows", "user")]
SIZES = {"user": 7, "film": 4}


@pytest.fixture
def case():
    torch.manual_seed(0)
    model = HeteroPolynormer({"user": 3, "film": 0}, 4, 5, KEYS, heads=2).double()
    model.gate.data.fill_(0.7)
    x = {"user": torch.randn(7, 3).double(), "film": torch.empty(4, 0).double()}
    edges = {key: torch.stack([torch.randint(SIZES[t], (9,)) for t in key[::2]]) for key in KEYS}
    return model, x, edges, {KEYS[0]: torch.rand(9).double().requires_grad_()}


def slowly(model, x, edges, weights):
    """The same with a dense matrix over all nodes for each relation."""
    start = {"user": 0, "film": 7}
    hidden = torch.cat([model.inputs[0](x["user"]), model.inputs[1](torch.ones(4, 1).double())])
    local = 0
    for layer in model.local_stage:
        messages = 0
        for key, project in zip(KEYS, layer.conv.projections, strict=True):
            places = edges[key][1] + start[key[2]], edges[key][0] + start[key[0]]
            values = weights.get(key, torch.ones(9).double())
            dense = torch.zeros(11, 11).double().index_put(places, values, accumulate=True)
            messages = messages + dense / dense.sum(1, keepdim=True).clamp(min=1e-30) @ project(
                hidden
            )
        hidden = layer.combine(hidden, messages)
        local = local + hidden
    attended = model.global_outputs[0](model.global_stage[0](model.global_norm(local))).relu()
    return model.output(local + model.gate * attended)


def test_values_and_gradients_equal_a_dense_twin(case):
    model, *inputs = case
    fast, slow = torch.cat(list(model(*inputs).values())), slowly(*case)
    torch.testing.assert_close(fast, slow)
    leaves = [*model.parameters(), inputs[2][KEYS[0]]]
    torch.testing.assert_close(
        *(torch.autograd.grad(z.square().sum(), leaves) for z in (fast, slow))
    )


def test_attention_reaches_other_types_without_an_edge(case):
    model, x, _, _ = case
    assert not torch.allclose(model(x, {})["film"], model(x | {"user": -x["user"]}, {})["film"])


def test_a_type_without_features_may_be_left_out_and_others_not(case):
    model, x, edges, _ = case
    torch.testing.assert_close(model({"user": x["user"]}, edges), model(x, edges))
    with pytest.raises(InputError, match=r"'user' takes features of shape \[nodes, 3\]"):
        model({}, edges)
    with pytest.raises(InputError, match="edge type"):
        model(x, {("user", "hates", "film"): edges[KEYS[0]]})
