"""Pajek, KONECT, Matrix Market and MATLAB."""

import struct
import zlib

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from pyagc.utils.errors import InputError, PyagcWarning
from tests.io.formats.helpers import edges_of, ids_of, read, write

MARKET = "%%MatrixMarket matrix coordinate real general\n"
PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
MAT_HEADER = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"


def test_pajek_sections(tmp_path):
    text = """% made up
    *VERTICES 6
    1 "Ann Lee" 0.1 0.2 0.5 ic Red
    3 Cy
    *Arcs :1 "likes"
    1 2 2,5 c Blue
    2 1 c Red
    *Edges
    2: 2 3 4
    *Edgeslist
    4 1 -5
    6
    """
    parsed = read(write(tmp_path, "g.net", text))
    assert edges_of(parsed) == {"1-2": 2.5, "2-3": 4, "1-4": 1, "4-5": 1}
    assert parsed.table["label"].tolist() == ["Ann Lee", None, "Cy", None, None, None]


def test_pajek_matrices(tmp_path):
    parsed = read(write(tmp_path, "g.net", "*Vertices 5 2\n*Matrix\n1 0 1\n0 1 0\n"))
    assert (edges_of(parsed), parsed.weights) == ({"1-3": 1, "1-5": 1, "2-4": 1}, None)
    assert edges_of(read(write(tmp_path, "g.net", "*Vertices 2\n*Matrix\n0 3 2 0"))) == {"1-2": 3}


def test_pajek_project(tmp_path):
    network = "*Network {}\n*Vertices 3\n*Edges\n{}\n"
    text = network.format("work", "1 2") + network.format("play", "2 3")
    text += (
        "*Partition sex.clu\n*Vertices 3\n0\n1\n9999998\n*Partition rank\n*Vertices 3\n3\n2\n1\n"
    )
    text += "*Vector age\n*Vertices 3\n1.5\n2\n3\n*Cluster some\n1\n*Permutation p\n*Vertices 1\n1"
    path = write(tmp_path, "g.paj", text)
    with pytest.raises(InputError, match=r"'work', 'play'.*sheet="):
        read(path)
    parsed = read(path, sheet="play")
    assert edges_of(parsed) == {"2-3": 1}
    assert (parsed.label_name, parsed.labels.tolist()) == ("sex", [0, 1, -1])
    assert parsed.table.to_dict("list") == {"age": [1.5, 2, 3]}
    assert read(path, label="rank", sheet="1").labels.tolist() == [3, 2, 1]


def test_pajek_partition_beside_or_given(tmp_path):
    network = write(tmp_path, "g.NET", "*Vertices 2\n*Edges\n1 2\n")
    partition = write(tmp_path, "g.clu", "*Vertices 2\n4\n5\n")
    other = write(tmp_path, "far/other.clu", "*Vertices 2\n7\n8\n")
    assert read(network).labels.tolist() == read(partition).labels.tolist() == [4, 5]
    assert read(network, other).labels.tolist() == [7, 8]
    assert other in read(network, other).info.files


def test_konect_bipartite_with_attributes(tmp_path):
    path = write(tmp_path, "out.g", "% bip unweighted\n% 2 3 2\n1 1 1 900\n2 1 1 901\n")
    write(tmp_path, "ent.g.person.sex", "f\n\nm\n")
    companion = write(tmp_path, "ent.g.film.name", "Up\nIt\n")
    parsed = read(companion)
    assert parsed.info.files[0] == path
    assert ids_of(parsed) == ["source:1", "source:2", "source:3", "target:1", "target:2"]
    assert edges_of(parsed) == {"source:1-target:1": 1, "source:2-target:1": 1}
    assert parsed.weights is None
    assert parsed.table.fillna("").to_dict("list") == {
        "film.name": ["", "", "", "Up", "It"],
        "person.sex": ["f", "", "m", "", ""],
    }


def test_konect_ids_are_exact_and_rows_are_joined_by_id(tmp_path):
    path = write(tmp_path, "out.g", "% asym positive\n5 9007199254740993\n5\t40000000\n")
    table = '% ent dat.name dat.toy\n"40000000" "Bo "B" Li" "a b"\n"2" "Lone" ""\n5 Al ball\n'
    with pytest.warns(PyagcWarning, match="9007199254740993"):
        parsed = read(path, write(tmp_path, "far/ent.other", table))
    assert parsed.ids.tolist() == [2, 5, 40000000, 9007199254740993]
    assert parsed.table["dat.name"].tolist()[:3] == ["Lone", "Al", 'Bo "B" Li']


