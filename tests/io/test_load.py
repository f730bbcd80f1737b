import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import kneighbors_graph

from pyagc.graph import Adjacency, census, neighbors
from pyagc.io import ReadOptions, load_graph, summarize
from pyagc.utils import InputError
from tests.io.tables.reading import edges_of, load, write

pytestmark = pytest.mark.filterwarnings("ignore::pyagc.utils.PyagcWarning")
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_data"
# The source and the node file, as positions in each case's list of files.
WILD = {
    "gephi_quakers": (1, 0), "asoiaf_book2": (1, 0), "snap_grqc": (0,), "konect_celegans": (0,),
    "konect_hamsters": (0, 1), "graphml_thrones": (0,), "gml_football": (0,), "gexf_school": (0,),
    "pajek_erdos": (0,), "pajek_polbooks": (0,), "mtx_netscience": (0,), "mat_cora": (0,),
    "linqs_washington": (1, 0), "musae_twitch_ptbr": (1, 0),
}  # fmt: skip


@pytest.mark.parametrize("name", WILD)
def test_real_files_give_their_counts_as_a_folder_and_by_name(data_dir, name):
    case = json.loads((data_dir / "wild" / "expected.json").read_text())[name]
    folder = data_dir / "wild" / name
    label = None if case["label"] == "last column" else case["label"]
    files = [folder / case["files"][i] for i in WILD[name]]
    for graph in (load_graph(folder), labelled := load_graph(*files, label=label)):
        found = summarize(graph)
        assert [found[key] for key in ("n_nodes", "n_edges", "weighted")] == [
            case[key] for key in ("nodes", "edges", "weighted")
        ]
    assert (labelled.labels is None) == (case["label"] is None)
    assert labelled.table is None or label not in labelled.table


def test_a_dataset_is_found_by_name(data_dir):
    graph = load_graph("cora", root=data_dir / "planetoid")
    assert (graph.n_nodes, graph.n_edges, graph.n_features) == (2708, 5278, 1433)
    assert (graph.label_names, graph.transformer) == (list(range(7)), None)
    assert load_graph(graph) is graph


def test_reading_and_summarizing_import_no_torch():
    code = (
        "import json, sys; from pyagc import io; "
        "print(json.dumps(io.summarize(io.load_graph(sys.argv[1], label='club')))); "
        "sys.exit('torch' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code, EXAMPLE], capture_output=True, check=True)
    found = json.loads(run.stdout)
    assert (found["n_nodes"], found["n_classes"], found["weighted"]) == (180, 4, True)
    assert {column["name"]: column["role"] for column in found["columns"]}["bio"] == "text"


def with_features(features):
    return load_graph(sp.csr_array(np.eye(3, k=1)), options=ReadOptions(features=features))


@pytest.mark.parametrize("form", [np.float64, np.int64, np.asfortranarray, sp.coo_matrix])
def test_features_of_any_numeric_type_equal_their_float32_copy(form):
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    found = with_features(form(x)).features
    assert found.dtype == np.float32
    np.testing.assert_array_equal(sp.csr_array(found).toarray(), x)


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_a_feature_that_is_not_finite_is_an_error_naming_its_column(form, value):
    with pytest.raises(InputError, match="column 1 holds 1 values"):
        with_features(form(np.array([[0, 1], [0, value], [1, 1]])))


def test_a_file_of_features_follows_the_node_table_or_the_numbers(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.array([[10.0], [20], [30], [40]]))
    graph = load(tmp_path, "2,0\n0,3\n", features=path)
    assert (graph.features.ravel().tolist(), graph.ids.tolist()) == ([10, 20, 30, 40], [0, 1, 2, 3])
    assert set(edges_of(graph)) == {("0", "2"), ("0", "3")}
    graph = load(tmp_path, "a,b\nb,c\nc,e\n", "id\nd\nc\nb\na\n", features=path)
    assert dict(zip(graph.ids, graph.features.ravel(), strict=True)) == {
        "d": 10, "c": 20, "b": 30, "a": 40, "e": 25,
    }  # fmt: skip
    with pytest.raises(InputError, match="which node each of the 4 rows"):
        load(tmp_path, "a,b\nb,c\nc,d\n", features=path)
    with pytest.raises(InputError, match="4 rows for 3 nodes"):
        with_features(path)


def test_a_pickled_or_cut_file_of_features_is_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, {}, {}]))
    np.save(tmp_path / "x.npy", np.ones((3, 9)))
    write(tmp_path, "x.npy", (tmp_path / "x.npy").read_bytes()[:-9])
    for name in ("objects.npy", "x.npy"):
        with pytest.raises(InputError, match=f"{name}: it is cut short or is no NumPy array"):
            with_features(tmp_path / name)


def test_components_in_blocks_equal_scipys(monkeypatch):
    monkeypatch.setattr(census, "_BLOCK_EDGES", 1)
    adjacency = Adjacency.from_edges(
        *np.random.default_rng(0).integers(300, size=(2, 330)), None, 300
    )
    expected = np.bincount(connected_components(adjacency.to_scipy())[1])
    assert sorted(census.component_sizes(adjacency)) == sorted(expected)


@pytest.mark.parametrize("exact_rows", [10**6, 0])
def test_neighbours_are_nearly_those_of_scikit_learn(monkeypatch, exact_rows):
    monkeypatch.setattr(neighbors, "EXACT_ROWS", exact_rows)
    monkeypatch.setattr(neighbors, "_CELL_ROWS", 80)
    x = np.random.default_rng(0).normal(size=(2000, 5)).astype(np.float32) + 1000
    expected = kneighbors_graph(x.astype(np.float64), 10)
    found = neighbors.neighbor_graph(x, 10).to_scipy()
    assert found.multiply(expected).sum() > 0.95 * expected.sum()
    assert found.sum() < 1.05 * expected.maximum(expected.T).sum()


def test_equal_rows_make_no_hubs():
    x = np.repeat(np.eye(2, dtype=np.float32), 300, axis=0)
    assert np.diff(neighbors.neighbor_graph(x, 5).indptr).max() < 30


@pytest.mark.parametrize(
    ("options", "kind", "option"),
    [
        ({"weight_column": "wieght"}, "unknown_name", "weight_column"),
        ({"drop": "agee"}, "unknown_name", "drop"),
        ({"encoding": "utf-9"}, "unknown_name", "encoding"),
        ({"delimiter": "::"}, "invalid", "delimiter"),
        ({}, "ambiguous", "day_first"),
    ],
)
def test_an_error_carries_its_kind_and_option_and_names_no_flag(tmp_path, options, kind, option):
    nodes = "id,age,joined\nann,30,01/02/2024\nbo,41,03/04/2024\n"
    with pytest.raises(InputError) as caught:
        load(tmp_path, "source,target,weight\nann,bo,2\n", nodes, **options)
    assert (caught.value.kind, caught.value.option) == (kind, option)
    assert " --" not in str(caught.value)
