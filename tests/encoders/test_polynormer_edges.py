import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Batch, Data
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.explain.algorithm.utils import set_masks

from pyagc import InputError, PyagcWarning
from pyagc.data import NeighborLoader
from pyagc.encoders import Polynormer
from tests.encoders.test_polynormer import make
from tests.ops.twins import LargestTensor, awkward_edges

both_kinds = pytest.mark.parametrize("local_attn", [False, True], ids=["gcn", "gat"])


def graph(n=20, count=70):
    edges = awkward_edges(n, count)
    weights, edge_attr = torch.rand(edges.size(1)) + 0.5, torch.randn(edges.size(1), 3)
    data = Data(torch.randn(n, 6), edges, edge_attr, edge_weight=weights)
    return data.apply(torch.Tensor.double, "x", "edge_attr", "edge_weight")


def edge_model(local_attn, **options):
    return make(**{"edge_dim": 3, "heads": 2} | options, local_attn=local_attn).double().eval()


@both_kinds
def test_it_learns_which_neighbour_an_edge_feature_marks(local_attn):
    torch.manual_seed(0)
    x, targets = torch.randn(200, 1), torch.arange(200).repeat(4)
    edges, marked = torch.stack([torch.randint(200, (800,)), targets]), torch.arange(800) < 200
    y = (x[edges[0, marked], 0] > 0).long()
    options = {"in_dropout": 0, "dropout": 0, "self_loops": False, "local_attn": local_attn}
    model = Polynormer(1, 8, 2, 1, 0, edge_dim=1, **options)
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    for _ in range(50):
        optimizer.zero_grad()
        out = model(x, edges, edge_attr=2 * marked - 1)
        torch.nn.functional.cross_entropy(out[:100], y[:100]).backward()
        optimizer.step()
    assert (out.argmax(1) == y)[100:].float().mean() > 0.85  # 0.67 from all neighbours alike


@both_kinds
def test_batches_of_graphs_and_of_neighbourhoods(local_attn):
    model, data = edge_model(local_attn), graph()
    both = Batch.from_data_list([data, graph(9, 20)]).to_dict()
    del both["ptr"]
    assert_close(model(**both)[:20], model(**data.to_dict()))
    model.use_global = False
    part = NeighborLoader(data, [-1] * 3).sample([4, 2])
    out = model(part.x, part.edge_index, None, part.edge_weight, edge_attr=part.edge_attr)
    assert_close(out[:2], model(**data.to_dict())[[4, 2]])


@both_kinds
@pytest.mark.parametrize("self_loops", [False, True])
def test_inference_from_tensors_and_from_a_loader(local_attn, self_loops):
    model, data = edge_model(local_attn, self_loops=self_loops), graph()
    expected = model(**data.to_dict())
    assert_close(model.inference(**data.to_dict(), batch_size=6), expected)
    for hops in ([-1], [-1, 2]):
        loader = NeighborLoader(data, hops, batch_size=6, shuffle=True)
        assert_close(model.inference(loader), expected)
    assert_close(model.inference(loader, device="cpu"), expected)
    with pytest.raises(RuntimeError, match="meta"):  # It has no values to bring back.
        model.inference(loader, device="meta")
    assert all(parameter.is_cpu for parameter in model.parameters())


@both_kinds
def test_no_tensor_of_edges_by_channels(local_attn):
    model, data = Polynormer(6, 32, 4, 1, 0, edge_dim=3, local_attn=local_attn), graph(20, 2000)
    with LargestTensor() as largest:
        model(**data.to_dict()).sum().backward()
    assert largest.size <= 4 * data.num_edges


@both_kinds
def test_torch_func_gives_the_gradients_of_weights_and_features(local_attn):
    model, data = edge_model(local_attn), graph()
    inputs = data.edge_weight.requires_grad_(), data.edge_attr.requires_grad_()

    def loss(weights, edge_attr):
        return model(data.x, data.edge_index, None, weights, edge_attr=edge_attr).square().sum()

    assert_close(torch.func.grad(loss, (0, 1))(*inputs), torch.autograd.grad(loss(*inputs), inputs))


@both_kinds
def test_an_explainer_sees_the_same_model_and_masks_its_edges(local_attn):
    model, data = edge_model(local_attn), graph()
    config = {"mode": "regression", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(model, GNNExplainer(2), "model", config, edge_mask_type="object")
    mask = explainer(**data.to_dict(), index=3).edge_mask
    assert (mask[data.edge_index[1] == 3] > 0).all()
    expected = model(**data.to_dict())
    set_masks(model, torch.ones(data.num_edges), data.edge_index, apply_sigmoid=False)
    assert_close(model(**data.to_dict()), expected)


@both_kinds
def test_edge_features_are_not_lost_in_silence(local_attn):
    model, plain, data = edge_model(local_attn), edge_model(local_attn, edge_dim=None), graph()
    with pytest.warns(PyagcWarning, match="Ignoring edge_attr"):
        out = plain(data.x, data.edge_index, edge_attr=data.edge_attr)
    assert_close(out, plain(data.x, data.edge_index))
    with pytest.warns(PyagcWarning, match="no edge_attr"):
        model(data.x, data.edge_index)
    with pytest.raises(InputError, match="a row for each edge"):
        model(data.x, data.edge_index, edge_attr=data.edge_attr[1:])
    with pytest.raises(InputError, match="sparse matrix"):
        model(data.x, torch.eye(20).to_sparse(), edge_attr=data.edge_attr)


def test_inference_refuses_half_a_graph():
    model, data = edge_model(False), graph()
    batches = list(NeighborLoader(data, [-1], batch_size=8))
    mistakes = {"every node": [batches[1:]], "only once": [batches * 2], "or else": [data.x]}
    for message, arguments in (mistakes | {"loader alone": [batches, "cpu"]}).items():
        with pytest.raises(InputError, match=message):
            model.inference(*arguments)
