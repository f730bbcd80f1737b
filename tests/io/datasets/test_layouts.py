import gzip
import io
import os
import pickle
import shutil
import sys
import zipfile
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp

from pyagc.graph import Adjacency
from pyagc.io import limits, load_graph
from pyagc.io.datasets import npz_archive, read_layout, read_named, write_planted
from pyagc.utils.errors import InputError, PyagcWarning
from tests.io.datasets import layouts as make
from tests.io.datasets.layouts import EDGES, PAIRS, SPLITS, N, X, Y

WRITERS = {
    "planetoid": make.planetoid,
    "planetoid-protocol-4": partial(make.planetoid, protocol=4),
    "gnn-benchmark": make.gnn_benchmark,
    "yandex": make.yandex,
    "graphsaint": make.graphsaint,
    "reddit": make.reddit,
    "wikics": make.wikics,
    "geom-gcn": make.geom_gcn,
    "ogb-csv": make.ogb_csv,
    "ogb-binary": make.ogb_binary,
    "ogb-compressed": partial(make.ogb_binary, save=np.savez_compressed),
    "ogb-fortran": partial(make.ogb_binary, order="F"),
    "ogb-mag": make.ogb_mag,
}


def adjacency(parsed):
    return Adjacency.from_edges(parsed.source, parsed.target, parsed.weights, parsed.n_nodes)


def pairs(parsed):
    return {(u, v) for u, v in adjacency(parsed).edge_index().T.tolist() if u < v}


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


