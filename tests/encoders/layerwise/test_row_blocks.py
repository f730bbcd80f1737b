import numpy as np
import pytest
import scipy.sparse as sp
from torch.testing import assert_close

from pyagc import InputError
from pyagc.graph import Adjacency
from pyagc.training import distributed_job
from tests.encoders.test_polynormer import PAPER, every_form, make
from tests.forks import on_two_ranks
from tests.graphs import as_data, planted
from tests.ops.twins import LargestTensor


def small(weighted=False):
    return planted(blocks=5, size=13, p_in=0.15, width=6, weighted=weighted)


def full_batch(model, graph):
    data = as_data(graph)
    model(data.x, data.edge_index)  # moves the running statistics
    return model.eval()(data.x, data.edge_index, edge_weight=data.edge_weight)


@every_form
@pytest.mark.parametrize("weighted", [False, True])
def test_any_batch_size_gives_the_full_batch_result(options, weighted):
    model, graph = make(dropout=0.5, **options).double(), small(weighted)
    expected = full_batch(model, graph)
    model.train()
    for batch_size in (1, 32, 1000):
        assert_close(model.inference(graph.features, graph.adjacency, batch_size), expected)
    assert all(module.training for module in model.modules())


@pytest.mark.parametrize("options", [{}, {"use_global": False}, {"global_layers": 0}], ids=str)
def test_every_kind_of_input(options):
    model, graph = make(**options).double(), small(weighted=True)
    data, expected = as_data(graph), full_batch(model, graph)
    for x in (data.x, data.x.to_sparse(), sp.coo_array(graph.features)):
        assert_close(model.inference(x, data.edge_index, 9, edge_weight=data.edge_weight), expected)


@pytest.mark.parametrize("options", [{}, PAPER], ids=["gcn", "gat"])
def test_memory_maps_in_and_out_leave_only_small_tensors(options, tmp_path):
    model, graph = make(**options), planted(size=250, p_in=0.02, p_out=0.002, width=6)
    expected, files = full_batch(model, graph), []

    def allocate(shape, dtype):
        files.append(tmp_path / f"{len(files)}.npy")
        return np.lib.format.open_memmap(files[-1], "w+", dtype, shape)

    def on_disk(array):
        allocate(array.shape, array.dtype)[:] = array
        return np.load(files[-1], mmap_mode="r")

    x = on_disk(graph.features)
    adjacency = Adjacency(on_disk(graph.adjacency.indptr), on_disk(graph.adjacency.indices))
    with LargestTensor() as largest:
        out = model.inference(x, adjacency, 64, allocate)
    assert_close(out, expected, atol=1e-4, rtol=1e-4)
    assert np.array_equal(np.load(files[-1]), out)
    assert largest.size <= graph.n_nodes * (4 if options else 1)  # GAT's two scores for each head


def test_features_of_another_graph_are_refused():
    with pytest.raises(InputError, match="65 nodes, but the features 60"):
        make().inference(small().features[:60], small().adjacency)


def test_two_ranks_share_the_rows_and_both_get_the_result(tmp_path):
    graph, rows = small(weighted=True), []
    expected = full_batch(make(**PAPER).double(), graph)

    def infer(rank):
        model = make(**PAPER).double()
        model.output.register_forward_hook(lambda _, inputs, out: rows.append(len(out)))
        with distributed_job("cpu"):
            out = model.inference(graph.features, graph.adjacency, 32)
        assert sum(rows) == [32, 33][rank]
        assert_close(out, expected)

    on_two_ranks(tmp_path, "gloo", infer)
