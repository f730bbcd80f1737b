import pytest

from pyagc.io import load_graph
from pyagc.utils.errors import InputError
from tests.io.formats.helpers import edges_of, ids_of, read, write

NODES = "nodedef>name VARCHAR,city VARCHAR\na,Rome\nb,Oslo\n"


@pytest.mark.filterwarnings("error")
def test_types_defaults_and_both_kinds_of_quote(tmp_path):
    text = """NodeDef> name, home town VARCHAR(32), age INT DEFAULT 30, paid BOOLEAN, color VARCHAR
        a, 'Rome, Italy', 41, true, '114,116,177'
        "b c", "St. John's ""East"" end", , false, '1,2,3'
        O'Neil,'L'Aquila',7,,'1,2,3',
        edgedef>node1 VARCHAR,node2 VARCHAR,directed BOOLEAN,weight DOUBLE default 1.5
        a,'b c',true,2
        O'Neil , a,true,
    """
    parsed = read(write(tmp_path, "download.txt", text))
    assert (ids_of(parsed), edges_of(parsed)) == (
        ["a", "b c", "O'Neil"],
        {"a-b c": 2, "O'Neil-a": 1.5},
    )
    assert parsed.table.to_dict("list") == {
        "home town": ["Rome, Italy", 'St. John\'s "East" end', "L'Aquila"],
        "age": [41, 30, 7],
        "paid": [True, False, None],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NODES, "no edgedef>"),
        (NODES + "c,Rome,Italy\nedgedef>node1,node2\n", "line 4: the row has 3 values"),
        (NODES + "edgedef>node1,node2,weight\na,b\n", "line 5: the row has 2 values"),
        (NODES + "edgedef>node1,node2\na,'b\n", "quote is not closed"),
        (NODES + "edgedef>node1,node2\na,\n", "is empty"),
        (NODES + "edgedef>node1\na\n", "lacks a column"),
        (NODES + "a,Bern\nedgedef>node1,node2\n", "'a' is a duplicate"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_graph(write(tmp_path, "g.gdf", text))
