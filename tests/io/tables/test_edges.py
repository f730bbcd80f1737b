import gzip

import numpy as np
import pandas as pd
import pytest

from pyagc.io import ReadOptions, load_graph
from pyagc.io.tables import delimited, open_tables, pair
from pyagc.utils import InputError, PyagcWarning
from tests.io.tables.reading import edges_of, load, write

PLAIN = "source,target,weight\nann,bo,1.5\nbo,Zoë,2\nZoë,ann,3\n"
BODY = PLAIN.partition("\n")[2]
EDGES = {("ann", "bo"): 1.5, ("Zoë", "bo"): 2, ("Zoë", "ann"): 3}
VARIATIONS = {
    "plain": PLAIN,
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": PLAIN.replace("1.5", '"1,5"'),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "aligned": PLAIN.replace(",", " \t  ").replace("\n", " \n "),
    "spaces": PLAIN.replace(",", " , "),
    "quoted": '"' + PLAIN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "no header": BODY,
    "header case": " SOURCE , Target,Weight \n" + BODY,
    "unknown header": "hero,villain,fights\n" + BODY,
    "title": "Friends\n" + PLAIN,
    "padded title": "Friends in 2024,,\n,,\n" + PLAIN,
    "title as wide as the table": "Friends, by Ann, 2024\n\n" + PLAIN,
    "title above an unknown header": "All our friends\n\nhero,villain,fights\n" + BODY,
    "comments": "# it's \"odd\n% more\n" + PLAIN.replace("bo,Z", "# a, b, c\nbo,Z") + "# end",
    "header in a comment": "# Graph\n# weight,from,to\n1.5,ann,bo\n2,bo,Zoë\n3,Zoë,ann\n",
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n,,\n \n"),
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators below": "source,target,weight\n" + BODY.replace("\n", ",\n"),
    "trailing separator above": "source,target,weight,\n" + BODY,
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "files joined": PLAIN.replace("bo,Z", "source,target,weight\nbo,Z"),
    "pandas index": ",x,y,calls\n0,ann,bo,1.5\n1,bo,Zoë,2\n2,Zoë,ann,3\n",
    "R": '"from" "to" "w"\n"1" "ann" "bo" 1.5\n"2" "bo" "Zoë" 2\n"3" "Zoë" "ann" 3\n',
    "Gephi": "Id,Source,Target,Type,Weight\n0,ann,bo,Directed,1.5\n1,bo,Zoë,,2\n2,Zoë,ann,,3\n",
    "Neo4j": ":TYPE,:END_ID,w:float,:START_ID\nK,bo,1.5,ann\nK,Zoë,2,bo\nK,ann,3,Zoë\n",
    "networkx": "ann bo {'weight': 1.5}\nbo Zoë {'k': 'a b', 'weight': 2}\nZoë ann {'weight': 3}\n",
    "matrix": ";ann;bo;Zoë\nann;0;1,5;3\nbo;1,5;;2\nZoë;0;0;0\n",
    "line break in a value": 'from,to,note,n\nann,bo,"a\n# b",1.5\nbo,Zoë,"""",2\nZoë,ann,5",3\n',
    "UTF-16 without a mark": PLAIN.encode("utf-16-le"),
    "Windows": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode()),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", VARIATIONS)
def test_variations_give_the_same_graph(tmp_path, name):
    graph = load(tmp_path, VARIATIONS[name])
    assert (graph.n_nodes, edges_of(graph)) == (3, EDGES)


@pytest.mark.parametrize("name", VARIATIONS)
def test_the_fast_parser_agrees_with_the_slow_one_in_any_blocks(tmp_path, monkeypatch, name):
    blocks = delimited.TextTable._blocks
    monkeypatch.setattr(delimited.TextTable, "_blocks", lambda self, size=8: blocks(self, size))
    monkeypatch.setattr(pair, "_BATCH_ROWS", 1)
    fast = load(tmp_path, VARIATIONS[name], format="matrix" if name == "matrix" else "edges")
    monkeypatch.setattr(delimited, "_read_regular", lambda *arguments: None)
    slow = load(tmp_path, VARIATIONS[name], format="matrix" if name == "matrix" else "edges")
    assert edges_of(fast) == edges_of(slow) == EDGES
    assert fast.ids.tolist() == slow.ids.tolist()


def test_ids_are_exact_and_in_the_order_of_the_input(tmp_path):
    ids = ["5", "40000000", "9007199254740993", "007", "7", "NA", "1.0", "1e3", "a b"]
    graph = load(
        tmp_path, "".join(f"{a},{b}\n" for a, b in zip(ids, ids[1:] + ids[:1], strict=True))
    )
    assert (graph.ids.tolist(), graph.n_edges, graph.weighted) == (ids, 9, False)