@pytest.mark.parametrize("layout", WRITERS)
def test_every_layout_gives_the_graph_and_leaves_its_folder_alone(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(npz_archive, "CHUNK", 4)
    monkeypatch.setattr(sys, "stdin", None)
    WRITERS[layout](tmp_path)
    before = make.snapshot(tmp_path)
    parsed = read_layout(tmp_path)
    assert (parsed.n_nodes, pairs(parsed), parsed.weights) == (N, PAIRS, None)
    assert parsed.matrix.dtype == np.float32
    np.testing.assert_array_equal(dense(parsed.matrix), X)
    np.testing.assert_array_equal(parsed.labels, Y)
    assert {name: nodes.tolist() for name, nodes in parsed.splits.items()} == SPLITS
    assert make.snapshot(tmp_path) == before


@pytest.mark.parametrize("layout", sorted({*WRITERS, "graphland"} - {"wikics"}))
def test_a_damaged_file_is_an_input_error(tmp_path, layout):
    folder = tmp_path / "hm-categories"
    make.graphland(tmp_path) if layout == "graphland" else WRITERS[layout](folder)
    for path in read_layout(folder).info.files:
        whole = path.read_bytes()
        for content in whole[: len(whole) // 2 + 1], b"\x80\x02junk\xff":
            path.write_bytes(content)
            if path.name in ("edgelist.csv", "info.yaml") and content[0] != 0x80:
                continue  # Half of a text file may be valid.
            with pytest.raises(InputError):
                read_layout(folder)
        path.write_bytes(whole)


def test_wikics_that_breaks_off_is_an_input_error(tmp_path):
    make.wikics(tmp_path)
    (tmp_path / "data.json").write_bytes((tmp_path / "data.json").read_bytes()[:-9])
    with pytest.raises(InputError, match="json is damaged"):
        read_layout(tmp_path)


@pytest.mark.parametrize("packing", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_garbled_archive_is_damaged_however_it_was_packed(tmp_path, packing):
    path = tmp_path / "graph.npz"
    with (
        zipfile.ZipFile(path, "w", packing) as archive,
        archive.open("adj_matrix.npy", "w") as file,
    ):
        np.save(file, make.ADJACENCY.toarray())
    whole = path.read_bytes()
    path.write_bytes(whole[:60] + b"\xff" * 20 + whole[80:])
    with pytest.raises(InputError) as error:
        read_layout(path)
    assert error.value.kind == "damaged"


def test_other_files_are_left_to_other_readers(tmp_path):
    (tmp_path / "ind.csv").write_text("a,b\n")
    (tmp_path / "data.json").write_text('{"nodes": [], "links": []}')
    np.savez(tmp_path / "data.npz", features=X)
    for name in ".", "ind.csv", "data.json", "absent.npz":
        assert read_layout(tmp_path / name) is None
    make.gnn_benchmark(tmp_path, "data")
    assert read_layout(tmp_path).n_nodes == N


@pytest.fixture
def ogb_readers(monkeypatch):
    # Without `outdated`, importing ogb does not ask PyPI for its newest version.
    monkeypatch.setitem(sys.modules, "outdated", None)
    monkeypatch.setenv("OUTDATED_IGNORE", "1")
    readers = pytest.importorskip("ogb.io.read_graph_raw")
    assert sys.modules["ogb.version"].check_outdated is None
    return readers


@pytest.mark.parametrize("form", ["csv", "binary", "mag", "planted"])
def test_ogb_folders_read_as_the_ogb_package_reads_them(tmp_path, ogb_readers, form):
    getattr(make, f"ogb_{form}", write_planted)(tmp_path)
    parsed, raw = read_layout(tmp_path), str(tmp_path / "raw")
    if form == "mag":
        (graph,) = ogb_readers.read_csv_heterograph_raw(raw)
        edges = graph["edge_index_dict"]["paper", "cites", "paper"]
        x, n = graph["node_feat_dict"]["paper"], graph["num_nodes_dict"]["paper"]
    else:
        (graph,) = getattr(ogb_readers, f"read_{'csv' if form == 'csv' else 'binary'}_graph_raw")(
            raw
        )
        edges, x, n = graph["edge_index"], graph["node_feat"], graph["num_nodes"]
    assert parsed.n_nodes == n
    np.testing.assert_array_equal([parsed.source, parsed.target], edges)
    np.testing.assert_array_equal(parsed.matrix, x)


def test_ogb_labels_may_be_missing_or_many(tmp_path):
    make.ogb_csv(tmp_path, ["", "nan", *Y[2:]])
    np.testing.assert_array_equal(read_layout(tmp_path).labels, [np.nan, np.nan, *Y[2:]])
    make.ogb_csv(tmp_path, np.ones((N, 4), int))
    (tmp_path / "raw/node-feat.csv.gz").unlink()
    parsed = read_layout(tmp_path)
    assert (parsed.labels, parsed.matrix) == (None, None)
    assert "4 labels" in parsed.info.notes[0]


@pytest.mark.parametrize(
    ("file", "rows", "message"),
    [
        ("raw/num-node-list", [N, N], "several graphs"),
        ("raw/num-node-list", [10**13], "cannot hold"),
        ("raw/num-edge-list", [10**13], "would take"),
        ("raw/num-edge-list", [3], "more than the 3 rows"),
        ("raw/node-feat", X[:5], "5 of the 12 rows"),
        ("raw/edge", EDGES.T + 1, "names node 12"),
        ("raw/edge", EDGES.T + 0.5, "edge.csv.gz is damaged"),
        ("split/time/test", [-1], "names node -1"),
        ("raw/num-node-list", None, "num-node-list.csv.gz is missing"),
        ("raw/edge", None, "edge.csv.gz is missing"),
    ],
)
def test_ogb_files_that_disagree_are_refused(tmp_path, file, rows, message):
    make.ogb_csv(tmp_path)
    path = tmp_path / f"{file}.csv.gz"
    path.unlink() if rows is None else make.write_csv(path, rows)
    with pytest.raises(InputError, match=message):
        read_layout(tmp_path)


def test_planetoid_pickles_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    make.planetoid(tmp_path)
    (tmp_path / "ind.cora.ally").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(InputError, match="mkdir"):
        read_layout(tmp_path)
    assert not (tmp_path / "ran").exists()
    (tmp_path / "ind.cora.ally").write_bytes(pickle.dumps(np.array([1, "a"], object), 2))
    with pytest.raises(InputError, match="in place of numbers"):
        read_layout(tmp_path)


def test_a_folder_of_several_planetoid_sets_is_a_root(tmp_path):
    make.planetoid(tmp_path, "cora")
    make.planetoid(tmp_path, "pubmed")
    with pytest.raises(InputError, match="cora, pubmed"):
        read_layout(tmp_path)
    assert read_named("PubMed", tmp_path).info.files[0].name == "ind.pubmed.graph"


@pytest.mark.parametrize(("name", "unlabelled"), [("Cora", 0), ("CiteSeer", 15), ("PubMed", 0)])
def test_planetoid_equals_pyg(tmp_path, data_dir, name, unlabelled):
    from torch_geometric.datasets import Planetoid

    shutil.copytree(data_dir / "planetoid" / name / "raw", tmp_path / name / "raw")
    expected = Planetoid(str(tmp_path), name)[0].sort()
    parsed = read_named(name.lower(), data_dir / "planetoid")
    np.testing.assert_array_equal(adjacency(parsed).edge_index(), expected.edge_index)
    assert np.array_equal(parsed.matrix.toarray(), expected.x)
    assert (parsed.labels == -1).sum() == unlabelled
    np.testing.assert_array_equal(parsed.labels.clip(0), expected.y)
    for ours, theirs in zip(parsed.splits.values(), ("train", "val", "test"), strict=True):
        np.testing.assert_array_equal(ours, np.flatnonzero(expected[f"{theirs}_mask"]))


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "weighted"),
    [
        ("photo", 7650, 119_081, False),
        ("CS", 18_333, 81_894, False),
        ("Wiki", 2405, 11_596, True),
        ("email-eu-core", 1005, 16_064, False),
        ("minesweeper", 10_000, 39_402, False),
        ("ogbn-arxiv", 169_343, 1_157_799, False),
    ],
)
def test_real_npz_files_by_name(data_dir, name, nodes, edges, weighted):
    merged = adjacency(read_named(name, data_dir / "npz"))
    assert (merged.n_nodes, merged.n_edges, merged.weights is not None) == (nodes, edges, weighted)


def test_gnn_benchmark_variants(tmp_path):
    changes = {
        **dict.fromkeys(["labels", *make.csr_parts("attr", X)]),
        **make.csr_parts("labels", np.eye(3)[Y]),
        "attr_matrix": X.astype(">f8"),
        "attr_names": list("abcde"),
        "node_names": [f"00{node}" for node in range(N)],
    }
    parsed = read_layout(make.gnn_benchmark(tmp_path, **changes))
    np.testing.assert_array_equal(parsed.matrix, X)
    np.testing.assert_array_equal(parsed.labels, Y)
    assert (parsed.matrix_names, parsed.ids[7]) == (list("abcde"), "007")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": Y.astype(object)}, "pickled"),
        ({"labels": Y[:5]}, "labels have shape"),
        ({"adj_indices": make.ADJACENCY.indices + 5}, "damaged"),
        ({"adj_shape": [N, 20]}, "square"),
        ({"attr_shape": [N, 10**14]}, "would take"),
        ({"attr_shape": [N, 2 * 10**7]}, "declares 20000000 features"),
        ({"adj_data": None}, "'adj_data' is missing"),
        ({"adj_indptr": None}, "no graph in a known layout"),
    ],
)
def test_npz_arrays_that_disagree_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_layout(make.gnn_benchmark(tmp_path, **changes))


