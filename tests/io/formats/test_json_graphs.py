import json

import networkx as nx
import pytest

from pyagc.io import load_graph
from pyagc.utils.errors import InputError, PyagcWarning
from tests.io.formats.helpers import edges_of, ids_of, read, write

pytestmark = pytest.mark.filterwarnings("error")

PEOPLE = [{"id": "a", "age": 3}, {"id": "b", "age": 4}]
LINK = {"source": "a", "target": "b", "weight": 2}
ELEMENTS = [{"data": item, "position": {"x": 1, "y": 2}} for item in (*PEOPLE, LINK | {"id": "e"})]
FORMS = {
    "D3": {"nodes": PEOPLE, "links": [{"source": "a", "target": "b", "value": 2}]},
    "D3 by position": {
        "nodes": [{"name": "a", "age": 3}, {"name": "b", "age": 4}],
        "links": [{"source": 0, "target": 1, "value": 2}],
    },
    "vis.js": {"nodes": PEOPLE, "edges": [{"from": "a", "to": "b", "value": 2}]},
    "graphology": {
        "nodes": [{"key": n["id"], "attributes": {"age": n["age"]}} for n in PEOPLE],
        "edges": [{"key": "7", "source": "a", "target": "b", "attributes": {"weight": 2}}],
    },
    "wrapped": {"graph": {"nodes": PEOPLE, "edges": [LINK]}},
    "Cytoscape.js": {"elements": ELEMENTS},
    "Cytoscape.js elements": ELEMENTS,
    "Cytoscape": {
        "elements": {
            "nodes": [
                {"data": {"id": str(suid), "SUID": suid, "name": n["id"], "age": n["age"]}}
                for suid, n in enumerate(PEOPLE, 70)
            ],
            "edges": [{"data": {"source": "70", "target": "71", "SUID": 72, "weight": 2}}],
        }
    },
}


def saved(folder, content, name="g.json"):
    return write(folder, name, json.dumps(content))


@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form):
    parsed = read(saved(tmp_path, FORMS[form]))
    assert (ids_of(parsed), edges_of(parsed)) == (["a", "b"], {"a-b": 2})
    assert parsed.table.to_dict("list") == {"age": [3, 4]}


@pytest.mark.parametrize("convert", [nx.node_link_data, nx.cytoscape_data, nx.adjacency_data])
def test_repeated_edges_between_tuples(tmp_path, convert):
    graph = nx.MultiGraph([((0, 1), 5, {"weight": 2}), ((0, 1), 5, {"weight": 3})])
    parsed = read(saved(tmp_path, convert(graph)))
    assert (edges_of(parsed), parsed.table) == ({"(0, 1)-5": 5}, None)


def test_numbers_are_ids_before_they_are_positions(tmp_path):
    nodes = [{"id": 3}, {"id": 2}, {"id": 1}]
    path = saved(tmp_path, {"nodes": nodes, "links": [{"source": 1, "target": 2}]})
    assert edges_of(read(path)) == {"1-2": 1}
    path = saved(tmp_path, {"nodes": nodes, "links": [{"source": 0, "target": 1}]})
    with pytest.warns(PyagcWarning, match="by their position"):
        assert edges_of(read(path)) == {"2-3": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"nodes": [{"id": 1}]}', "links or edges"),
        ('{"nodes": [{"id": 1}, {}], "links": []}', "has no id"),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1}]}', "source or target"),
        ('{"nodes": [{"id": 1}], "links": [[1, 1]]}', "list of objects"),
        ('{"nodes": [{"id": 1}], "links": [', "cut short"),
        ('{"nodes": [{"id": "\\ud800"}], "links": []}', "not text"),
        ('{"nodes": [{"id": ' + "[" * 10**5, "nested too deeply"),
    ],
    ids=lambda text: text[:60],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_graph(write(tmp_path, "g.json", text))


def test_in_a_folder_it_yields_to_tables(tmp_path):
    saved(tmp_path, FORMS["D3"])
    assert load_graph(tmp_path).info.format == "json"
    write(tmp_path, "edges.csv", "source,target\na,b\nb,c\n")
    assert load_graph(tmp_path).n_nodes == 3


@pytest.mark.parametrize("other", [1, 10**400], ids=["small", "huge"])
def test_a_number_past_floats_is_text(tmp_path, other):
    nodes = [{"id": "a", "code": 10**400}, {"id": "b", "code": other}]
    parsed = read(saved(tmp_path, {"nodes": nodes, "links": []}))
    assert parsed.table["code"].tolist() == [str(10**400), str(other)]
