"""Nothing is dropped or guessed in silence, and an ordinary file gets no warning."""

import csv
import warnings

import networkx as nx
import pandas as pd
import pytest

from pyagc.io import load_graph
from pyagc.utils import InputError, PyagcWarning
from tests.io.tables.reading import edges_of, load, write

pytestmark = pytest.mark.filterwarnings("error::pyagc.utils.PyagcWarning")
EDGES = "source,target\nann,bo\nbo,cy\n"
PATH = {("ann", "bo"): 2, ("bo", "cy"): 3}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("sent", 1700000000, 1700000360), ("sent", 1700000000.25, 1700000360.5),
        ("seen", 1700000000000, 1700000360000), ("met", 20240314, 20231201), ("met", 1998, 2011),
        ("period", 202301, 202302),
        ("zip", 90210, 10001), ("office", "0042", "0107"), ("flight_number", 12, 977),
        ("t", 20, 40), ("room", 101, 204),
    ],
)  # fmt: skip
def test_times_and_codes_are_no_weights(tmp_path, name, first, second):
    content = f"from,to,{name},calls\nann,bo,{first},2\nbo,cy,{second},3\n"
    graph = load(tmp_path, content)
    assert edges_of(graph) == PATH
    assert f"Not used: {name!r}" in graph.info.notes[-1]
    assert edges_of(load(tmp_path, content, weight_column=name)) != PATH


@pytest.mark.parametrize("name", ["weight", "bytes_sent"])
def test_an_amount_as_large_as_a_time_is_a_weight(tmp_path, name):
    assert load(tmp_path, f"from,to,{name}\nann,bo,1700000000\n").weighted


@pytest.mark.parametrize("name", ["pvalue", "p_value", "cost"])
def test_a_weight_that_may_run_the_wrong_way_is_a_warning(tmp_path, name):
    with pytest.warns(PyagcWarning, match="stronger ties.*weight_column='none'"):
        assert edges_of(load(tmp_path, f"from,to,{name}\nann,bo,2\nbo,cy,3\n")) == PATH


@pytest.mark.parametrize(
    ("name", "cell"), [("weight", ""), ("Weight", "NA"), ("tie_weight", "low")]
)
def test_weights_that_cannot_be_used_are_a_warning(tmp_path, name, cell):
    with pytest.warns(PyagcWarning, match=f"{name}.*blank or holds no numbers"):
        assert not load(tmp_path, f"from,to,{name}\nann,bo,{cell}\nbo,cy,{cell}\n").weighted


@pytest.mark.parametrize(
    "header",
    ["customer_id,product_id", "userId,movieId", "user,item"],
)
def test_two_kinds_of_node_that_share_numbers_are_a_warning(tmp_path, header):
    content = f"{header}\n1,2\n1,3\n2,1\n3,3\n"
    with pytest.warns(PyagcWarning, match="bipartite=True"):
        assert load(tmp_path, content).n_nodes == 3
    assert load(tmp_path, content, bipartite=True).n_nodes == 6
    assert load(tmp_path, f"{header}\n1,7\n1,8\n2,7\n").n_nodes == 4


@pytest.mark.parametrize("header", ["uid,iid", "CustomerID,StockCode"])
def test_short_names_and_codes_are_kinds_of_node_too(tmp_path, header):
    with pytest.warns(PyagcWarning, match="bipartite=True"):
        load(tmp_path, f"{header}\n1,2\n1,3\n2,1\n3,3\n", format="edges")


@pytest.mark.parametrize(
    "header", ["user_id,friend_id", "employee_id,manager_id", "from_id,to_id", "user1,user2"]
)
def test_one_kind_of_node_is_no_warning(tmp_path, header):
    assert load(tmp_path, f"{header}\n1,2\n1,3\n2,1\n3,3\n").n_nodes == 3


def test_orders_say_how_they_were_read(tmp_path):
    rows = [f"o{i},c{i % 4},p{i % 3},{'buy' if i % 2 else 'view'}\n" for i in range(12)]
    content = "order_id,customer_id,product_id,action\n" + "".join(rows)
    with pytest.warns(PyagcWarning, match="source_column='customer_id', target_column='product_id"):
        assert load(tmp_path, content).n_nodes == 12
    assert load(tmp_path, content, source_column="2", target_column="3").n_nodes == 7
    content = "order_id,customer_id,product_id\n1,1,7\n1,1,8\n2,2,7\n"
    with pytest.warns(PyagcWarning, match="'customer_id' and 'product_id'.*taken as the ends"):
        assert set(edges_of(load(tmp_path, content))) == {("1", "7"), ("1", "8"), ("2", "7")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",,minutes\n{}", "Line 2.*units"), ("(name),(name),[min]\n{}", "units"),
        ("{}Total,,5\n", "Line 4.*totals"), ("{},Sum:,5", "totals"),
        ("{}Total,-,5\nMean,-,2.5\n", "totals"),
    ],
)  # fmt: skip
def test_units_and_totals_are_no_edges(tmp_path, rows, message):
    content = "from,to,minutes\n" + rows.format("ann,bo,2\nbo,cy,3\n")
    with pytest.warns(PyagcWarning, match=message):
        assert edges_of(load(tmp_path, content)) == PATH