def test_an_array_that_declares_more_than_it_holds_is_refused(tmp_path):
    path, header = make.gnn_benchmark(tmp_path, labels=None), io.BytesIO()
    declared = {"descr": "<i8", "fortran_order": False, "shape": (10**9,)}
    np.lib.format.write_array_header_1_0(header, declared)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.npy", header.getvalue())
    with pytest.raises(InputError, match="declares the shape"):
        read_layout(path)


@pytest.mark.parametrize(("kind", "shape"), [("|S0", (10**12,)), ("<f4", (10**9, 0))])
def test_an_array_without_data_cannot_declare_a_huge_length(tmp_path, kind, shape):
    path, header = make.gnn_benchmark(tmp_path, labels=None), io.BytesIO()
    declared = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, declared)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.npy", header.getvalue())
    with pytest.raises(InputError, match="without data"):
        read_layout(path)


def test_a_matrix_of_blocks_is_not_converted_before_its_size_is_checked(tmp_path):
    parts = {"data": np.zeros((0, 2**31, 1)), "indices": np.zeros(0, int), "indptr": [0, 0]}
    np.savez(tmp_path / "a.npz", format="bsr", shape=[2**31, 2**31], **parts)
    with pytest.raises(InputError, match="declares"):
        read_layout(tmp_path / "a.npz")


def test_a_planetoid_pickle_cannot_ask_for_a_huge_memo(tmp_path):
    make.planetoid(tmp_path)
    number = pickle.LONG_BINPUT + (10**7).to_bytes(4, "little")
    (tmp_path / "ind.cora.graph").write_bytes(pickle.EMPTY_DICT + number + pickle.STOP)
    with pytest.raises(InputError, match="more objects than it has bytes"):
        read_layout(tmp_path)


