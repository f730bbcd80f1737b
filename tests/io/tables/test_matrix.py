"""Matrices with one kind of node or two, as pandas and spreadsheets save them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from pyagc.utils import InputError, PyagcWarning
from tests.io.tables.reading import edges_of, load
from tests.io.tables.test_writers import NAMED, NUMBERED, expected

pytestmark = pytest.mark.filterwarnings("error::pyagc.utils.PyagcWarning")
VISITS = pd.DataFrame(
    [[1, 0, 0], [1, 1, 0], [1, 1, 1], [1, 0, 1]], ["ann", "bo", "cy", "di"], ["tea", "fair", "zoo"]
)


def cells_of(frame):
    return {tuple(sorted(pair)): cell for pair, cell in frame.stack().items() if cell}


@pytest.mark.parametrize("frame", [VISITS, VISITS.T, VISITS[:3], VISITS.iloc[:, 1:]])
@pytest.mark.parametrize("marks", [("0", "1"), ("", "1"), ("", "x"), ("FALSE", "TRUE")])
def test_named_marks_are_a_two_mode_graph(tmp_path, frame, marks):
    text = frame.map(marks.__getitem__).to_csv()
    with pytest.warns(PyagcWarning, match="Each mark.*format='nodes'"):
        graph = load(tmp_path, text)
    assert graph.ids.tolist() == [*frame.index, *frame]
    assert edges_of(graph) == edges_of(load(tmp_path, text, bipartite=True)) == cells_of(frame)


def test_many_columns_of_marks_are_features_with_a_warning(tmp_path):
    frame = pd.concat([VISITS.add_suffix(day) for day in "abc"], axis=1)
    with pytest.warns(PyagcWarning) as caught:
        assert load(tmp_path, frame.to_csv()).ids.tolist() == [*frame.index]
    assert "bipartite=True" in str(caught[-1].message)
    assert edges_of(load(tmp_path, frame.to_csv(), bipartite=True)) == cells_of(frame)


@pytest.mark.parametrize("frame", [VISITS.rename_axis("who"), 2 * VISITS + 1])
def test_bipartite_makes_two_modes_of_any_named_matrix(tmp_path, frame):
    assert edges_of(load(tmp_path, frame.to_csv(), bipartite=True)) == cells_of(frame)


def test_marks_before_the_names_of_their_rows_are_no_edges(tmp_path):
    frame = pd.concat([VISITS, VISITS.rename(str.upper)])
    with pytest.warns(PyagcWarning, match="read as nodes"):
        graph = load(tmp_path, frame.assign(name=frame.index).to_csv(index=False))
    assert graph.ids.tolist() == [*frame.index]


def test_a_rectangle_without_names_needs_bipartite(tmp_path):
    text = "1 0 0 1\n0 1 0 0\n"
    with pytest.raises(InputError, match=r"2 rows and 4 columns.*bipartite=True"):
        load(tmp_path, text, format="matrix")
    assert set(edges_of(load(tmp_path, text, bipartite=True))) == {
        ("source:0", "target:0"),
        ("source:0", "target:3"),
        ("source:1", "target:1"),
    }


@pytest.mark.parametrize(
    "text",
    [
        "0 0 1\n0 1 1\n1 0 1\n1 1 1\n",
        "".join(f"{u} {v} 1 0 0 0 0 0\n" for u in (0, 1) for v in (7, 8)),
    ],
)
def test_bipartite_edges_among_zeros_and_ones_stay_edges(tmp_path, text):
    graph = load(tmp_path, text, bipartite=True)
    assert (graph.n_nodes, graph.n_edges) == (4, 4)


def test_a_square_with_other_names_on_each_side_is_a_warning(tmp_path):
    with pytest.warns(PyagcWarning, match="other names.*bipartite=True"):
        load(tmp_path, VISITS[:3].to_csv(), format="matrix")


@pytest.mark.parametrize("graph", [NUMBERED, NAMED])
def test_a_cross_table_of_edges_need_not_be_square(tmp_path, graph):
    edges = nx.to_pandas_edgelist(graph)
    pivot = edges.pivot(index="source", columns="target", values="weight")
    for frame, weighted in (pivot, True), (pd.crosstab(edges["source"], edges["target"]), False):
        with pytest.warns(PyagcWarning, match="on both sides .* is one node"):
            assert edges_of(load(tmp_path, frame.to_csv())) == expected(graph, weighted)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.reset_index(),
        lambda frame: frame.reset_index(drop=True),
        lambda frame: frame.astype(object).mask(np.eye(len(frame), dtype=bool), "X"),
    ],
)
def test_row_numbers_and_a_crossed_out_diagonal_are_no_part_of_a_matrix(tmp_path, change):
    text = change(nx.to_pandas_adjacency(NAMED)).to_csv()
    assert edges_of(load(tmp_path, text)) == expected(NAMED)


@pytest.mark.parametrize("weighted", [True, False])
def test_blanks_and_booleans_in_a_matrix_without_names(tmp_path, weighted):
    frame = nx.to_pandas_adjacency(NUMBERED)
    frame = frame.replace(0, np.nan) if weighted else frame > 0
    text = frame.to_csv(index=False, header=False)
    assert edges_of(load(tmp_path, text)) == expected(NUMBERED, weighted)


@pytest.mark.parametrize("labelled", [True, False])
def test_bipartite_does_not_double_a_symmetric_matrix(tmp_path, labelled):
    frame = nx.to_pandas_adjacency(nx.davis_southern_women_graph())
    text = frame.to_csv(index=labelled, header=labelled)
    assert edges_of(load(tmp_path, text, bipartite=True)) == edges_of(load(tmp_path, text))


def test_bipartite_edges_to_two_numbered_targets_stay_edges(tmp_path):
    graph = load(tmp_path, "who,room,visits\nann,0,1\nbo,1,1\ncy,0,1\n", bipartite=True)
    assert set(edges_of(graph)) == {("0", "ann"), ("1", "bo"), ("0", "cy")}
