"""What is no plain table is refused by its name, and is never read as edges."""

import io
import pickle
import zipfile

import networkx as nx
import pytest

from pyagc.io import ReadOptions, load_graph
from pyagc.io.tables import read_frame
from pyagc.utils import InputError
from tests.io.tables.reading import edges_of, load, write

FOREIGN = [
    ("DOT", "// friends\ndigraph G\n{\n a -> b;\n b -> c;\n}\n"),
    ("DOT", "/* two\nlines */\nstrict graph {\na -- b\n}\n"),
    ("Mermaid", "graph TD\nA --> B\nB --> C\n"),
    ("PlantUML", "@startuml\nA -> B\nB -> C\n@enduml\n"),
    ("UCINET DL", "DL n=3\nformat=edgelist1\ndata:\n1 2\n2 3\n"),
    ("UCINET DL", "dl\nN = 3\ndata:\n0 1 0\n1 0 1\n0 1 0\n"),
    ("VNA", "*Node data\nID age\na 3\n*Tie data\nfrom to\na b\n"),
    ("NWB", "*Nodes 2\nid*int label*string\n1 a\n2 b\n*UndirectedEdges\n1 2\n"),
    ("Pajek", "*Edges\n1 2\n2 3\n"),
    ("LEDA", "#header\nLEDA.GRAPH\nstring\nint\n-1\n2\n|{a}|\n|{b}|\n1\n1 2 0 |{1}|\n"),
    ("DIMACS", "c A triangle, coloured\nc\np edge 3 3\ne 1 2\ne 2 3\ne 1 3\n"),
    ("DIMACS", "p sp 3 2\na 1 2 5\na 2 3 7\n"),
    ("TGF", "1 Ann\n2 Bo\n3 Cy\n#\n1 2\n2 3\n"),
    ("TGF", "1\n2\n3\n#\n1 2 knows\n2 3 likes\n"),
    ("METIS", "% a ring\n4 4\n2 4\n1 3\n2 4\n1 3\n"),
    ("METIS", "4 2 1\n2 9\n1 9 3 5\n2 5\n\n"),
    ("METIS", "3 2 011\n7 2 9\n8 1 9 3 5\n9 2 5\n"),
    ("graph6", nx.to_graph6_bytes(nx.petersen_graph()).decode()),
    ("graph6", nx.to_graph6_bytes(nx.karate_club_graph(), header=False).decode()),
    ("graph6", nx.to_sparse6_bytes(nx.petersen_graph(), header=False).decode()),
    ("LGL", "# a\nb 1\nc 2\n# b\nc 3\n"),
    ("a multiline adjacency list", "a 2\nb {}\nc {}\nb 0\nc 0\n"),
    ("Tulip", '(tlp "2.3"\n(nodes 0 1)\n(edge 0 0 1)\n)\n'),
    ("ARFF", "% iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1,2\n3,4\n"),
    ("LIBSVM", "1 1:0.5 4:1\n-1 2:0.25 4:1\n"),
    ("Turtle", "@prefix ex: <http://example.org/> .\nex:a ex:knows ex:b .\n"),
    ("N-Triples", "<urn:a> <urn:knows> <urn:b> .\n<urn:b> <urn:knows> <urn:c> .\n"),
    ("HTML", "<table>\n<tr><td>a b</td><td>c d</td></tr>\n</table>\n"),
    ("XGMML", '<graph label="g">\n<node id="1"/>\n<node id="2"/>\n</graph>\n'),
    ("XML", '<rows>\n<row from="a" to="b"/>\n</rows>\n'),
    ("JSON", '{"from": "a", "to": "b"}\n{"from": "b", "to": "c"}\n'),
    ("JSON", "[\n[1, 2],\n[2, 3]\n]\n"),
    ("bracketed pairs", "(1, 2)\n(2, 3)\n"),
    ("bracketed pairs", "{0: [1, 2],\n1: [0, 2]}\n"),
    ("YAML", "directed: false\nedges:\n- [a, b]\n- [b, c]\n"),
    ("YAML", "- source: a\n  target: b\n- source: b\n  target: c\n"),
    ("YAML", "---\na: [b, c]\nb: [c, d]\n"),
    ("TOML or INI", '[[edge]]\nsource = "a"\ntarget = "b"\n'),
    ("SQL", "-- dump\nCREATE TABLE e (a int, b int);\nINSERT INTO e VALUES (1, 2);\n"),
    ("SQL", "INSERT INTO e VALUES (1, 2);\nINSERT INTO e VALUES (2, 3);\n"),
    ("Cypher", "CREATE (a:Person {name: 'Ann'})\nCREATE (b:Person {name: 'Bo'})\n"),
    ("Newick", "((a,b),(c,d));\n"),
    ("GDF", "nodedef>name VARCHAR,label VARCHAR\na,Ann\nedgedef>node1,node2\na,a\n"),
]