def test_market_rectangular_and_loose_banner(tmp_path):
    parsed = read(write(tmp_path, "g.mtx", MARKET + "1 2 2\n1 1 .5\n1 2 2e0\n"))
    assert edges_of(parsed) == {"source:1-target:1": 0.5, "source:1-target:2": 2}
    text = "%MatrixMarket matrix coordinate pattern symmetric\n%\n3 3 1\n2 1\n"
    parsed = read(path := write(tmp_path, "g.mtx", text))
    assert (parsed.n_nodes, edges_of(parsed), parsed.weights) == (3, {"1-2": 1}, None)
    assert set(edges_of(read(path, bipartite=True))) == {"source:1-target:2", "source:2-target:1"}
    text = "%%MatrixMarket matrix array real general\n2 3\n0\n4\n0\n0\n5\n0\n"
    parsed = read(write(tmp_path, "g.mtx", text))
    assert edges_of(parsed) == {"source:2-target:1": 4, "source:1-target:3": 5}


def test_market_values_that_scipy_cuts_short(tmp_path):
    assert edges_of(read(write(tmp_path, "g.mtx", MARKET + "2 2 1\n1 2 1,5\n"))) == {"1-2": 1.5}
    text = MARKET.replace("real", "integer") + "2 2 1\n1 2 2.5\n"
    assert edges_of(read(write(tmp_path, "g.mtx", text))) == {"1-2": 2.5}


def test_matlab_in_hdf5(tmp_path):
    h5py = pytest.importorskip("h5py")
    path, features = tmp_path / "g.mat", np.arange(6.0).reshape(3, 2)
    with h5py.File(path, "w", userblock_size=512) as file:
        matrix = file.create_group("Problem/A")
        matrix.attrs["MATLAB_sparse"] = np.uint64(3)
        matrix.update(data=[2.0, 3.0], ir=np.uint64([1, 2]), jc=np.uint64([0, 1, 2, 2]))
        file.update(fea=features.T, gnd=[[1.0, 1.0, 2.0]])
        names = file.create_dataset("names", (1, 3), h5py.ref_dtype)
        names.attrs["MATLAB_class"] = np.bytes_("cell")
        for i, name in enumerate(["ann", "bo", "zoë"]):
            cell = file.create_dataset(f"#refs#/{i}", data=np.uint16([[ord(c)] for c in name]))
            cell.attrs["MATLAB_class"] = np.bytes_("char")
            names[0, i] = cell.ref
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    parsed = read(path)
    assert edges_of(parsed) == {"ann-bo": 2, "bo-zoë": 3}
    assert np.array_equal(parsed.matrix, features)
    assert parsed.labels.tolist() == [1, 1, 2]


def mat(folder, **variables):
    scipy.io.savemat(folder / "g.mat", variables)
    return folder / "g.mat"


def test_matlab_names(tmp_path):
    features = np.arange(6.0).reshape(3, 2)
    one_hot = sp.csc_array(np.array([[0, 1], [1, 0], [0, 0]]))
    network = sp.csc_array(PATH > 0)
    parsed = read(mat(tmp_path, Network=network, Attributes=features.T, group=one_hot))
    assert (edges_of(parsed), parsed.weights) == ({"1-2": 1, "2-3": 1}, None)
    assert np.array_equal(parsed.matrix, features)
    assert (parsed.label_name, parsed.labels.tolist()) == ("group", [1, 0, -1])
    parsed = read(mat(tmp_path, Problem={"A": PATH * 2, "aux": {"nodename": ["ann", "bo", "é"]}}))
    assert edges_of(parsed) == {"ann-bo": 2, "bo-é": 2}


def test_matlab_square_features_and_other_labels(tmp_path):
    path = mat(tmp_path, links=PATH, X=np.eye(3), gnd=[1, 2, np.nan], city=[7, 7, 8])
    assert np.array_equal(read(path).matrix, np.eye(3))
    assert read(path).labels.tolist() == [1, 2, -1]
    assert read(path, label="city").labels.tolist() == [7, 7, 8]


def test_matlab_facebook_codes_are_categories(tmp_path):
    parsed = read(mat(tmp_path, A=PATH, local_info=np.arange(21).reshape(3, 7)))
    assert parsed.table["status"].cat.codes.tolist() == [-1, 1, 0]


def test_matlab_several_graphs_or_none(tmp_path):
    path = mat(tmp_path, PAP=PATH, PLP=1 - PATH)
    with pytest.raises(InputError, match=r"'PAP', 'PLP'.*sheet="):
        read(path)
    assert edges_of(read(path, sheet="PLP")) == {"1-3": 1}
    with pytest.raises(InputError, match=r"no square matrix.*'fea' 3×2"):
        read(mat(tmp_path, fea=np.ones((3, 2))))


def test_matlab_cells_of_graphs_and_other_kinds_of_variable(tmp_path):
    graphs = np.empty(2, object)
    graphs[:] = [sp.csc_array(PATH), 1 - PATH]
    path = mat(tmp_path, A=graphs, waves=PATH * 1j, cube=np.ones((3, 3, 3)), nothing=[])
    with pytest.raises(InputError, match=r"2 graphs \('A\{1\}', 'A\{2\}'\)") as error:
        read(path)
    assert (error.value.kind, error.value.option) == ("ambiguous", "sheet")
    assert edges_of(read(path, sheet="A{2}")) == {"1-3": 1}