@pytest.mark.parametrize("rows", [",years,kg\n{}", "unit,years,kg\n{}", "{}Total,6,15\nMean,2,5\n"])
@pytest.mark.parametrize("edges", [EDGES, None])
def test_units_and_totals_are_no_nodes(tmp_path, rows, edges):
    content = "id,age,mass\n" + rows.format("ann,1,4\nbo,2,5\ncy,3,6\n")
    with pytest.warns(PyagcWarning, match="units|totals"):
        graph = load(tmp_path, edges, content)
    assert (graph.ids.tolist(), graph.table["age"].tolist()) == (["ann", "bo", "cy"], [1, 2, 3])


def test_a_node_may_be_called_total(tmp_path):
    graph = load(tmp_path, "from,to\nBP,Shell\nShell,Total\n", "id,x\nBP,1\nShell,2\nTotal,3\n")
    assert (graph.n_edges, graph.table["x"].tolist()) == (2, [1, 2, 3])


@pytest.mark.parametrize(
    "content",
    [
        "from,to,n\n----,--,--\nann,bo,2\nbo,cy,3\n",
        "ann -> bo 2\nbo -> cy 3\n",
        "node,cy,ann,bo\nann,0,0,2\nbo,3,2,0\ncy,0,0,3",
        "ann,0,2,0\nbo,2,0,3\ncy,0,3,0",
        "ann bo cy\nann 0 2 0\nbo 2 0 3\ncy 0 3 0\n",
        "| from | to | n |\n|---|---|--:|\n| ann | bo | 2 |\n| bo | cy | 3 |\n",
    ],
)
def test_other_ways_to_write_a_path(tmp_path, content):
    assert edges_of(load(tmp_path, content)) == PATH


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n0,1,0\n1,0,1\n0,1,0\n",
        ",0,1,2\n0,False,True,False\n1,True,False,True\n2,False,True,False\n",
        ",0,1,2\n0,,x,\n1,x,,X\n2,,x,\n",
        "0: 1\n1: 0,2\n2: 1\n",
        "0 pp 1\n1 pp 2\n",
        "e 0 1\ne 1 2\n",
    ],
)
def test_other_ways_to_write_a_path_without_weights(tmp_path, content):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(neighbours|taken as the ends)")
        graph = load(tmp_path, content)
    assert (graph.n_nodes, edges_of(graph)) == (3, {("0", "1"): 1, ("1", "2"): 1})


def test_several_targets_in_one_cell_are_a_warning(tmp_path):
    with pytest.warns(PyagcWarning, match="'bo;cy'.*several nodes"):
        load(tmp_path, "from,to\nann,bo;cy\nbo,cy\ncy,ann\n")


def test_the_header_of_a_saved_series_is_no_title(tmp_path):
    assert list(load(tmp_path, EDGES, ",team\nann,a\nbo,b\ncy,a\n").table) == ["team"]


def test_the_margins_of_a_pivot_table_are_no_node(tmp_path):
    content = ",ann,bo,cy,All\nann,0,2,0,2\nbo,2,0,3,5\ncy,0,3,0,3\nAll,2,5,3,10\n"
    with pytest.warns(PyagcWarning, match="totals"):
        assert edges_of(load(tmp_path, content)) == PATH


def test_a_matrix_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="a matrix is square"):
        load(tmp_path, ",ann,bo,cy\nann,0,2,0\nbo,2,0,3\n")
    with pytest.raises(InputError, match="a matrix is square"):
        load(tmp_path, "id\n", format="matrix")


@pytest.mark.parametrize("edges", [EDGES, None])
def test_rows_that_repeat_exactly_are_merged(tmp_path, edges):
    graph = load(tmp_path, edges, "user_id,age\nann,1\nbo,2\nann,1\ncy,\ncy,\nann,1\n")
    assert graph.ids.tolist() == ["ann", "bo", "cy"]
    assert "Merged 3 rows of people.csv that repeat others exactly." in graph.info.notes


def test_equal_rows_without_ids_stay_apart(tmp_path):
    assert load(tmp_path, None, "colour,size\nred,1\nblue,2\nred,1\n").n_nodes == 3


