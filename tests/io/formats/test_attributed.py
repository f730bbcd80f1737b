"""GraphML, GEXF and GML as various programs write them."""

import gzip

import igraph
import networkx as nx
import pandas as pd
import pytest

from pyagc.utils.errors import InputError, PyagcWarning
from tests.io.formats.helpers import edges_of, ids_of, read, write


def graphml(body, keys=""):
    return f'<?xml version="1.0"?>\n<graphml>{keys}\n<graph>\n{body}</graph></graphml>'


def key(name, domain="node", kind="string", default=""):
    return f'<key id="{name}" for="{domain}" attr.name="{name}" attr.type="{kind}">{default}</key>'


def data(**values):
    return "".join(f'<data key="{name}">{value}</data>' for name, value in values.items())


def edge(source, target, **values):
    return f'<edge source="{source}" target="{target}">{data(**values)}</edge>\n'


NODES = '<node id="007"/><node id="7"/><node id="NA"/>\n'


def test_graphml_defaults_types_and_gaps(tmp_path):
    keys = key("team", default="<default>red</default>") + key("age", kind="int")
    keys += key("Weight", "edge", "double", "<default>2.5</default>")
    body = f'<node id="a">{data(team="blue", age=3)}</node><node id="b"/><node id="c"/>'
    body = edge("a", "b") + edge("b", "c", Weight=4) + edge("b", "c", Weight=1) + body
    parsed = read(write(tmp_path, "g.graphml", graphml(body, keys)))
    assert edges_of(parsed) == {"a-b": 2.5, "b-c": 5}
    assert parsed.table["team"].tolist() == ["blue", "red", "red"]
    assert parsed.table["age"].tolist() == [3, pd.NA, pd.NA]


def test_gephi_layout_is_no_feature_but_a_size_alone_is(tmp_path):
    def columns(options=None, **values):
        body = f'<node id="a">{data(**values)}</node>'
        return list(read(write(tmp_path, "g.graphml", graphml(body)), **options or {}).table)

    assert columns(x=1, y=2, size=3, r=0, g=0, b=0, tint="#ff0000", age=3) == ["age"]
    assert columns({"columns": ["x"]}, x=1, y=2, age=3) == ["x", "age"]
    assert columns(size=3, color="red", pos="noun") == ["size", "color", "pos"]


def test_yed_labels_and_groups(tmp_path):
    def node(number, label, inner=""):
        shape = f'<y:ShapeNode><y:Geometry x="1"/><y:NodeLabel>{label}<y:LabelModel/>\n'
        shape += "</y:NodeLabel></y:ShapeNode>"
        return f'<node id="n{number}">{data(d6=shape)}{inner}</node>'

    keys = '<key for="node" id="d6" yfiles.type="nodegraphics"/>'
    body = node(0, "Ann") + node(1, "Team", f"<graph>{node(2, 'Bo')}</graph>") + edge("n0", "n2")
    parsed = read(write(tmp_path, "g.graphml", graphml(body, keys)))
    assert (ids_of(parsed), edges_of(parsed)) == (["Ann", "Team", "Bo"], {"Ann-Bo": 1})
    assert parsed.table is None


@pytest.mark.parametrize("name", ["g.graphml", "g.graphmlz", "g.gml", "g.net"])
def test_igraph_files_keep_the_names(name, tmp_path):
    graph = igraph.Graph([(0, 1), (1, 2)], n=4, edge_attrs={"weight": [2, 0.5]})
    graph.vs["name"] = ["ann", "bo b", "007", "lone"]
    graph.write(str(tmp_path / name))
    parsed = read(tmp_path / name)
    assert ids_of(parsed) == graph.vs["name"]
    assert edges_of(parsed) == {"ann-bo b": 2, "007-bo b": 0.5}


def test_choice_of_weight(tmp_path):
    body = NODES + edge(7, "007", year=1999, kind="x", calls=3, minutes=40)
    path = write(tmp_path, "g.graphml", graphml(body))
    assert edges_of(parsed := read(path)) == {"007-7": 3}
    assert "'calls' is the weight" in parsed.info.notes[0]
    assert edges_of(read(path, weight_column="Minutes")) == {"007-7": 40}
    assert read(path, weight_column="none").weights is None
    with pytest.raises(InputError, match="Did you mean 'minutes'"):
        read(path, weight_column="minuts")


def test_a_node_only_in_edges_is_kept(tmp_path):
    path = write(tmp_path, "g.graphml", graphml(NODES + edge(7, "new")))
    with pytest.warns(PyagcWarning, match="1 of the nodes.*'new'"):
        assert ids_of(read(path)) == ["007", "7", "NA", "new"]


def test_several_graphs_need_a_choice(tmp_path):
    xml = '<graphml><graph id="May"><node id="a"/></graph><graph id="June"><node id="b"/></graph>'
    gml = 'graph [ label "May" node [ id a ] ] graph [ label "June" node [ id b ] ]'
    for path in write(tmp_path, "g.graphml", xml + "</graphml>"), write(tmp_path, "g.gml", gml):
        with pytest.raises(InputError, match=r"2 graphs \('May', 'June'\).*sheet="):
            read(path)
        assert ids_of(read(path, sheet="June")) == ids_of(read(path, sheet="2")) == ["b"]