@pytest.mark.parametrize(("name", "content"), FOREIGN, ids=[name for name, _ in FOREIGN])
def test_a_foreign_format_is_named_whatever_the_file_is_called(tmp_path, name, content):
    for text in (content, content.replace("\n", "\r\n").removesuffix("\r\n")):
        with pytest.raises(InputError, match=f"no table, but (seems to be )?{name},"):
            read_frame(write(tmp_path, "graph.txt", text), ReadOptions())


def test_xml_that_is_no_graphml_is_named(tmp_path):
    with pytest.raises(InputError, match="but XGMML"):
        load(tmp_path, '<?xml version="1.0"?>\n<graph xmlns="http://www.cs.rpi.edu/XGMML"/>\n')
    with pytest.raises(InputError, match="but HTML"):
        load(tmp_path, "<!DOCTYPE html>\n<html><body>Not found</body></html>\n")


def test_a_suffix_names_a_format_unless_the_header_or_the_user_says_otherwise(tmp_path):
    path = write(tmp_path, "graph.sif", "a pp b\nb pp c\n")
    with pytest.raises(InputError, match=r"SIF.*format='table'"):
        load_graph(path)
    options = ReadOptions(format="table", source_column="1", target_column="3")
    assert set(edges_of(load_graph(path, options=options))) == {("a", "b"), ("b", "c")}
    assert load_graph(write(tmp_path, "export.sql", "source,target\na,b\n")).n_edges == 1


@pytest.mark.parametrize(
    "content",
    [
        "graph,tree\ntree,leaf\n", "c d\np q\nq c\n", "dl,ul\nul,li\n", "<a>,<b>\n<b>,<c>\n",
        "create,insert\ninsert,drop\n", "1 2\n2 3\n#\n3 4\n", "3 2\n2 1\n1 3\n",
        "# Nodes\n# Edges\n1 2\n2 3\n", "Source: a survey\n\nfrom,to\na,b\nb,c\n",
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore::pyagc.utils.PyagcWarning")
def test_tables_that_resemble_a_format_are_read(tmp_path, content):
    assert load(tmp_path, content).n_edges >= 2


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pickle", pickle.dumps([1, 2])),
        ("SQLite", b"SQLite format 3\0\x10"),
        ("OpenDocument", zipped({"content.xml": ""})),
    ],
)
def test_a_binary_file_is_named_as_a_node_table_too(tmp_path, name, content):
    with pytest.raises(InputError, match=name):
        load(tmp_path, "from,to\na,b\n", content)


def test_a_zip_is_read_as_a_folder(tmp_path):
    members = {
        "g/edges.csv": "from,to\na,b\n",
        "g/nodes.csv": "id,age\na,1\nb,2\nc,4\n",
        "__MACOSX/g/._edges.csv": "\0",
    }
    path = write(tmp_path, "g.zip", zipped(members))
    graph = load_graph(path)
    assert (graph.n_nodes, graph.n_edges, graph.info.files) == (3, 1, [path])
    with pytest.raises(InputError, match="two files of one name"):
        load_graph(write(tmp_path, "g.zip", zipped(members | {"../edges.csv": ""})))
    with pytest.raises(InputError, match="expands past"):
        load_graph(write(tmp_path, "g.zip", zipped(members | {"big.csv": "0" * (2**26 + 1)})))
    with pytest.raises(InputError, match="cut short"):
        load_graph(write(tmp_path, "g.zip", zipped(members)[:-30]))
