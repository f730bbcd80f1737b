import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn import SAGEConv

from pyagc.data import NeighborLoader
from pyagc.encoders import Polynormer, create_tuned_gnn
from pyagc.graph import Adjacency, Graph
from pyagc.models import MAGI, BaseModel
from pyagc.training.frontier import on_samples
from pyagc.training.inference import Inference
from pyagc.utils.runtime import Runtime
from tests.graphs import as_data, planted


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def embedding(model, graph, batch_size, fan_out=(2, 2)):
    with torch.no_grad():
        return Inference(model.eval(), graph, Runtime(), batch_size, fan_out).embedding()


def polynormer():
    encoder = Polynormer(16, 8, 4, 2, 1)
    nn.init.ones_(encoder.gate)
    return encoder


ENCODERS = {
    "polynormer": polynormer,
    "gcn": lambda: create_tuned_gnn("gcn", 16, 8, 3, norm="batch_norm", residual=True),
    "gcn without loops": lambda: create_tuned_gnn("gcn", 16, 8, 2, add_self_loops=False),
    "gat": lambda: create_tuned_gnn("gat", 16, 8, 2, heads=2),
    "sage": lambda: create_tuned_gnn("sage", 16, 8, 2),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ENCODERS)
def test_layers_give_the_full_batch_embedding_without_the_whole_graph(name, weighted, monkeypatch):
    graph = planted(p_in=0.1, weighted=weighted)
    model = MAGI(ENCODERS[name]())  # Its embedding rescales the encoder's rows.
    expected = embedding(model, graph, None)
    monkeypatch.delattr(Adjacency, "edge_index")
    for batch_size in (2, 50):
        torch.testing.assert_close(embedding(model, graph, batch_size), expected, atol=1e-4, rtol=0)


class Around(BaseModel):
    """Passes messages before or after its Polynormer, which then cannot run on its own."""

    def __init__(self, before):
        super().__init__()
        self.before, self.encoder = before, polynormer()
        self.conv = SAGEConv(16, 16) if before else SAGEConv(4, 4)

    def embed(self, x, edge_index, **_):
        if self.before:
            return self.encoder(self.conv(x, edge_index), edge_index)
        return self.conv(self.encoder(x, edge_index), edge_index)


@pytest.mark.parametrize("before", [False, True])
def test_a_model_with_layers_around_its_encoder_is_run_whole(before):
    model, graph = Around(before), planted()
    torch.testing.assert_close(embedding(model, graph, 50, (9, 9)), embedding(model, graph, None))


def ring(n):
    nodes = np.arange(n)
    x = np.random.default_rng(0).standard_normal((n, 16), np.float32)
    return Graph(Adjacency.from_edges(nodes, np.roll(nodes, 1), None, n), x)


def test_other_encoders_see_one_batch_at_a_time():
    model, graph, sizes = MAGI(create_tuned_gnn("gcn", 16, 8, 2, jk="cat")), ring(600), []
    expected = embedding(model, graph, None)
    model.encoder.register_forward_hook(lambda _, inputs, z: sizes.append(len(z)))
    torch.testing.assert_close(embedding(model, graph, 8), expected, atol=1e-4, rtol=0)
    assert max(sizes) <= 5 * 16


def test_on_a_regular_graph_a_gcn_gives_a_sample_the_whole_graphs_rows():
    model, graph = MAGI(ENCODERS["gcn"]()).eval(), ring(100)
    seeds = torch.tensor([3, 50, 51])
    batch = NeighborLoader(graph, [-1] * 3).sample(seeds).to_dict()
    expected = model.embed(**as_data(graph).to_dict())[seeds]
    with on_samples(model):
        torch.testing.assert_close(model.embed(**batch)[:3], expected)
    assert not torch.allclose(model.embed(**batch)[:3], expected, atol=1e-4)
