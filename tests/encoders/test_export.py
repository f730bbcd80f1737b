"""Whole graphs of operations: torch.export, ONNX and torch.compile(fullgraph=True)."""

import pytest
import torch
from torch.export import Dim
from torch.testing import assert_close

from pyagc import InputError
from pyagc.encoders import Polynormer, create_tuned_gnn
from pyagc.nn import LinearLayer, SelectorZU
from tests.ops.twins import assert_twins, awkward_edges

NODES, EDGES = Dim("nodes"), Dim("edges")
SHAPES = {
    "x": {0: NODES},
    "edge_index": {1: EDGES},
    "batch": {0: NODES},
    "edge_weight": {0: EDGES},
    "edge_attr": {0: EDGES},
}
BARE = ("x", "edge_index")
recent = pytest.mark.skipif(torch.__version__ < "2.7", reason="needs a later compiler")


def graph(n, count, names=BARE):
    edges = awkward_edges(n, count) if count else torch.empty(2, 0, dtype=torch.long)
    fields = {
        "x": torch.randn(n, 6),
        "edge_index": edges,
        "batch": 5 * torch.randint(n // 40 + 2, (n,)),
        "edge_weight": torch.rand(edges.size(1)) + 0.5,
        "edge_attr": torch.randn(edges.size(1), 2),
    }
    return {name: fields[name] for name in names}


def export(model, names=BARE):
    shapes = {name: SHAPES[name] for name in names}
    return torch.export.export(model.eval(), (), graph(20, 70, names), dynamic_shapes=shapes)


def assert_same_on_other_graphs(run, model, names=BARE):
    for size in ((130, 400), (1, 0)):
        fields = graph(*size, names)
        assert_close(run(**fields), model(**fields), atol=1e-4, rtol=1e-4)


def small(**options):
    torch.manual_seed(0)
    rates = {"in_dropout": 0, "dropout": 0, "global_dropout": 0}
    return Polynormer(6, 4, 5, 1, 1, heads=2, gated=False, **rates | options)


class Chain(torch.nn.Module):
    """Tuned encoders of one layer each, then the other layers."""

    def __init__(self, *kinds):
        super().__init__()
        options = {"norm": "batch_norm", "dropout": 0.1, "residual": True, "jk": "last"}
        self.encoders = torch.nn.ModuleList(create_tuned_gnn(k, 6, 6, 1, **options) for k in kinds)
        self.linear, self.selector = LinearLayer(6, 9), SelectorZU(2, 3, 4, 2)

    def forward(self, x, edge_index):
        for encoder in self.encoders:
            x = encoder(x, edge_index)
        return self.selector(self.linear(x, output_subset=torch.tensor([7, 2])))


@pytest.mark.parametrize(
    ("options", "names"),
    [
        pytest.param({"edge_dim": 2}, tuple(SHAPES), marks=recent),
        ({"local_attn": True}, (*BARE, "edge_weight")),
    ],
    ids=["gcn", "gat"],
)
def test_an_exported_polynormer_takes_other_graphs(options, names):
    model = small(**options)
    assert_same_on_other_graphs(export(model, names).module(), model, names)


def test_the_export_follows_a_loaded_switch_and_warm_up():
    trained, fields = small(warmup_steps=1), graph(20, 70)
    for _ in range(2):
        trained(**fields)
    model = small(warmup_steps=1, use_global=False)
    model.load_state_dict(trained.state_dict())
    assert_close(export(model).module()(**fields), trained.eval()(**fields))


@recent
def test_a_warm_up_is_not_frozen_into_the_graph():
    with pytest.raises(InputError, match="cannot end the warm-up"):
        torch.export.export(small(warmup_steps=1), (), graph(20, 70))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_tuned_encoders_and_layers_run_in_onnxruntime():
    runtime = pytest.importorskip("onnxruntime")
    model = Chain("gcn", "sage", "gat", "gin")
    onnx = torch.onnx.export(export(model), dynamo=True, optimize=False, verbose=False)
    session = runtime.InferenceSession(onnx.model_proto.SerializeToString())

    def run(**fields):
        return torch.tensor(session.run(None, {k: v.numpy() for k, v in fields.items()})[0])

    assert_same_on_other_graphs(run, model)


@recent
def test_polynormer_compiles_as_one_graph_that_follows_the_switch():
    torch.compiler.reset()
    model, fields = small(edge_dim=2), graph(20, 70, SHAPES)
    compiled = torch.compile(model, fullgraph=True, backend="eager")
    for on in (True, False):
        model.use_global = on
        learned = list(model.local_stage.parameters())
        assert_twins(compiled(**fields), model(**fields), learned, atol=1e-3, rtol=1e-3)


@recent
def test_tuned_encoders_and_layers_compile_as_one_graph():
    model, fields = Chain("sage", "gat"), graph(20, 70)
    compiled = torch.compile(model.eval(), fullgraph=True, backend="eager")
    assert_close(compiled(**fields), model(**fields))
