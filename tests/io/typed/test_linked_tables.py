import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from pyagc import InputError, PyagcWarning, read_graph
from pyagc.graph.typed import TypedGraph, ids_of
from pyagc.io import ReadOptions, load_graph, summarize
from pyagc.io.convert import convert, spilled
from tests.typed_graphs import shop, write_shop

BY_RELATION = ReadOptions(relation_column="kind")


def links_of(graph):
    """Every link as a set of its two ends, each with its type."""
    found = set()
    for each in graph.relations:
        rows, columns = each.links.tocoo().coords
        first, second = ids_of(graph.types[each.source]), ids_of(graph.types[each.target])
        pairs = zip(first[rows], second[columns], strict=True)
        found |= {frozenset([(each.source, a), (each.target, b)]) for a, b in pairs}
    return found


def expected(links):
    return {
        frozenset(zip(name.split("_"), map(str, row), strict=True))
        for name, table in links.items()
        for row in table.to_numpy()
    }


def one_table(links):
    return pd.concat([table.assign(kind=name) for name, table in links.items()], ignore_index=True)


@pytest.fixture
def folder(tmp_path):
    write_shop(tmp_path / "shop")
    return tmp_path / "shop"


def test_every_way_to_give_the_shop_reads_the_same(folder):
    nodes, links, _ = shop()
    files = [folder / f"{name}.csv" for name in nodes]
    stacked = pd.concat([table.assign(node_type=name) for name, table in nodes.items()])
    for graph in (
        load_graph(folder),
        load_graph(links, nodes),
        load_graph(one_table(links), files, options=BY_RELATION),
        load_graph(one_table(links)[["source", "target"]], nodes),
        load_graph(one_table(links), stacked.reset_index(drop=True), options=BY_RELATION),
        load_graph(read_graph(folder).clone()),
    ):
        assert links_of(graph) == expected(links)
        assert [c.name for c in graph.types["product"].info.columns if c.used] == ["price"]
        assert graph.n_nodes == 217


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1), st.booleans())
def test_types_keep_their_own_ids_whichever_end_comes_first(pairs, swapped):
    table = pd.DataFrame(pairs, columns=["user_id", "film_id"])
    nodes = {name: pd.DataFrame({"id": range(5)}) for name in ("users", "films")}
    graph = load_graph({"saw": table.iloc[:, ::-1] if swapped else table}, nodes)
    assert links_of(graph) == {frozenset([("users", str(a)), ("films", str(b))]) for a, b in pairs}
    assert graph.ids[[0, 5]].tolist() == ["users:0", "films:0"]


def test_a_relation_column_alone_gives_types_by_the_ids_that_ends_share():
    rows = [("ann", "knows", "bo"), ("bo", "knows", "cy"), ("ann", "buys", "item1")]
    table = pd.DataFrame([*rows, ("cy", "buys", "item2")], columns=["head", "kind", "tail"])
    graph = load_graph(table, options=BY_RELATION)
    assert sorted(nodes.n_nodes for nodes in graph.types.values()) == [2, 3]
    assert ids_of(graph.types["item"]).tolist() == ["item1", "item2"]


def test_relations_within_one_type_keep_their_weights_and_a_total_row_is_no_link(tmp_path):
    text = "kind,source,target,weight\nmail,a,b,2\nmail,b,a,5\ncall,a,b,1\ncall,b,c,3\n,Total,,11\n"
    (tmp_path / "e.csv").write_text(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = load_graph(tmp_path / "e.csv", options=BY_RELATION)
    assert {r.name: r.links.data.tolist() for r in graph.relations} == {"mail": [5], "call": [1, 3]}
    assert (graph.focus, graph.adjacency.weights.tolist()) == ("node", [6, 6, 3, 3])


def test_options_act_on_the_types_that_have_the_column(folder):
    graph = load_graph(folder, label="taste", options=ReadOptions(drop=["price"]))
    assert [graph.types[name].n_features for name in ("customer", "product")] == [1, 0]
    assert "price" not in graph.raw_table
    assert (graph.labels >= 0).sum() == 150
    assert [each["n_links"] for each in summarize(graph)["relations"][::2]] == [150, 60]
    with pytest.raises(InputError, match=r"prize.*price"):
        load_graph(folder, options=ReadOptions(drop=["prize"]))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("customer_shop.csv", "source,target\nc1,s1\n", "customer_shop.csv.*names no table.*add"),
        ("customer_day.csv", "source,target\nc1,x1\nc2,x2\n", "customer_day.csv.*'x1'.*'d0'"),
        ("customer_day.csv", "source,target\nd1,c1\nd2,c2\n", "order of the types"),
        ("customer_day.csv", "source,target\n", "customer_day.csv.*no links"),
        ("town.csv", "id,size\nt1,3\n", "town.csv.*no link names"),
    ],
)
def test_a_bad_folder_names_the_file_and_the_remedy(folder, name, text, words):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=words):
        load_graph(folder)