def test_matlab_text_in_two_byte_characters(tmp_path):
    content = mat(tmp_path, A=PATH, names=["a", "b", "c"]).read_bytes()
    as_scipy_writes = struct.pack("<HH", 16, 3) + b"abc\0"
    as_matlab_writes = struct.pack("<II", 4, 6) + "aé中\0".encode("utf-16-le")
    assert content.endswith(as_scipy_writes)
    start = 136 + struct.unpack_from("<I", content, 132)[0]
    body = content[start + 8 :].replace(as_scipy_writes, as_matlab_writes)
    path = write(tmp_path, "g.mat", content[:start] + struct.pack("<II", 14, len(body)) + body)
    assert ids_of(read(path)) == ["a", "é", "中"]


@pytest.mark.parametrize("symmetry", ["symmetric", "skew-symmetric"])
def test_market_triangles(symmetry, tmp_path):
    lower = np.tril(np.arange(16.0).reshape(4, 4), -1)
    matrix = lower + lower.T if symmetry == "symmetric" else lower - lower.T
    scipy.io.mmwrite(tmp_path / "g.mtx", matrix, symmetry=symmetry)
    expected = {"1-2": 4, "1-3": 8, "1-4": 12, "2-3": 9, "2-4": 13, "3-4": 14}
    assert edges_of(read(tmp_path / "g.mtx")) == expected


def test_matlab_compression_bomb(tmp_path):
    packed = zlib.compress(bytes(2**27))
    path = write(tmp_path, "g.mat", MAT_HEADER + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(InputError, match="expands past the limit"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.net", "*Vertices 9999999999\n*Edges\n", "line 1: .*limit"),
        ("g.net", "*Vertices 2\n*Edges\n1 2\n1 3\n", "line 4: .*node 3.*1 to 2"),
        ("g.net", '*Vertices 2\n1 "a"\n1 "b"\n*Edges\n', "line 3: .*duplicate"),
        ("g.net", '*Vertices 2\n1 "a"\n2 "b', "line 3: .*quotes"),
        ("g.net", '*Vertices 9\n1 "a"\n', "cut short"),
        ("g.net", "*Vertices 2\n*Edges\n1 2\n1", "line 4: .*cut short"),
        ("g.net", "*Vertices 2\n*Edges\n1 2 1,500", "line 3: .*decimal="),
        ("g.net", "*Vertices 2\n*Edges\n1 2 nan", "line 3: .*weights"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1 1", "line 2: .*4 values"),
        ("g.mtx", MARKET + "9999999999 9999999999 1\n1 1 1\n", "line 2: .*limit"),
        ("g.mtx", MARKET + "2 2 3\n1 2 1\n", "declares 3 entries but has 1"),
        ("g.mtx", MARKET + "2 2 1\n0 2 1\n", "line 3: .*node 0"),
        ("g.mtx", MARKET + "2 2 1\n1 2 heavy\n", "line 3: .*'heavy'"),
        ("g.mtx", MARKET + "2 2 3\n1 2 1\n2 1\n1 1 -2\n", "line 4: 2 of the 3 weights"),
        ("g.mtx", "%%MatrixMarket matrix array real general\n99999 99999\n1\n", "but has 1"),
        ("out.g", "% sym unweighted\n% 3 3 3\n1 2\n", "line 2: .*cut short"),
        ("out.g", "% sym unweighted\n% 1 99999999999 9\n1 2\n", "line 2: .*limit"),
        ("out.g", "% sym signed\n1 2 -1\n", "line 2: .*weight_column='none'"),
        ("out.g", "% sym unweighted\n1 2\n1 x\n", "line 3: .*'x'"),
        ("out.g", "% sym unweighted\n1 2\n1 2.5\n", "line 3: .*'2.5'"),
        ("g.mat", b"MATLAB 7.3 MAT-file".ljust(600, b"\0"), "damaged.*'-v7'"),
        ("g.mat", MAT_HEADER + struct.pack("<II", 14, 2**31), "cut short"),
    ],
)
def test_bad_input(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, name, content))


@pytest.mark.parametrize("node", ["2.7", "2e0", "9" * 19])
def test_a_node_is_whole_even_where_numpy_would_round(node, tmp_path, monkeypatch):
    def lenient(texts, dtype, **options):  # As NumPy's loadtxt was before 2.3.
        return np.array([tuple(int(float(n)) % 9 for n in text.split()) for text in texts], dtype)

    monkeypatch.setattr(np, "loadtxt", lenient)
    with pytest.raises(InputError, match=r"line 3.*whole number"):
        read(write(tmp_path, "out.g", f"% sym posweighted\n1 2\n1 {node}\n"))