@pytest.mark.parametrize(
    ("declared", "actual"), [("utf-8", "cp1252"), ("iso-8859-2", "iso-8859-2"), ("utf-16", "utf-8")]
)
def test_xml_encodings(declared, actual, tmp_path):
    text = graphml('<node id="Šárka"/>').replace('"1.0"', f'"1.0" encoding="{declared}"')
    assert ids_of(read(write(tmp_path, "g.xml", text.encode(actual)))) == ["Šárka"]


def test_old_gexf(tmp_path):
    text = """<gexf xmlns="http://www.gephi.org/gexf"><graph type="static">
      <attributes class="node"><attribute id="0" title="tags" type="liststring"/>
        <attribute id="1" title="frog" type="boolean"><default>true</default></attribute>
      </attributes><attributes class="edge"><attribute id="0" title="kind"/></attributes>
      <nodes><node id="0" label="Top"><viz:size value="9"/>
          <nodes><node id="1" label="In"><attvalues><attvalue id="1" value="false"/></attvalues>
          </node></nodes><attvalues><attvalue id="0" value="a|b"/></attvalues></node></nodes>
      <edges><edge source="0" target="1" weight="2"/><edge source="0" target="1">
        <attvalues><attvalue for="0" value="x"/></attvalues></edge></edges></graph></gexf>"""
    parsed = read(write(tmp_path, "g.gexf", text))
    assert edges_of(parsed) == {"0-1": 3}
    expected = {"label": ["Top", "In"], "frog": [True, False], "tags": [["a", "b"], None]}
    assert parsed.table.to_dict("list") == expected


def test_gml_with_repeats_graphics_and_shared_labels(tmp_path):
    text = """# made up
    Creator "x" graph [ directed 1
      node [ id 9007199254740993 label "AT&T &amp; &#233;" graphics [ x 1 y 2 ] tag "a" tag "b" ]
      node [ id 5 label "AT&T &amp; &#233;" info [ age 4 ] ]
      edge [ source 5 target 9007199254740993 value 2 ]
      edge [ source 5 target 9007199254740993 value 1.5 graphics [ width 9 ] ] ]"""
    parsed = read(write(tmp_path, "g.gml", text))
    assert edges_of(parsed) == {"5-9007199254740993": 3.5}
    assert list(parsed.table) == ["label", "tag", "info.age"]
    assert parsed.table["label"][0] == "AT&T & é"


def test_id_column(tmp_path):
    graph = nx.Graph([("a", "b")])
    nx.set_node_attributes(graph, {"a": "x1", "b": "x2"}, "code")
    nx.write_gml(graph, path := tmp_path / "g.gml")
    assert ids_of(read(path)) == ["a", "b"]
    assert ids_of(read(path, id_column="id")) == ["0", "1"]
    assert ids_of(read(path, id_column="code")) == ["x1", "x2"]


BAD = {
    "entity": ("g.graphml", '<!DOCTYPE g [<!ENTITY a "b">]><graphml>&a;</graphml>', "not expanded"),
    "external": ("g.gexf", '<!DOCTYPE g SYSTEM "g.dtd"><gexf>&a;</gexf>', "not expanded"),
    "deep": ("g.gexf", "<gexf>" + "<a>" * 10**5, "nested deeper"),
    "deep gml": ("g.gml", "graph [ " + "a [ " * 10**5, "nested deeper"),
    "long tag": ("g.gexf", '<gexf a="' + "x" * 2**25, "longer than the limit"),
    "cut": ("g.graphml", graphml(NODES)[:-12], "line 5: .*cut short"),
    "cut gml": ("g.gml", "graph [\nnode [ id 1 ]\nnode [ id 2", "line 3: .*cut short"),
    "other xml": ("g.xml", '<?xml version="1.0"?><svg/>', "'svg'"),
    "duplicate": ("g.graphml", graphml(NODES + '<node id="7"/>'), "line 5: .*'7' is a duplicate"),
    "no target": ("g.graphml", graphml('<edge source="a"/>'), "line 4: <edge> has no target"),
    "dangling": ("g.gml", "graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 2: .*'2'"),
    "other ids": ("g.graphml", graphml(NODES + edge("x", "y")), "'007'.*'x'.*hardly any"),
    "hyperedge": ("g.graphml", graphml("<hyperedge/>"), "hyperedges"),
    "weights": (
        "g.graphml",
        graphml(NODES + "".join(edge(7, "NA", weight=w) for w in (1, "", -2))),
        "line 6: 2 of the 3 weights in 'weight'.*weight_column='none'",
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input(case, tmp_path):
    name, content, message = BAD[case]
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, name, content))


def test_compression_bomb(tmp_path):
    content = gzip.compress(b"<graphml>") + gzip.compress(b"</" * 2**23) * 200
    with pytest.raises(InputError, match="expands past the limit"):
        read(write(tmp_path, "g.graphml.gz", content))