def test_repeats_add_up_directions_give_their_maximum_and_loops_go(tmp_path):
    graph = load(tmp_path, "from,to,weight\na,b,1\na,b,2\nb,a,2.5\nc,c,9\nb,d,4\nd,b,4\n")
    assert edges_of(graph) == {("a", "b"): 3, ("b", "d"): 4}
    assert (graph.n_nodes, graph.info.counts["self_loops"]) == (4, 1)


@pytest.mark.parametrize(
    ("header", "options", "weight"),
    [
        ("calls,minutes", {}, 2), ("year,minutes", {}, 3), ("calls,Weight", {}, 3),
        ("year,edge_id", {}, 1), ("calls,minutes", {"weight_column": "Minutes"}, 3),
        ("calls,minutes", {"weight_column": "4"}, 3), ("weight,n", {"weight_column": "none"}, 1),
    ],
)  # fmt: skip
def test_the_choice_of_weight(tmp_path, header, options, weight):
    graph = load(tmp_path, f"src,dst,{header}\na,b,2,3\n", **options)
    assert (edges_of(graph), graph.weighted) == ({("a", "b"): weight}, weight != 1)


def test_several_possible_weights_are_reported_and_timestamps_are_none(tmp_path):
    assert "took 'calls'" in load(tmp_path, "src,dst,calls,minutes\na,b,2,3\n").info.notes[0]
    assert not load(tmp_path, "1 2 1082040961\n2 3 1082155839\n").weighted


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1 2 0,5\n2 3 1,5\n", {("1", "2"): 0.5, ("2", "3"): 1.5}),
        ("1\t2\n2\t3\n3\t4\n3 1\n", dict.fromkeys(map(tuple, ["12", "23", "34", "13"]), 1)),
        ("a,b\nb,c\n", {("a", "b"): 1, ("b", "c"): 1}),
        ("node1,node2\nnode2,node3\n", {("node1", "node2"): 1, ("node2", "node3"): 1}),
        ("node1,node2\nann,bo\n", {("ann", "bo"): 1}),
        ("My graph of friends\n1 2\n1 2\n", {("1", "2"): 1}),
        ("u,v\n1,2\n", {("1", "2"): 1}),
        ("user_a,user_b,start,end\nx,y,3,4\n", {("x", "y"): 1}),
        ("when,to_id,from_id\nmay,1,2\n", {("1", "2"): 1}),
        ("id,manager_id\n1,2\n3,2\n2,4\n", {("1", "2"): 1, ("2", "3"): 1, ("2", "4"): 1}),
        ("Ann Lee,Bo Ek\nBo Ek,Cy Oh\n", {("Ann Lee", "Bo Ek"): 1, ("Bo Ek", "Cy Oh"): 1}),
        ("#ai,#ml\n#ml,#db\n", {("#ai", "#ml"): 1, ("#db", "#ml"): 1}),
        ("0 1 0 0\n1 0 1 0\n0 1 0 0\n0 0 0 0\n", {("0", "1"): 1, ("1", "2"): 1}),
    ],
)
def test_files_that_invite_a_misreading(tmp_path, content, expected):
    assert edges_of(load(tmp_path, content)) == expected


def test_a_row_that_may_be_a_comment_is_kept_and_reported(tmp_path):
    content = "source,target\n#ai,a\na,b\n"
    with pytest.warns(PyagcWarning, match="line 2.*comment='#'"):
        assert load(tmp_path, content).n_edges == 2
    assert load(tmp_path, content, comment="#").n_edges == 1


def test_a_first_row_that_may_be_a_header_is_reported_or_settled(tmp_path):
    content = "hero,villain\nann,bo\nbo,cy\n"
    with pytest.warns(PyagcWarning, match="header=True"):
        assert load(tmp_path, content).n_edges == 3
    assert load(tmp_path, content, header=True).n_edges == 2
    assert load(tmp_path, content, "id,age\nann,3\nbo,4\ncy,9\n").ids.tolist() == [
        "ann",
        "bo",
        "cy",
    ]
    assert load(tmp_path, "from,to\nto,be\n", header=False).n_edges == 2


def test_an_ambiguous_weight_names_the_flag(tmp_path):
    content = "from\tto\tweight\na\tb\t1,234\n"
    with pytest.raises(InputError, match=r"'1,234'.*decimal="):
        load(tmp_path, content)
    assert edges_of(load(tmp_path, content, decimal=".")) == {("a", "b"): 1234}


def test_adjacency_lists(tmp_path):
    graph = load(tmp_path, "a;b\nb;c;d\ne\n", format="adjlist")
    assert (graph.n_nodes, set(edges_of(graph))) == (5, {("a", "b"), ("b", "c"), ("b", "d")})
    rows = "".join(" ".join(map(str, range(i, 10))) + "\n" for i in range(10))
    with pytest.warns(PyagcWarning, match="neighbours"):
        assert load(tmp_path, rows).n_edges == 45


