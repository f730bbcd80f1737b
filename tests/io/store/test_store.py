import json
import shutil
import sys
import tempfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse as sp

from pyagc.io import ReadOptions, load_graph
from pyagc.io import convert as conversion
from pyagc.io.datasets import npz_archive, write_planted
from pyagc.io.store import convert, is_store, open_store, spilled, spool
from pyagc.io.tables import pair
from pyagc.utils.errors import InputError
from tests.io.datasets import layouts as make

pytestmark = pytest.mark.filterwarnings("ignore::pyagc.utils.errors.PyagcWarning")


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(spool, "CHUNK", 64)
    monkeypatch.setattr(spool, "BUCKET", 50)
    monkeypatch.setattr(spool, "_BIN_BITS", 4)
    monkeypatch.setattr(npz_archive, "CHUNK", 8)
    monkeypatch.setattr(pair, "_BATCH_ROWS", 10)


@pytest.fixture
def store(tmp_path):
    make.ogb_binary(tmp_path / "source")
    convert(tmp_path / "source", tmp_path / "store")
    return tmp_path / "store"


def assert_same(found, expected):
    for name in "indptr", "indices", "weights":
        ours, theirs = getattr(found.adjacency, name), getattr(expected.adjacency, name)
        np.testing.assert_array_equal(ours, theirs, strict=True)
    for name in "features", "matrix", "ids", "labels":
        ours, theirs = getattr(found, name), getattr(expected, name)
        if sp.issparse(theirs):
            ours, theirs = ours.toarray(), theirs.toarray()
        np.testing.assert_array_equal(ours, theirs, strict=True)
    np.testing.assert_equal(found.splits, expected.splits)
    assert (found.matrix is found.features) == (expected.matrix is expected.features)
    assert (found.label_names, found.matrix_names) == (expected.label_names, expected.matrix_names)
    assert (found.info.counts, found.info.columns) == (expected.info.counts, expected.info.columns)
    assert sorted(found.info.notes) == sorted(expected.info.notes)
    assert (found.table is None) == (expected.table is None)
    if expected.table is not None:
        pd.testing.assert_frame_equal(found.table, expected.table)
        assert found.raw_table.shape == expected.raw_table.shape
        typed = found.transformer.read(found.raw_table, ReadOptions(), found.info.copy())
        pd.testing.assert_frame_equal(typed, expected.table)
        again = found.transformer.transform(found.table, found.matrix)
        assert abs(again - expected.features).max() == 0


def assert_converts(tmp_path, source, **keywords):
    convert(source, tmp_path / "store", **keywords)
    assert_same(load_graph(tmp_path / "store"), load_graph(source, **keywords))


def people(n=40):
    rng = np.random.default_rng(0)
    ids = np.array([f"{node:03}" for node in range(n)])
    edges = pd.DataFrame(rng.choice(ids[:-2], (400, 2)), columns=["source", "target"])
    edges["weight"] = rng.integers(0, 9, 400) / 10
    words = ["red", "green", "blue", "tall", "short", "river", "mountain", "cloud"]
    nodes = pd.DataFrame(
        {
            "id": ids,
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(40, 9, n)),
            "town": rng.choice(["Köln", "Lyon", "NA"], n),
            "active": rng.choice(["yes", "no"], n),
            "joined": pd.to_datetime(rng.integers(9000, 19_000, n), unit="D").astype(str),
            "tags": [";".join(rng.choice(words, 2, replace=False)) for _ in ids],
            "about": [" ".join(rng.choice(words, 9)) for _ in ids],
            "team": rng.choice(["a", "b", None], n),
        }
    )
    return edges, nodes.iloc[:2:-1]


@pytest.mark.parametrize(
    "writer",
    [
        make.ogb_csv,
        make.ogb_binary,
        partial(make.ogb_binary, save=np.savez_compressed, order="F"),
        partial(make.ogb_binary, edge_index=np.zeros((2, 0), int), num_edges_list=[0]),
        make.ogb_mag,
        make.planetoid,
        partial(write_planted, n_nodes=100, n_edges=700),
    ],
)
def test_a_benchmark_converts_to_the_graph_that_it_loads_as(tmp_path, small_pieces, writer):
    writer(tmp_path / "mine")
    assert_converts(tmp_path, "MINE", root=tmp_path)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
@pytest.mark.parametrize("weight", [None, "none"])
def test_tables_convert_to_the_graph_that_they_load_as(tmp_path, small_pieces, suffix, weight):
    paths = tmp_path / f"edges.{suffix}", tmp_path / f"nodes.{suffix}"
    for frame, path in zip(people(), paths, strict=True):
        (frame.to_parquet if suffix == "parquet" else frame.to_csv)(path, index=False)
    options = ReadOptions(weight_column=weight)
    assert_converts(tmp_path, paths[0], nodes=paths[1], label="team", options=options)


def test_features_by_row_number_renumber_the_streamed_edges(tmp_path, small_pieces):
    (tmp_path / "edges.txt").write_text("7 2\n2 9\n9 7\n4 7\n")
    np.save(tmp_path / "x.npy", make.X)
    assert_converts(tmp_path, tmp_path / "edges.txt", nodes=tmp_path / "x.npy")
    assert open_store(tmp_path / "store").adjacency.edge_index()[0, 0] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads the maps of the process")