def test_ambiguous_ends_and_blank_or_countless_relations_are_refused():
    nodes = {name: pd.DataFrame({"id": range(5)}) for name in "ab"}
    edges = pd.DataFrame({"source": [0, 1], "target": [2, 3], "kind": ["x", None]})
    with pytest.raises(InputError, match=r"same ids.*source_type"):
        load_graph(edges, nodes)
    typed = load_graph(edges.assign(source_type="a", target_type="b"), nodes)
    assert frozenset([("a", "1"), ("b", "3")]) in links_of(typed)
    with pytest.raises(InputError, match="row 2: the relation is empty"):
        load_graph(edges, options=BY_RELATION)
    many = pd.DataFrame({"source": range(99), "target": 100, "kind": range(99)})
    with pytest.raises(InputError, match="99 relations"):
        load_graph(many, options=BY_RELATION)


def test_a_node_that_only_links_name_is_kept_with_a_warning():
    nodes, links, _ = shop()
    with pytest.warns(PyagcWarning, match="1 nodes of 'customer' appear only in the links"):
        graph = load_graph(links, nodes | {"customer": nodes["customer"][1:]})
    assert links_of(graph) == expected(links)


def test_a_store_refuses_it_and_a_memory_limit_does_not(folder, tmp_path):
    with pytest.raises(InputError, match="typed graph"):
        convert(folder, tmp_path / "store")
    with spilled(folder, memory_limit=1000) as graph:
        assert isinstance(graph, TypedGraph)


def test_hetero_data_merges_reversed_relations_and_counts_bare_types():
    with pytest.raises(InputError, match="has no links"):
        load_graph(data := HeteroData())
    data["paper"].x, data["paper"].y = torch.eye(3), torch.tensor([0, 1, 1])
    data["author"].num_nodes = 2
    data["author", "wrote", "paper"].edge_index = torch.tensor([[0, 1], [2, 0]])
    data["paper", "paper"].edge_index = torch.tensor([[0], [1]])
    both = ToUndirected()(data.clone())
    del data["author"]
    for graph in load_graph(both), load_graph(data):
        assert [(r.name, r.links.nnz) for r in graph.relations] == [
            ("wrote", 2),
            ("paper_paper", 1),
        ]
        assert graph.labels.tolist() == [0, 1, 1, -1, -1]
    data["author", "wrote", "paper"].edge_index[1, 0] = 7
    with pytest.raises(InputError, match=r"'paper'.*3 nodes.*node 7"):
        load_graph(data)


def test_changed_hetero_data_is_read_as_it_is_now(folder):
    data = read_graph(folder)
    data["customer"].x = torch.ones(150, 7)
    assert np.array_equal(load_graph(data).types["customer"].features, np.ones((150, 7)))


def test_a_dok_matrix_is_no_mapping_of_relations():
    assert load_graph(sp.dok_array(np.eye(3)[::-1])).n_edges == 1


ORDERS = pd.DataFrame({"customer_id": [1, 2, 3], "product_id": [1, 1, 2], "kind": "buy"})
BOUGHT = {frozenset([("customer", a), ("product", b)]) for a, b in ("11", "21", "32")}


def test_numbers_of_two_kinds_stay_apart_without_a_table_for_each():
    plain = ORDERS.set_axis(["source", "target", "kind"], axis=1)
    everyone = pd.DataFrame(
        {"id": [1, 2, 3, 1, 2], "node_type": ["customer"] * 3 + ["product"] * 2}
    )
    for graph in (
        load_graph(ORDERS, options=BY_RELATION),
        load_graph({"customer_product": plain}, {"customer": pd.DataFrame({"id": [1, 2, 3]})}),
        load_graph(ORDERS, everyone, options=BY_RELATION),
    ):
        assert links_of(graph) == BOUGHT
    apart = load_graph(plain, options=ReadOptions(relation_column="kind", bipartite=True))
    assert apart.n_nodes == 5


@pytest.mark.parametrize(
    ("one", "many"),
    [("movie", "movies"), ("class", "classes"), ("city", "cities"), ("person", "people")],
)
def test_a_database_export_is_read_by_its_foreign_keys(tmp_path, one, many):
    tables = {
        "users": {"user_id": [1, 2, 3], "age": [30, 40, 50]},
        many: {"id": [1, 2]},
        "orders": {"order_id": [7, 8], "user_id": [1, 3], f"{one}_id": [2, 2]},
        "follows": {"user_id": [1], "friend_id": [3]},
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=name == "orders")
    pairs = [("1", many, "2"), ("3", many, "2"), ("1", "users", "3")]
    assert links_of(load_graph(tmp_path)) == {
        frozenset([("users", a), (t, b)]) for a, t, b in pairs
    }


def test_a_misspelt_only_relation_is_named(tmp_path):
    for name, text in (
        ("user", "id\nu\n"),
        ("film", "id\nf\n"),
        ("user_flim", "source,target\nu,f\n"),
    ):
        (tmp_path / f"{name}.csv").write_text(text)
    with pytest.raises(InputError, match=r"user_flim\.csv.*names no table"):
        load_graph(tmp_path)


def test_relations_that_differ_only_in_spelling_are_one_or_warned_of():
    kinds = ["café", "cafe\u0301", "Café"]
    edges = pd.DataFrame({"source": [*"abc"], "target": [*"bca"], "kind": kinds})
    with pytest.warns(PyagcWarning, match="'café' and 'Café'.*two relations"):
        assert [r.links.nnz for r in load_graph(edges, options=BY_RELATION).relations] == [2, 1]