def test_bipartite_keeps_the_columns_apart(tmp_path):
    graph = load(tmp_path, "user,item\n1,1\n2,1\n", bipartite=True)
    assert set(edges_of(graph)) == {("item:1", "user:1"), ("item:1", "user:2")}
    assert load(tmp_path, "user,item\nann,tea\n", bipartite=True).ids.tolist() == ["ann", "tea"]
    with pytest.warns(PyagcWarning, match="only in the edges"):
        graph = load(tmp_path, "user,item\n1,1\n2,2\n", "item,price\n2,5\n1,9\n", bipartite=True)
    assert graph.ids.tolist() == ["item:2", "item:1", "user:1", "user:2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: it is empty"),
        ("# only a comment\n", "it is empty"),
        ("source,target\n", "no edges"),
        ("source\na\nb\n", "only the column 'source'"),
        ("source,when,weight\na,x,1\n", "no target column"),
        ("version https://git-lfs.github.com/spec/v1\nsize 12\n", "it is no table"),
        ("source,weight\na,1\nb,2\n", "no target column"),
        ("source,target\na,b\n\nb,c,d\nc,d\n", "line 4: expected 2 fields but found 3"),
        ("source,target\na,b,1\nb,c,1\n", "line 2: expected 2 fields but found 3"),
        ("source,target,weight\na,b,1\nb,c", "line 3: expected 3 fields but found 2"),
        ("1,2\n3,4,5\n6,7\n", "line 2: expected 2"),
        ("1 2\n3\n4 5\n", "line 2: expected 2"),
        ("source,target\na,b\nb,", "line 3: the id in 'target' is empty"),
        ('source,target\na,b\nb,"c', "line 3: a quote opens"),
        ('source,target\na,"b\nb,"c\nc,d\n', "line 2: a quote opens"),
        (
            "source,target,weight\na,b,1\nb,c,\nc,a,-2\n",
            "line 3: 2 of the weights in column 'weight'",
        ),
        ("source,target,weight\na,b,inf\n", "line 2: 1 of the weights"),
        (b"a,b\n\x00\x01\x02\xff" * 3, "line 2: it holds binary data"),
        ('{"nodes": [1, 2],\n"links": [3, 4]}', "line 1: it is no table"),
        ("a," * 200_000, "past the limit of 100,000"),
        (b"PAR1 cut", "no Parquet file"),
        (b"PK\3\4 cut", "no Excel file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gives_the_file_the_line_and_one_paragraph(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as caught:
        load(tmp_path, content)
    assert "edges.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_misspelt_column_or_file_names_the_nearest(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'target'"):
        load(tmp_path, PLAIN, target_column="targte")
    with pytest.raises(InputError, match=r"did you mean .*edges\.csv"):
        load_graph(tmp_path / "edge.csv")


def test_frames_keep_integer_ids_and_refuse_rounded_ones():
    frame = pd.DataFrame({"u": [5, 2**53 + 1], "v": [2**53 + 1, 7]}, index=[9, 4])
    assert load_graph(frame).ids.tolist() == [5, 2**53 + 1, 7]
    with pytest.raises(InputError, match=r"row 2: .*too large to be exact"):
        load_graph(frame.astype(float))
    assert load_graph(pd.DataFrame([[1, 2.0], ["x", 1]])).ids.tolist() == ["1", "2", "x"]


def test_chunks_number_the_nodes_as_a_whole_read_does(tmp_path, monkeypatch):
    ends = np.random.default_rng(0).integers(40, size=(500, 2))
    path = write(tmp_path, "edges.txt", "".join(f"n{a} n{b}\n" for a, b in ends))
    blocks = delimited.TextTable._blocks
    monkeypatch.setattr(delimited.TextTable, "_blocks", lambda self, size=64: blocks(self, size))
    monkeypatch.setattr(pair, "_BATCH_ROWS", 10)
    monkeypatch.setattr("pyagc.features.ids._FEW_IDS", 0)
    tables = open_tables(path, None, ReadOptions())
    chunks = [np.stack(chunk[:2], axis=1) for chunk in tables.chunks()]
    assert len(chunks) > 2
    np.testing.assert_array_equal(np.concatenate(chunks).ravel(), pd.factorize(ends.ravel())[0])


def test_ids_that_only_look_alike_stay_apart_with_a_warning(tmp_path):
    with pytest.warns(PyagcWarning, match="invisible"):
        assert load(tmp_path, "from,to\nAnn Lee,bo\nbo,Ann\u00a0Lee\n").n_nodes == 3


def test_a_column_of_full_names_is_not_split_into_edges(tmp_path):
    with pytest.raises(InputError, match="only the column 'Target'"):
        load(tmp_path, "Target\nAnn Lee\nBo Ek\nCy Oh\n")
