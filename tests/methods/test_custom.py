"""What a user's own model gets from ``register_model``."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from pyagc import GraphClusterer, InputError, PyagcWarning
from pyagc.methods import register_model, registry
from pyagc.models import DGI, GAE, DMoN, TrainableModel
from pyagc.training import batch_size
from tests.graphs import as_data, planted

pytestmark = pytest.mark.filterwarnings("ignore::pyagc.PyagcWarning")


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_METHODS", dict(registry._METHODS))


@pytest.fixture
def probed(monkeypatch):
    """Every graph counts as large enough for its memory to be measured on stand-ins."""
    monkeypatch.setattr(batch_size, "_SMALL_GRAPH", 0)


def fit(method, graph=None, **settings):
    model = GraphClusterer(4, method, settings={"epochs": 3, **settings})
    return model.fit(planted() if graph is None else graph)


class Ramped(GAE):
    def before_epoch(self, epoch):
        self.ramp = epoch

    def loss(self, x, edge_index):
        return super().loss(x, edge_index) + 10 * self.ramp


def test_the_last_epoch_is_kept_unless_the_lowest_loss_is_asked_for(probed):
    register_model("ramped", lambda job: Ramped(job.make_encoder()))
    last, best, first = fit("ramped"), fit("ramped", keep_best=True), fit("ramped", epochs=1)
    assert [model.metrics_["choices"]["kept_epoch"] for model in (last, best)] == [3, 1]
    assert "Kept the weights of epoch 1" in best.metrics_["choices"]["summary"]
    assert np.array_equal(best.embedding_, first.embedding_)
    assert not np.array_equal(last.embedding_, first.embedding_)


def test_with_compression_and_a_warm_start_it_equals_the_built_in_method(tmp_path):
    def dmon(job):
        return DMoN(job.make_encoder(), job.width, job.n_clusters)

    register_model("mine", dmon, needs_k=True)
    same = {"lr": 0.01, "weight_decay": 0, "encoder_options": {"act": "selu"}}
    for helped in ({"compress": 8, "warm_start": True}, {"compress": 0, "warm_start": False}):
        mine = fit("mine", **same, **helped)
        assert mine.history_ == fit("dmon", **same, **helped).history_
        mine.save(tmp_path / "model")
        loaded = GraphClusterer.load(tmp_path / "model")
        assert np.array_equal(loaded.predict(planted()), mine.labels_)
    assert fit("mine", **same).history_ == mine.history_
    register_model("headless", lambda job: DGI(job.width, job.make_encoder()), needs_k=True)
    with pytest.warns(PyagcWarning, match="no cluster head"):
        assert fit("headless", warm_start=True).metrics_["settings"]["warm_start"] is False


class PerNode(TrainableModel):
    def __init__(self, job):
        super().__init__()
        self.table = nn.Parameter(torch.randn(job.graph.n_nodes, job.graph.n_features))

    def embed(self, x, n_id=slice(None)):
        return self.table[n_id] + x

    def loss(self, x, edge_index, n_id=slice(None)):
        z = self.embed(x, n_id)
        return (z[edge_index[0]] - z[edge_index[1]]).square().mean()


@pytest.mark.parametrize("takes_encoder", [True, False])
def test_a_model_that_is_tied_to_its_graph_trains_saves_and_loads(takes_encoder, probed, tmp_path):
    register_model("tied", PerNode, tied_to_graph=True, takes_encoder=takes_encoder)
    for asked, taken in [(None, None), (120, None), (40, 40)]:
        model = fit("tied", batch_size=asked, lr=0.1)
        assert model.metrics_["choices"]["batch_size"] == taken
        assert model.history_[-1] < model.history_[0]
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(planted()), model.labels_)
    with pytest.raises(InputError, match="cannot generalise"):
        loaded.predict(planted(seed=1))


def test_one_that_does_not_say_so_trains_and_is_told_how_to_load(probed, tmp_path):
    register_model("tied", PerNode)
    model = fit("tied")
    model.save(tmp_path / "model")
    with pytest.raises(InputError, match="tied_to_graph=True"):
        GraphClusterer.load(tmp_path / "model")
    register_model("tied", PerNode, tied_to_graph=True, replace=True)
    assert np.array_equal(GraphClusterer.load(tmp_path / "model").labels_, model.labels_)


def data_with_fields(seed=0):
    """Fields by which a node and an edge can be known again. The edges come in any order."""
    data = as_data(planted(seed=seed))
    data.edge_index = data.edge_index[:, torch.randperm(data.num_edges)]
    data.pos, data.scale = data.x[:, :2].clone(), torch.tensor(2.0)
    data.edge_attr = data.x[data.edge_index.T, 0]
    data.label = data.y_true = data.y
    data.train_mask, data.title = data.y > 0, "text"
    return data


@pytest.mark.parametrize("size", [None, 16])
def test_the_loss_gets_the_other_fields_and_never_the_labels(size, tmp_path):
    names = set()

    class Placed(TrainableModel):
        def __init__(self, job):
            super().__init__()
            self.encoder = job.make_encoder()

        def embed(self, x, edge_index, pos, **fields):
            names.update(fields)
            assert pos.equal(x[:, :2])
            return torch.cat([self.encoder(x, edge_index), pos], dim=1)

        def loss(self, x, edge_index, edge_attr, scale, **fields):
            assert edge_attr.equal(x[edge_index.T, 0])
            return scale * self.embed(x, edge_index, **fields).square().mean()

    register_model("placed", Placed)
    data = data_with_fields()
    with pytest.warns(PyagcWarning, match="not used: 'label', 'y_true'"):
        model = fit("placed", data, batch_size=size, fan_out=2)
    assert "pos" in data
    assert not names & {"y", "label", "y_true", "train_mask", "title"}
    model.save(tmp_path / "model")
    other = data_with_fields(seed=1)
    other.unseen = other.pos
    assert len(GraphClusterer.load(tmp_path / "model").predict(other)) == 120
    assert "unseen" not in names


def test_the_stand_ins_for_memory_have_the_fields_and_built_in_methods_do_not(probed):
    sizes = []

    class Sized(GAE):
        def loss(self, x, edge_index, pos, edge_attr):
            sizes.append((len(pos), len(edge_attr) - edge_index.size(1)))
            return super().loss(x, edge_index)

    register_model("sized", lambda job: Sized(job.make_encoder()))
    fit("sized", data_with_fields(), epochs=1)
    assert sizes == [(1024, 0), (1024, 0), (120, 0)]
    assert fit("gae", data_with_fields(), epochs=1).graph_.fields.arrays == {}


def test_polynormer_takes_sparse_features_as_they_are():
    x = (np.random.default_rng(0).random((120, 200)) < 0.05).astype(np.float32)
    graph = replace(planted(), features=x, matrix=x)
    for size in (None, 60):
        model = fit("polynormer", graph, compress=0, batch_size=size, epochs=1)
        assert model._fitted.procedure.in_channels == 200
