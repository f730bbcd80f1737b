"""One graph as R, pandas, NumPy, SciPy and networkx write it."""

import csv
import io
import tarfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io

from pyagc.io import FeatureTransformer, ReadOptions, load_graph
from pyagc.utils.errors import InputError, PyagcWarning
from tests.io.tables.reading import edges_of, load, roles_of, write

NUMBERED = nx.karate_club_graph()
NAMES = [a + b + c for a in ("Al", "Bo", "Cy", "Di", "Ed", "Fa") for b in "ae" for c in "lmn"][:34]
NAMED = nx.relabel_nodes(NUMBERED, dict(enumerate(NAMES)))
AGES = np.random.default_rng(0).integers(18, 70, 34)
GUESSES = pytest.mark.filterwarnings("ignore:The rows of .* were read as")


def expected(graph, weighted=True):
    rows = graph.edges(data="weight")
    return {tuple(sorted((str(u), str(v)))): w if weighted else 1 for u, v, w in rows}


def table(graph, *header):
    frame = nx.to_pandas_edgelist(graph)
    return frame.iloc[:, : len(header)].set_axis(header, axis=1) if header else frame


def people(ids):
    return pd.DataFrame({"id": ids, "age": AGES})


def ages_of(graph):
    return dict(zip(map(str, graph.ids), graph.table["age"], strict=True))


@pytest.mark.filterwarnings("ignore:.*was read as a header")
@pytest.mark.parametrize(
    "header", ["0,1", "V1,V2", "u,v", "x,y", "Var1,Var2", "home_team,away_team", "employee,manager"]
)
def test_unusual_header_above_words(header, tmp_path):
    text = table(NAMED, *header.split(",")).to_csv(index=False)
    assert edges_of(load(tmp_path, text)) == expected(NAMED, False)


def test_a_header_that_only_looks_like_one_is_reported(tmp_path):
    text = "van Dyke,o-neil\n" + table(NAMED, "a", "b").to_csv(index=False, header=False)
    with pytest.warns(PyagcWarning, match="read as a header.*header=False"):
        assert load(tmp_path, text).n_edges == 78
    assert load(tmp_path, text, header=False).n_edges == 79


def test_a_first_line_of_counts_is_reported(tmp_path):
    text = "34 78\n" + "".join(f"{u} {v}\n" for u, v in NUMBERED.edges)
    with pytest.warns(PyagcWarning, match="numbers of nodes and edges.*header=True"):
        load(tmp_path, text)
    assert edges_of(load(tmp_path, text, header=True)) == expected(NUMBERED, False)


def test_header_words_as_nodes(tmp_path):
    assert load(tmp_path, "key,lock\nlock,door\ndoor,key\n").n_edges == 3


@pytest.mark.parametrize("index", [True, False])
def test_numeric_ids_in_a_later_column(index, tmp_path):
    nodes = pd.DataFrame({"age": AGES[::-1], "badge": range(33, -1, -1)}).to_csv(index=index)
    with pytest.warns(PyagcWarning, match="column 'badge'"):
        graph = load(tmp_path, table(NUMBERED).to_csv(index=False), nodes)
    assert ages_of(graph) == {str(i): age for i, age in enumerate(AGES)}


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("binary", [True, False])
def test_features_without_ids_or_names(header, binary, tmp_path):
    x = np.random.default_rng(0).random((34, 3))
    x = (x > 0.5).astype(int) if binary else x
    nodes = pd.DataFrame(x).to_csv(index=False, header=header)
    with pytest.warns(PyagcWarning, match="no column of ids"):
        graph = load(tmp_path, table(NUMBERED).to_csv(index=False), nodes)
    assert edges_of(graph) == expected(NUMBERED)
    assert np.allclose(graph.table.to_numpy(float), x)


def test_vectors_written_as_text_are_no_tags():
    frame = people(NAMES).assign(vector=[str([i / 10, 0.2, 0.5]) for i in range(34)])
    assert roles_of(load_graph(frame))["vector"] == "dropped"


def test_a_lone_pair_of_names_in_the_first_row_stays_an_edge(tmp_path):
    text = "Zora,Yann\n" + table(NAMED, "a", "b").to_csv(index=False, header=False)
    with pytest.warns(PyagcWarning, match="header=True"):
        assert edges_of(load(tmp_path, text)) == expected(NAMED, False) | {("Yann", "Zora"): 1}


@GUESSES
@pytest.mark.parametrize("saved_again_as", [None, "Unnamed: 0", "X", "...1"])
def test_row_numbers_are_neither_ends_nor_weights(saved_again_as, tmp_path):
    frame = table(NUMBERED, 0, 1, 2)
    if saved_again_as:
        frame = table(NUMBERED, "p", "q", "w").rename_axis(saved_again_as).reset_index()
    assert edges_of(load(tmp_path, frame.to_csv())) == expected(NUMBERED)


