import pytest
import torch

from pyagc import InputError, ops
from pyagc.nn.norm import BatchNorm, deferred
from pyagc.ops import gating, masks
from tests.ops.twins import assert_twins, random, threads


@pytest.mark.parametrize("kernels", [True, False])
@pytest.mark.parametrize("rescale", [True, False])
@pytest.mark.parametrize("p", [0.001, 0.15, 0.7, 1])
def test_dropout_drops_its_share_and_passes_the_same_gradients(p, rescale, kernels, monkeypatch):
    monkeypatch.setattr(masks, "suits_row_kernels", lambda _: kernels)
    torch.manual_seed(0)
    x = torch.ones(601, 333, requires_grad=True)
    out = ops.dropout(x.t(), p, rescale=rescale)
    out.sum().backward()
    assert (out == 0).float().mean() == pytest.approx(p, abs=4 * (p * (1 - p) / x.numel()) ** 0.5)
    assert p == 1 or out.max().item() == pytest.approx(1 / (1 - p) if rescale else 1)
    assert torch.equal(x.grad.t(), out)


def test_masks_are_independent_across_calls_rows_and_columns():
    torch.manual_seed(0)
    a, b = (ops.dropout(torch.ones(2048, 128)) - 1 for _ in range(2))
    for product in (a * b, a[1:] * a[:-1], a[:, 1:] * a[:, :-1], a[1024:] * a[:1024]):
        assert product.mean().abs() < 4 / product.numel() ** 0.5
    assert (a.t() @ a).fill_diagonal_(0).abs().max() < 5 * 2048**0.5


def slow_hash(seed, position):
    word, key = 2**32, seed >> 30
    bits = (seed + position) % word
    bits = (bits ^ bits >> 16) * 0x21F0AAAD % word
    bits = (bits ^ key ^ bits >> 15) * 0x735A2D97 % word
    return (bits ^ bits >> 15) * 0x9E3779B1 % word


@pytest.mark.parametrize("seed", [0, 2**32 - 100, 2**62 - 1])
def test_the_mask_equals_its_hash_in_whole_numbers(seed):
    kept = [slow_hash(seed, position) >= 2**31 for position in range(301)]
    assert masks.mask_factors((seed, 2**31, 1.0), torch.empty(301)).tolist() == kept


def test_dropout_keeps_sparse_input_sparse_and_rests_in_evaluation():
    x = ops.SparseMatrix.from_torch(torch.eye(200))
    assert ops.dropout(x).pattern is x.pattern
    assert set(ops.dropout(x).values.tolist()) == {0, 2}
    assert ops.dropout(x, training=False) is x
    with pytest.raises(InputError, match="between 0 and 1"):
        ops.dropout(x, 1.5)


def gate(inputs, p):
    torch.manual_seed(1)
    return gating.polynomial_gate(*inputs, p)


@pytest.mark.parametrize("p", [0, 0.3])
def test_the_fused_gate_equals_plain_torch(p, monkeypatch):
    inputs = [random(1100, 37), random(1100, 37), random(37), random(37), random(37)]
    fast = gate(inputs, p)
    monkeypatch.setattr(gating, "suits_row_kernels", lambda *_: False)
    assert_twins(fast, gate(inputs, p), inputs)


@pytest.mark.parametrize("side", [0, 1])
def test_the_fused_gate_does_not_hide_nan(side):
    inputs = [torch.ones(2, 40), torch.ones(2, 40), *torch.ones(3, 40)]
    inputs[side][0, 3] = torch.nan
    assert gate(inputs, 0).isnan().all(dim=1).tolist() == [True, False]


def test_the_gate_gives_the_same_bits_on_any_number_of_threads():
    inputs = [random(3000, 16), random(3000, 16), random(16), random(16), random(16)]
    results = []
    for count in (1, 3):
        with threads(count):
            out = gate(inputs, 0.5)
            results.append([out, *torch.autograd.grad(out, inputs, out.detach())])
    assert all(map(torch.equal, *results))


def test_relu_and_dropout_at_once_equal_one_after_the_other():
    x, results = random(700, 111), []
    for function in (masks.relu_dropout, lambda *given: ops.dropout(*given).relu()):
        torch.manual_seed(1)
        results.append(function(x, 0.3, True))
    assert_twins(*results, [x])
    assert masks.relu_dropout(torch.tensor([torch.nan]), 0, True).isnan()


@pytest.mark.parametrize("training", [True, False])
def test_a_batch_norm_inside_the_gate_equals_torchs(training):
    h, z, *rest = random(1100, 37), random(1100, 37), random(37), random(37), random(37)
    norm, far = BatchNorm(37).double().train(training), z + 1e4 * training
    torch.nn.init.normal_(norm.weight)
    torch.nn.init.normal_(norm.bias)
    slow = gate([h, norm(far), *rest], 0.3)
    torch.manual_seed(1)
    fast = gating.polynomial_gate(h, far, *rest, 0.3, columns=deferred(norm, far))
    assert_twins(fast, slow, [h, z, *rest, *norm.parameters()])
