import io
from functools import partial

import pytest
import torch
from torch.testing import assert_close
from torch_geometric import EdgeIndex

from pyagc import InputError
from pyagc.encoders import H2GCN, Polynormer, SGFormer, create_tuned_gnn
from tests.ops.twins import awkward_edges

MAKERS = {
    "polynormer": partial(Polynormer, 6, 4, 4, 2),
    "sgformer": partial(SGFormer, 6, 4, 4),
    "h2gcn": partial(H2GCN, 6, 4, 4, 2),
    **{
        name: partial(create_tuned_gnn, name, 6, 4, 2, norm="batch_norm")
        for name in ("gcn", "sage", "gat", "gin")
    },
}


@pytest.fixture(params=MAKERS)
def encoder(request):
    torch.manual_seed(0)
    return MAKERS[request.param]()


def test_a_lone_node_trains_and_leaves_the_statistics_alone(encoder):
    before = [buffer.clone() for buffer in encoder.buffers()]
    out = encoder(torch.randn(1, 6), torch.empty(2, 0, dtype=torch.long))
    out.sum().backward()
    assert out.shape == (1, 4)
    assert out.isfinite().all()
    assert_close(list(encoder.buffers()), before)


def test_every_form_of_the_edges_gives_the_same_result(encoder):
    x, edges = torch.randn(20, 6), awkward_edges()
    expected = encoder.eval()(x, edges)
    for form in (edges.int(), edges.t().contiguous().t(), edges.flip(1), EdgeIndex(edges)):
        assert_close(encoder(x, form), expected)


def test_a_module_saved_whole_gives_the_same_result(encoder):
    x, edges, file = torch.randn(20, 6), awkward_edges(), io.BytesIO()
    expected = encoder.eval()(x, edges)
    torch.save(encoder, file)
    file.seek(0)
    assert torch.equal(torch.load(file, weights_only=False)(x, edges), expected)


@pytest.mark.parametrize(
    "make", [MAKERS["polynormer"], partial(MAKERS["polynormer"], 0), MAKERS["sgformer"]]
)
def test_weights_are_not_taken_for_the_batch(make):
    model, x, nodes = make().eval(), torch.randn(20, 6), torch.arange(20)
    for edges in (torch.stack([nodes, nodes.roll(1)]), awkward_edges()):
        with pytest.raises(InputError, match="edge_weight=weights"):
            model(x, edges, torch.ones(edges.size(1)))
    # Floats that cannot be weights still name graphs.
    assert_close(model(x, awkward_edges(), torch.zeros(20)), model(x, awkward_edges()))
