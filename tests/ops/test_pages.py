import gc
import tracemalloc

import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from pyagc.encoders import Polynormer
from pyagc.nn import LinearLayer
from pyagc.ops import pages
from tests.ops.twins import awkward_edges

ROWS = 2**20


@pytest.fixture
def held():
    """A function that gives the bytes that numpy has taken since the test began."""
    gc.collect()  # Models of earlier tests may still be keeping pages.
    for keeper in list(pages._keepers):
        pages.release_pages(keeper)
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_memory_is_used_again_only_when_nothing_shows_it(dtype, held):
    keeper, like = torch.nn.Identity(), torch.empty(0, dtype=dtype)
    pages.keep_pages(keeper)
    first = pages.empty(like, (ROWS, 2))
    assert (first.shape, first.dtype) == ((ROWS, 2), dtype)
    address, part = first.data_ptr(), first[5:]
    del first
    second = pages.empty(like, (ROWS, 2))
    assert second.data_ptr() != address
    del part
    assert held() > 2 * second.nbytes
    assert pages.empty(like, (ROWS - 9, 2)).data_ptr() == address


def test_results_start_at_different_lines_of_a_page():
    results = [pages.empty(torch.empty(0), (ROWS, 8)) for _ in range(5)]
    offsets = {result.data_ptr() % 4096 for result in results}
    assert len(offsets) == len(results)
    assert all(offset % 64 == 0 for offset in offsets)


def test_results_of_changing_size_do_not_pile_up(held):
    keeper = torch.nn.Identity()
    pages.keep_pages(keeper)
    for width in range(1, 9):
        size = pages.empty(torch.empty(0), (ROWS, width)).nbytes
    assert size <= held() < 1.2 * size


@pytest.mark.parametrize("end", ["eval", "delete"])
def test_a_model_keeps_memory_only_while_it_trains(end, held):
    model = Polynormer(4, 4, 2, 1, 1)
    model(torch.ones(20, 4), awkward_edges())
    before = held()
    size = pages.empty(torch.empty(0), (ROWS, 1)).nbytes
    assert held() - before > size / 2
    if end == "eval":
        model.eval()
    else:
        del model
    assert held() - before < size / 2


@pytest.mark.parametrize("begins", [True, False])
def test_a_checkpoint_s_gradients_are_right_if_keeping_begins_or_ends_meanwhile(begins, held):
    keeper, layer = torch.nn.Identity(), LinearLayer(64, 64)
    x = torch.randn(5000, 64, requires_grad=True)
    if not begins:
        pages.keep_pages(keeper)
    out = checkpoint(layer, x, use_reentrant=False)
    (pages.keep_pages if begins else pages.release_pages)(keeper)
    out.sum().backward()
    assert_close(x.grad, layer.weight.sum(0).expand_as(x))


@pytest.mark.parametrize("bias", [True, False])
def test_a_product_on_kept_memory_has_forward_derivatives(bias):
    keeper, layer = torch.nn.Identity(), LinearLayer(64, 64, bias=bias)
    x, tangent = torch.randn(2, 5000, 64)
    pages.keep_pages(keeper)
    with forward_ad.dual_level():
        out = forward_ad.unpack_dual(layer(forward_ad.make_dual(x, tangent)))
    assert_close(out.tangent, tangent @ layer.weight.t())