def test_files_that_swell_or_declare_absurd_sizes_are_refused(tmp_path, monkeypatch):
    sp.save_npz(tmp_path / "a.npz", sp.coo_array(([1], ([0], [1])), (10**9, 10**9)))
    with pytest.raises(InputError, match="declares 1000000000 nodes"):
        read_layout(tmp_path / "a.npz")
    monkeypatch.setattr(limits, "FREE_BYTES", 1000)
    np.savez_compressed(tmp_path / "a.npz", adj_matrix=np.zeros((1000, 1000)))
    make.ogb_csv(tmp_path / "ogb")
    make.write_csv(tmp_path / "ogb/raw/num-edge-list.csv.gz", [10**5])
    (tmp_path / "ogb/raw/edge.csv.gz").write_bytes(gzip.compress(b"0,1\n" * 10**5))
    for name in "a.npz", "ogb":
        with pytest.raises(InputError, match="expands past the limit"):
            read_layout(tmp_path / name)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "dia", "bsr"])
def test_a_saved_scipy_matrix_keeps_its_weights(tmp_path, kind):
    sp.save_npz(tmp_path / "a.npz", (make.ADJACENCY * 2.5).asformat(kind))
    parsed = read_layout(tmp_path / "a.npz")
    assert pairs(parsed) == PAIRS
    assert set(adjacency(parsed).weights) == {2.5}


def test_graphland_gives_a_typed_table_in_row_order(tmp_path):
    features = make.graphland(tmp_path)
    parsed = read_layout(tmp_path / "hm-categories")
    assert pairs(parsed) == PAIRS
    np.testing.assert_array_equal(parsed.table["price"], features["price"])
    assert parsed.table["kind"].dtype == "category"
    np.testing.assert_array_equal(parsed.labels, [0, np.nan, *Y[2:]])
    make.graphland(tmp_path, "hm-prices", "regression")
    assert read_named("HM-prices", tmp_path).labels is None


@pytest.mark.parametrize(
    ("writer", "features"),
    [
        (make.geom_gcn, X),
        (make.actor, X > 0),
        (make.musae, X),
        (make.attributed, X),
        (make.npy_set, X),
        (make.airports, None),
    ],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.filterwarnings("error::pyagc.utils.errors.PyagcWarning")
def test_the_label_is_no_feature_in_any_order_of_rows(tmp_path, writer, features, line_end):
    writer(tmp_path / "raw")
    for file in [*tmp_path.glob("raw/*.txt"), *tmp_path.glob("raw/*.edgelist")]:
        lines = file.read_bytes().splitlines()
        first = lines[0].startswith(b"node")
        lines[first:] = lines[first:][::-1]
        file.write_bytes(line_end.join(lines))
    graph = load_graph(tmp_path)
    order = np.arange(N) if graph.ids is None else np.argsort(-graph.ids)
    assert {tuple(sorted(order[pair])) for pair in graph.adjacency.edge_index().T} == PAIRS
    np.testing.assert_array_equal(graph.labels[order], Y)
    np.testing.assert_array_equal(dense(graph.features), features)


def test_a_numpy_set_keeps_weights_and_runs_no_pickle(tmp_path):
    make.npy_set(tmp_path)
    np.save(tmp_path / "acm_adj.npy", 3 * make.ADJACENCY.toarray().astype(np.uint8))
    assert set(read_layout(tmp_path / "acm_feat.npy").weights) == {3}
    np.save(tmp_path / "acm_feat.npy", np.array(sp.csr_matrix(X), object))
    with pytest.raises(InputError, match="pickled"):
        read_layout(tmp_path)
    make.npy_set(tmp_path, "dblp")
    with pytest.raises(InputError, match="acm, dblp"):
        read_layout(tmp_path)


@pytest.mark.parametrize(
    ("writer", "message"),
    [
        (make.ogb_mag, "Only the paper nodes"),
        (partial(make.ogb_binary, edge_feat=EDGES.T), "features of the edges"),
        (partial(make.musae, target=Y + 0.5), "quantity"),
        (partial(make.gnn_benchmark, edge_weight=Y), "not read.*'edge_weight'"),
        (partial(make.gnn_benchmark, labels=X), "5 labels"),
    ],
)
def test_data_that_is_not_read_is_a_warning(tmp_path, writer, message):
    writer(tmp_path)
    with pytest.warns(PyagcWarning, match=message):
        read_layout(tmp_path)


def test_a_fraction_is_no_node(tmp_path):
    make.graphland(tmp_path)
    (tmp_path / "hm-categories/raw/hm-categories/edgelist.csv").write_text("a,b\n0,1\n1,2.7\n")
    make.attributed(tmp_path / "wiki")
    (tmp_path / "wiki/edgelist.txt").write_text("0 1\n1 2.7\n")
    for name in "hm-categories", "wiki":
        with pytest.raises(InputError, match="damaged"):
            read_layout(tmp_path / name)