@pytest.mark.parametrize("nodes", [None, pd.DataFrame({"id": [0, 1, 2], "size": [1.5, 2.5, 9]})])
def test_no_file_is_moved_while_it_is_mapped(tmp_path, monkeypatch, nodes):
    moved, rename = [], Path.rename

    def as_on_windows(path, target):
        assert not [m.path for m in psutil.Process().memory_maps() if m.path.startswith(str(path))]
        moved.append(path.name)
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    make.ogb_binary(tmp_path / "source")
    convert(tmp_path / "source", tmp_path / "store", nodes)
    assert "features.npy" in moved


def test_a_node_table_joins_a_streamed_benchmark(tmp_path):
    make.ogb_binary(tmp_path / "source")
    nodes = pd.DataFrame({"id": np.arange(make.N + 2)[::-1], "size": np.arange(make.N + 2) % 5.5})
    assert_converts(tmp_path, tmp_path / "source", nodes=nodes)


@pytest.mark.parametrize(
    "case", ["gephi_quakers", "gexf_school", "musae_twitch_ptbr", "konect_celegans", "snap_grqc"]
)
def test_real_files_convert(tmp_path, data_dir, case):
    assert_converts(tmp_path, data_dir / "wild" / case)


def test_a_store_is_mapped_and_converts_again(tmp_path, store):
    graph = open_store(store)
    for array in graph.adjacency.indices, graph.features:
        assert isinstance(array, np.memmap)
        assert not array.flags.writeable
    convert(store, store, overwrite=True)
    assert_same(open_store(store), load_graph(tmp_path / "source"))


def test_memory_does_not_grow_with_the_edges(tmp_path, monkeypatch):
    for module, name in (spool, "CHUNK"), (spool, "BUCKET"), (npz_archive, "CHUNK"):
        monkeypatch.setattr(module, name, 2**15)
    monkeypatch.setattr(zipfile.ZipExtFile, "MAX_SEEK_READ", 2**18)
    n_edges = 10**6
    write_planted(tmp_path / "source", 2000, n_edges, n_features=2)
    tracemalloc.start()
    convert(tmp_path / "source", tmp_path / "store")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * n_edges


def test_a_store_of_format_1_still_opens():
    graph = open_store(Path(__file__).with_name("format_1"))
    assert graph.ids.tolist() == ["ann", "bo", "007", "cy"]
    assert graph.adjacency.to_scipy().toarray().tolist() == [
        [0, 3, 0, 0],
        [3, 0, 0.5, 0],
        [0, 0.5, 0, 0],
        [0, 0, 0, 0],
    ]
    assert (graph.labels.tolist(), graph.label_names) == ([0, 0, 1, -1], ["blue", "red"])
    assert graph.table["age"].tolist() == [30.5, 41, 25, 38]
    np.testing.assert_allclose(graph.transformer.transform(graph.table), graph.features, atol=1e-6)


@pytest.mark.parametrize("harm", ["delete", "shorten", "change"])
def test_harm_to_any_file_is_a_clear_error(store, harm):
    for path in list(store.iterdir()):
        whole = path.read_bytes()
        if harm == "delete":
            path.unlink()
        else:
            path.write_bytes(whole[:-9] + (b"1" + whole[-8:] if harm == "change" else b""))
        with pytest.raises(InputError, match=f"incomplete or damaged: {path.name}"):
            load_graph(store)
        path.write_bytes(whole)


def test_a_newer_store_asks_for_an_upgrade(store):
    path = store / "pyagc-store.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        open_store(store)


def test_only_a_store_is_overwritten_and_only_when_asked(tmp_path, store):
    source = tmp_path / "source"
    with pytest.raises(InputError, match="overwrite"):
        convert(source, store)
    (store / "notes.txt").write_text("mine")
    before = make.snapshot(tmp_path)
    for target in store, source, store / "notes.txt":
        with pytest.raises(InputError, match="other than a store"):
            convert(source, target, overwrite=True)
    assert make.snapshot(tmp_path) == before
    with pytest.raises(InputError, match="not a graph store"):
        open_store(source)


def test_a_failed_conversion_changes_nothing(tmp_path, store):
    make.ogb_binary(tmp_path / "source", node_feat=make.X * np.nan)
    before = make.snapshot(tmp_path)
    for target in store, tmp_path / "new":
        with pytest.raises(InputError, match="NaN"):
            convert(tmp_path / "source", target, overwrite=True)
    assert make.snapshot(tmp_path) == before


def test_a_store_is_not_taken_for_whole_while_it_is_written(tmp_path, monkeypatch):
    def killed(folder, graph):
        shutil.copytree(folder, tmp_path / "left")
        assert not is_store(tmp_path / "store")
        raise KeyboardInterrupt

    monkeypatch.setattr(conversion, "write_store", killed)
    make.ogb_csv(tmp_path / "source")
    with pytest.raises(KeyboardInterrupt):
        convert(tmp_path / "source", tmp_path / "store")
    with pytest.raises(InputError, match="incomplete"):
        load_graph(tmp_path / "left")


@pytest.mark.parametrize(("limit", "on_disk"), [(None, False), (2**30, False), (1000, True)])
def test_only_a_large_source_is_spilled(tmp_path, monkeypatch, limit, on_disk):
    monkeypatch.setattr(tempfile, "tempdir", str(make.made(tmp_path / "temp")))
    make.ogb_binary(tmp_path / "source")
    expected = load_graph(tmp_path / "source")
    with spilled(tmp_path / "source", memory_limit=limit) as graph:
        assert isinstance(graph.features, np.memmap) == on_disk
        assert graph.info.files == expected.info.files
        assert_same(graph, expected)
    assert not any((tmp_path / "temp").iterdir())