def test_every_table_of_a_folder_is_read_or_named(tmp_path):
    for part in (0, 1):
        write(tmp_path, f"part-{part}.csv", f"id,age\na{part},1\nb{part},2\n")
    assert load_graph(tmp_path).n_nodes == 4
    write(tmp_path, "edges.csv", "from,to\na0,b1\n")
    write(tmp_path, "teams.csv", "who,team\na0,x\na0,y\n")
    with pytest.warns(PyagcWarning, match="not read: teams.csv"):
        assert load_graph(tmp_path).n_nodes == 4


def test_a_sheet_of_nodes_joins_a_sheet_that_is_a_matrix(tmp_path):
    pytest.importorskip("openpyxl")
    names = ["ann", "bo", "cy"]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame([[0, 2, 0], [2, 0, 3], [0, 3, 0]], names, names).to_excel(book, sheet_name="A")
        pd.DataFrame({"id": names, "age": [1, 2, 3]}).to_excel(book, sheet_name="B", index=False)
    graph = load_graph(tmp_path / "book.xlsx")
    assert (edges_of(graph), graph.table["age"].tolist()) == (PATH, [1, 2, 3])


def test_the_limit_of_the_csv_module_is_neither_changed_nor_heeded(tmp_path):
    before = csv.field_size_limit(100)
    try:
        graph = load(tmp_path, f'from,to,note\nann,bo,"{"x" * 200_000}\ny"\n')
        assert (graph.n_edges, csv.field_size_limit()) == (1, 100)
    finally:
        csv.field_size_limit(before)


def test_a_flag_that_removes_edges_is_a_warning(tmp_path):
    with pytest.warns(PyagcWarning, match="rows with 0 make no edge"):
        assert load(tmp_path, "from,to,mutual\nann,bo,1\nbo,cy,0\n").n_edges == 1


@pytest.mark.parametrize("rows", ["Total,6\nann,1\nbo,2\n", "ann,1\nbo,2\nSubtotal,3\n"])
def test_totals_among_the_nodes_are_a_warning(tmp_path, rows):
    with pytest.warns(PyagcWarning, match="otal' has no edges"):
        load(tmp_path, EDGES, f"id,age\n{rows}cy,3\n")


def test_amounts_in_the_dicts_of_networkx_are_not_lost_in_silence(tmp_path):
    with pytest.warns(PyagcWarning, match="'count' is not used"):
        assert not load(tmp_path, "ann bo {'count': 2}\nbo cy {'count': 3}\n").weighted
    assert edges_of(load(tmp_path, "ann bo {'n': 1, 'weight': 2}\nbo cy {'weight': 3}\n")) == PATH
    assert not load(tmp_path, "ann bo {'year': 2020}\nbo cy {}\n").weighted


def test_a_matrix_may_have_the_names_of_its_rows_last(tmp_path):
    (tmp_path / "m.csv").write_text("cy,bo,ann,\n0,2,0,ann\n3,0,2,bo\n0,3,0,cy\n")
    graph = load_graph(tmp_path / "m.csv")
    assert graph.ids.tolist() == ["ann", "bo", "cy"]
    assert graph.adjacency.to_scipy().toarray().tolist() == [[0, 2, 0], [2, 0, 3], [0, 3, 0]]


def numbered_edges(graph):
    ends = graph.ids.astype(int)[graph.adjacency.edge_index()].T
    return {frozenset(pair) for pair in ends.tolist()}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("e.csv", lambda g, path: pd.DataFrame(g.edges).to_csv(path, header=False)),
        ("e.csv", lambda g, path: pd.DataFrame(g.edges).assign(w=2.5).to_csv(path, header=False)),
        ("m.csv", lambda g, path: nx.to_pandas_adjacency(g).to_csv(path, header=False)),
        (
            "s.csv",
            lambda g, path: nx.to_pandas_adjacency(g).stack().loc[lambda s: s > 0].to_csv(path),
        ),
        ("g.adjlist", nx.write_adjlist),
    ],
)
def test_what_pandas_and_networkx_save_of_numbered_nodes_is_the_graph(tmp_path, name, save):
    for graph in nx.gnm_random_graph(40, 160, seed=0), nx.barabasi_albert_graph(200, 3, seed=0):
        save(graph, tmp_path / name)
        with warnings.catch_warnings(action="ignore"):
            read = load_graph(tmp_path / name)
        assert numbered_edges(read) == set(map(frozenset, graph.edges))


def test_pandas_column_numbers_above_nodes_from_one_are_warned_of(tmp_path):
    (pd.DataFrame(nx.karate_club_graph().edges) + 1).to_csv(tmp_path / "e.csv", index=False)
    with pytest.warns(PyagcWarning, match="pandas' names"):
        load_graph(tmp_path / "e.csv")
