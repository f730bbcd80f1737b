import gc
import tracemalloc

import pytest
import torch

from pyagc.encoders import Polynormer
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