def test_ends_that_are_not_the_first_two_columns(tmp_path):
    text = "".join(f"{u}\tpp\t{v}\n" for u, v in NAMED.edges)
    with pytest.warns(PyagcWarning, match="'column1' and 'column3'"):
        assert edges_of(load(tmp_path, text)) == expected(NAMED, False)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_networkx_dicts(delimiter, tmp_path):
    graph = NAMED.copy()
    nx.set_edge_attributes(graph, "a, b", "note")
    nx.write_edgelist(graph, tmp_path / "g.txt", delimiter=delimiter)
    assert edges_of(load_graph(tmp_path / "g.txt")) == expected(NAMED)


def test_networkx_ids_with_spaces(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .*hold spaces"):
        load(tmp_path, "Ann Lee E1 {}\nBo Day E1 {}\n")


@pytest.mark.parametrize("graph", [NUMBERED, NAMED])
@pytest.mark.parametrize("index", [True, False])
def test_pandas_adjacency(graph, index, tmp_path):
    text = nx.to_pandas_adjacency(graph).to_csv(index=index)
    assert edges_of(load(tmp_path, text)) == expected(graph)


@GUESSES
@pytest.mark.filterwarnings("ignore:.*were taken as the ends", "ignore:.*one cell short")
@pytest.mark.parametrize("graph", [NUMBERED, NAMED])
@pytest.mark.parametrize(
    "save",
    [
        lambda g: table(g).sample(frac=1, random_state=0).to_csv(header=False),
        lambda g: table(g, "row", "col", "value").to_csv(index=False),
        lambda g: table(g, "user_id", "friend_id", "calls").rename_axis("id").to_csv(),
        lambda g: table(g, "user_id", "friend_id", "calls").rename_axis("pair_id").to_csv(),
        lambda g: table(g, 0, 1, 2).to_csv(index=False),
        lambda g: table(g).to_csv(sep="\t", index_label=False),
        lambda g: table(g).to_string(),
        lambda g: nx.to_pandas_adjacency(g).melt(ignore_index=False).to_csv(),
    ],
)
def test_what_leads_the_ends_is_neither_an_end_nor_the_weight(graph, save, tmp_path):
    assert edges_of(load(tmp_path, save(graph))) == expected(graph)


def test_a_key_before_two_columns_of_the_same_names(tmp_path):
    text = table(NAMED, "a", "b", "w").rename_axis("id").to_csv()
    assert edges_of(load(tmp_path, text)) == expected(NAMED)


@pytest.mark.parametrize("graph", [NUMBERED, NAMED])
@pytest.mark.parametrize(("index", "header"), [(True, True), (False, True), (False, False)])
def test_edges_as_columns(graph, index, header, tmp_path):
    with pytest.warns(PyagcWarning, match="Each column .* an edge"):
        read = load(tmp_path, table(graph).T.to_csv(index=index, header=header))
    assert edges_of(read) == expected(graph)


def test_row_names_between_tabs_without_quotes(tmp_path):
    nodes = pd.DataFrame({"age": AGES, "team": ["red", "blue"] * 17}, NAMES)
    with pytest.warns(PyagcWarning, match="one cell short"):
        graph = load(tmp_path, table(NAMED).to_csv(), nodes.to_csv(sep="\t", index_label=False))
    assert ages_of(graph) == dict(zip(NAMES, AGES, strict=True))


def test_weights_inside_dicts_are_a_warning(tmp_path):
    with pytest.warns(PyagcWarning, match="weights inside the cells"):
        load(tmp_path, pd.DataFrame(NAMED.edges(data=True)).to_csv(index=False))


@pytest.mark.parametrize("graph", [NUMBERED, NAMED])
def test_a_column_of_neighbours_is_a_warning(graph, tmp_path):
    frame = pd.DataFrame({"node": list(graph), "knows": [list(graph[node]) for node in graph]})
    with pytest.warns(PyagcWarning, match="'knows' lists other nodes"):
        load(tmp_path, frame.to_csv(index=False))


def test_r_adjacency(tmp_path):
    rows = [str(i + 1) for i in range(34)]
    frame = pd.DataFrame(nx.to_numpy_array(NUMBERED), rows, [f"V{row}" for row in rows])
    graph = load(tmp_path, frame.to_csv(quoting=csv.QUOTE_NONNUMERIC))
    assert edges_of(graph) == expected(nx.relabel_nodes(NUMBERED, dict(enumerate(rows))))


@pytest.mark.parametrize("spelling", ["%.1f", "%.18e"])
def test_ids_that_went_through_floats(spelling, tmp_path):
    text = table(NUMBERED).astype(float).to_csv(index=False, float_format=spelling)
    with pytest.warns(PyagcWarning, match="matched by their value"):
        graph = load(tmp_path, text, people(range(34))[::-1].to_csv(index=False))
    assert edges_of(graph) == expected(NUMBERED)
    assert ages_of(graph) == {str(i): age for i, age in enumerate(AGES)}


def test_one_end_that_went_through_floats(tmp_path):
    with pytest.warns(PyagcWarning, match="written as floats"):
        graph = load(tmp_path, table(NUMBERED).astype({"target": float}).to_csv(index=False))
    assert edges_of(graph) == expected(NUMBERED)


def test_both_spellings_in_one_file_stay_apart(tmp_path):
    with pytest.warns(PyagcWarning, match="only in the edges"):
        graph = load(tmp_path, "from,to\n1,1.0\n1.0,2\n2,1\n", "id,age\n1,30\n2,40\n")
    assert graph.ids.tolist() == ["1", "2", "1.0"]
    assert graph.n_edges == 3


def test_ids_that_a_spreadsheet_rounded(tmp_path):
    with pytest.warns(PyagcWarning, match="rounded by a spreadsheet"):
        load(tmp_path, "from,to\n1.23457E+17,5\n1.23457E+17,6\n")


@pytest.mark.parametrize("ids", [range(34), range(1, 35), NAMES])
def test_node_table_beside_a_matrix(ids, tmp_path):
    scipy.io.mmwrite(tmp_path / "g.mtx", nx.to_scipy_sparse_array(NUMBERED))
    nodes = people(ids) if ids is NAMES else people(ids)[::-1]
    graph = load_graph(tmp_path / "g.mtx", write(tmp_path, "n.csv", nodes.to_csv(index=False)))
    assert edges_of(graph) == expected(nx.relabel_nodes(NUMBERED, dict(enumerate(ids))))
    assert ages_of(graph) == dict(zip(map(str, ids), AGES, strict=True))


def test_parquet_in_parts_and_with_a_range_of_ids(tmp_path):
    edges = table(NUMBERED, "source", "target") + 100
    (tmp_path / "edges").mkdir()
    edges[:40].to_parquet(tmp_path / "edges/part-0.parquet")
    edges[40:].to_parquet(tmp_path / "edges/part-1.parquet")
    (tmp_path / "edges/_SUCCESS").touch()
    pd.DataFrame({"age": AGES}, pd.RangeIndex(100, 134, name="id")).to_parquet(tmp_path / "n.pq")
    graph = load_graph(tmp_path / "edges", tmp_path / "n.pq")
    assert edges_of(graph) == {(str(u + 100), str(v + 100)): 1 for u, v in NUMBERED.edges}
    assert ages_of(graph) == {str(i + 100): age for i, age in enumerate(AGES)}


def archive(path, files):
    with tarfile.open(path, "w:bz2") as file:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            file.addfile(member, io.BytesIO(content))
    return path


def test_tar_archive(tmp_path):
    files = {"g/README.g": b"Made up.\n", "g/out.g": b"% sym unweighted\n1 2\n2 3\n"}
    graph = load_graph(path := archive(tmp_path / "g.tar.bz2", files))
    assert edges_of(graph) == {("1", "2"): 1, ("2", "3"): 1}
    assert graph.info.files == [path]
    with pytest.raises(InputError, match=r"g\.tar\.bz2/out\.g, line 2"):
        load_graph(archive(path, {"../out.g": b"% sym unweighted\n1 x\n"}))
    with pytest.raises(InputError, match="two files of one name"):
        load_graph(archive(path, {"a/out.g": b"1 2\n", "b/out.g": b"1 2\n"}))


@GUESSES
@pytest.mark.parametrize(("width", "label"), [(12, None), (3, "kids")])
def test_a_table_of_counts_holds_nodes(width, label, tmp_path):
    header = ["visits", "calls", "kids", *(f"c{letter}" for letter in "abcdefghi")][:width]
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (60, width)), columns=header)
    graph = load(tmp_path, frame.to_csv(index=False), label=label)
    assert (graph.info.format, graph.n_nodes) == ("node table", 60)


def test_a_period_is_no_edge(tmp_path):
    frame = people(NAMES).assign(valid_from="2020-01-02", valid_to="2021-01-02")
    graph = load(tmp_path, frame[["id", "valid_from", "valid_to", "age"]].to_csv(index=False))
    assert graph.ids.tolist() == NAMES
    assert roles_of(graph)["age"] == "number"


def test_the_model_keeps_the_number_of_neighbours():
    frame = people(NAMES)
    fitted = load_graph(frame, options=ReadOptions(neighbors=9))
    saved = FeatureTransformer.from_state(fitted.transformer.state())
    assert edges_of(load_graph(frame, transformer=saved)) == edges_of(fitted)
    assert edges_of(load_graph(frame)) != edges_of(fitted)


@pytest.mark.parametrize(("cell", "message"), [("1234", "new to the model"), (None, "is empty")])
def test_new_nodes_whose_column_says_nothing(cell, message):
    frame = people(NAMES).assign(zip=["01234", "99999"] * 17)
    transformer = load_graph(frame).transformer
    with pytest.warns(PyagcWarning, match=message):
        load_graph(frame.assign(zip=cell), transformer=transformer)
