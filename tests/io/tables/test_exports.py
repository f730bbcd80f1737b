"""What shells and quick scripts save, beside the plain files that look like it."""

import csv

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from pyagc.utils import InputError, PyagcWarning
from tests.io.tables.reading import edges_of, load, roles_of
from tests.io.tables.test_writers import AGES, NAMED, NAMES, NUMBERED, ages_of, expected, table

pytestmark = pytest.mark.filterwarnings("error::pyagc.utils.PyagcWarning")
GRAPHS = pytest.mark.parametrize("graph", [NUMBERED, NAMED])
EDGES = table(NAMED).to_csv(index=False)
PEOPLE = pd.DataFrame({"age": AGES}, pd.Index(NAMES, name="id"))


def lines(graph, form):
    return "".join(form.format(u=u, v=v, w=w) + "\n" for u, v, w in graph.edges(data="weight"))


@GRAPHS
@pytest.mark.parametrize("separator", " \t,")
def test_the_counts_of_uniq_are_weights(tmp_path, graph, separator):
    pair = "{u}" + separator + "{v}"
    assert edges_of(load(tmp_path, lines(graph, "{w:7} " + pair))) == expected(graph)
    with pytest.warns(PyagcWarning, match="uniq -c.*source_column"):
        assert edges_of(load(tmp_path, lines(graph, "{w:4} " + pair))) == expected(graph)


def test_stated_columns_are_counted_as_uniq_wrote_them(tmp_path):
    text = lines(NUMBERED, "{w:7} {u} {v}")
    graph = load(tmp_path, text, source_column="2", target_column="3", weight_column="1")
    assert edges_of(graph) == expected(NUMBERED)


@pytest.mark.parametrize("form", ["{u:7} {v:7} {w:7}", "{u:4} {v} {w}", "{u:7} {v} {w:.2f}"])
def test_aligned_ids_are_no_counts(tmp_path, form):
    graph = nx.convert_node_labels_to_integers(NUMBERED, first_label=1)
    assert edges_of(load(tmp_path, lines(graph, form))) == expected(graph)


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_single_quotes_are_no_part_of_a_cell(tmp_path, quoting):
    odd = {"Alal": "O'Neil", "Alam": "Lee, Ann", "Alan": 'Bo "B" Day'}
    graph, people = nx.relabel_nodes(NAMED, odd), PEOPLE.rename(odd)
    style = {"quotechar": "'", "quoting": quoting}
    read = load(tmp_path, table(graph).to_csv(index=False, **style), people.to_csv(**style))
    assert edges_of(read) == expected(graph)
    assert ages_of(read) == people["age"].to_dict()


def test_apostrophes_are_no_quotes(tmp_path):
    graph = load(tmp_path, "source,target\n't Zand,Jones'\n's Gravenhage,O'Neil\n")
    assert graph.ids.tolist() == ["'t Zand", "Jones'", "'s Gravenhage", "O'Neil"]


@GRAPHS
@pytest.mark.parametrize("header", [True, False])
def test_a_series_of_pairs_and_its_counts_are_edges(tmp_path, graph, header):
    pairs = pd.Series(list(graph.edges))
    counts = pairs.repeat(table(graph)["weight"]).value_counts()
    for series, weighted in (pairs, False), (counts, True):
        with pytest.warns(PyagcWarning, match="pairs in column.*format='nodes'"):
            read = load(tmp_path, series.to_csv(header=header))
        assert edges_of(read) == expected(graph, weighted)


def test_pairs_of_numpy_scalars_and_odd_names(tmp_path):
    text = 'edge,weight\n"(np.int64(1), np.str_(\'Lee, Ann\'))",2\n"(""O\'Neil"", 1)",3\n'
    with pytest.warns(PyagcWarning, match="pairs in column 'edge'"):
        assert edges_of(load(tmp_path, text)) == {("1", "Lee, Ann"): 2, ("1", "O'Neil"): 3}


def test_a_late_cell_that_is_no_pair_is_refused(tmp_path):
    text = pd.Series([*nx.path_graph(300).edges, (1, 2, 3)]).to_csv()
    with pytest.warns(PyagcWarning), pytest.raises(InputError, match=r"line 301.*no pair"):
        load(tmp_path, text)


def test_tuples_that_are_nodes_stay_whole(tmp_path):
    grid = nx.grid_2d_graph(3, 3)
    edges = nx.to_pandas_edgelist(grid).to_csv(index=False, header=False)
    nodes = pd.DataFrame({"id": list(grid), "count": AGES[:9]}).to_csv(index=False)
    for text in edges, nodes:
        assert set(load(tmp_path, text).ids) == set(map(str, grid))


@pytest.mark.parametrize(
    "text",
    [
        str(nx.to_scipy_sparse_array(NUMBERED, format="coo")),
        lines(NUMBERED, "  ({u}, {v})\t{w}"),
        lines(NUMBERED, "  (np.int64({u}), np.int64({v}))\t{w}"),
        lines(NAMED, "({u!r}, {v!r}) {w}"),
    ],
)
def test_printed_entries_are_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"(printed sparse matrix|bracketed pairs).*as CSV"):
        load(tmp_path, text)


@pytest.mark.parametrize("names", ["uvw", "abw", "ijx"])
def test_a_key_before_lettered_ends(tmp_path, names):
    frame = table(NUMBERED, *names).rename_axis("id")
    assert edges_of(load(tmp_path, frame.iloc[:, :2].to_csv())) == expected(NUMBERED, False)
    with pytest.warns(PyagcWarning, match="read as edges.*format='nodes'"):
        assert edges_of(load(tmp_path, frame.to_csv())) == expected(NUMBERED)


@pytest.mark.parametrize("names", ["ab", "abc", "xy"])
def test_lettered_measures_stay_nodes(tmp_path, names):
    scores = np.random.default_rng(0).integers(0, 30, (100, len(names)))
    text = pd.DataFrame(scores, columns=list(names)).rename_axis("id").to_csv()
    assert load(tmp_path, text).table.to_numpy().tolist() == scores.tolist()


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("kind", [int, bool])
def test_two_columns_of_flags_are_nodes(tmp_path, index, kind):
    flags = pd.DataFrame({"smoker": AGES % 2, "married": AGES > 40}).astype(kind)
    with pytest.warns(PyagcWarning, match="read as nodes") as caught:
        assert load(tmp_path, flags.to_csv(index=index)).n_nodes == len(flags)
    assert len(caught) == 1


def test_dicts_of_attributes_are_a_warning(tmp_path):
    nodes = PEOPLE.assign(data=[{"age": int(age), "team": "red"} for age in AGES]).to_csv()
    with pytest.warns(PyagcWarning, match="'data' holds dicts.*json_normalize"):
        load(tmp_path, EDGES, nodes)
    assert roles_of(load(tmp_path, EDGES, nodes, types={"data": "tags"}))["data"] == "tags"


@pytest.mark.parametrize("below", [PEOPLE.describe(), PEOPLE.agg(["count", "mean"])])
@pytest.mark.parametrize("edges", [EDGES, None])
def test_statistics_under_a_node_table_are_no_nodes(tmp_path, edges, below):
    nodes = PEOPLE.to_csv() + below.to_csv(header=False)
    with pytest.warns(PyagcWarning, match="left out"):
        assert ages_of(load(tmp_path, edges, nodes)) == PEOPLE["age"].to_dict()


def test_a_node_called_count_is_kept(tmp_path):
    graph = load(tmp_path, "source,target\nadd,count\n", "id,letters\nadd,3\ncount,5\n")
    assert graph.table["letters"].tolist() == [3, 5]
