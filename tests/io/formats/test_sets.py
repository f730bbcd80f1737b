"""Graphs stored in several files, folders, and the real samples."""

import json

import numpy as np
import pytest

from pyagc.io import formats
from pyagc.utils.errors import InputError, PyagcWarning
from tests.io.formats.helpers import WRITERS, edges_of, ids_of, random_graph, read, write

WILD = [
    "konect_celegans",
    "konect_hamsters",
    "graphml_thrones",
    "gml_football",
    "gexf_school",
    "pajek_erdos",
    "pajek_polbooks",
    "mtx_netscience",
    "mat_cora",
    "linqs_washington",
    "musae_twitch_ptbr",
]


@pytest.mark.filterwarnings("ignore::pyagc.utils.errors.PyagcWarning")
@pytest.mark.parametrize("case", WILD)
def test_real_files(case, data_dir):
    expected = json.loads((data_dir / "wild" / "expected.json").read_text())[case]
    folder = data_dir / "wild" / case
    parsed = read(formats.pair_folder(folder))
    assert parsed.n_nodes == expected["nodes"]
    assert len(edges_of(parsed)) == expected["edges"]
    assert (parsed.weights is not None) == expected["weighted"]
    assert {file.name for file in parsed.info.files} == set(expected["files"])


@pytest.mark.parametrize("name", ["konect", "linqs", "musae"])
def test_any_file_finds_the_others(name, tmp_path):
    main = WRITERS[name][0](random_graph(0, [1, 2, 3, 4], False), tmp_path)
    files = set(tmp_path.iterdir())
    write(tmp_path, "README.md", "About.")
    assert formats.pair_folder(tmp_path) == main
    for file in files:
        assert set(read(file).info.files) == set(read(main, file).info.files) == files


def test_folder_of_two_graphs_or_none(tmp_path):
    write(tmp_path, "meta.xml", '<?xml version="1.0"?><meta/>')
    assert formats.pair_folder(tmp_path) is None
    for name in "gml", "gexf":
        WRITERS[name][0](random_graph(0, [1, 2, 3], False), tmp_path)
    with pytest.raises(InputError, match=r"2 graphs \(g.gexf, g.gml\)"):
        formats.pair_folder(tmp_path)
    (tmp_path / "g.gml").unlink()
    write(tmp_path, "edges.csv", "source,target\na,b\n")
    with pytest.raises(InputError, match=r"2 graphs \(g.gexf, edges.csv\)"):
        formats.pair_folder(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.csv", "1 2\n"),
        ("my_edges.csv", "from,to\n1,2\n"),
        ("links.cites", "1 2\n"),
        ("g.txt", "% symbols\n1 2\n"),
        ("g.txt", "graph node\n*star graphml\n"),
        ("g.txt", "<a> <b>\n"),
    ],
)
def test_plain_tables_are_not_claimed(name, content, tmp_path):
    assert formats.detect(write(tmp_path, name, content)) is None


def test_linqs_link_to_a_paper_without_a_row(tmp_path):
    content = write(tmp_path, "far/g.content", "007\t0\t1\tCase Based\nNA\t0.5\t0\tTheory\n")
    with pytest.warns(PyagcWarning, match="'7'"):
        parsed = read(write(tmp_path, "g.cites", "007 NA\n7 NA\n"), content)
    assert ids_of(parsed) == ["007", "NA", "7"]
    assert parsed.matrix.toarray().tolist() == [[0, 1], [0.5, 0], [0, 0]]
    assert parsed.labels.tolist() == ["Case Based", "Theory", None]


def test_linqs_tab_files(tmp_path):
    papers = "NODE\tpaper\ncat=1,2:label\tnumeric:w-rat:0.0\tnumeric:w-use:0.0\tstring:summary\n"
    papers += "12\tlabel=2\tw-use=0.5\tsummary=w-use\n13\tlabel=1\tw-rat=2\tsummary=w-rat\n"
    write(tmp_path, "P.NODE.paper.tab", papers)
    write(
        tmp_path, "P.DIRECTED.cites.tab", "DIRECTED\tcites\nNO_FEATURES\n1\tpaper:12\t|\tpaper:13"
    )
    parsed = read(formats.pair_folder(tmp_path))
    assert (edges_of(parsed), parsed.labels.tolist()) == ({"12-13": 1}, ["2", "1"])
    assert parsed.matrix.toarray().tolist() == [[0, 0.5], [2, 0]]
    assert parsed.matrix_names == ["rat", "use"]


def test_musae_in_three_folders_joins_by_new_id(tmp_path):
    write(tmp_path, "edges/DE_edges.csv", "from,to\n0,1\n")
    write(tmp_path, "features/DE.json", '{"1": [2, 2], "0": [0]}')
    write(
        tmp_path,
        "target/DE_target.csv",
        "Exported today\n\nid,days,mature,new_id\n0,7,True,1\n1,9,False,0\n",
    )
    parsed = read(formats.pair_folder(tmp_path))
    assert ids_of(parsed) == ["1", "0"]
    assert np.array_equal(parsed.matrix.toarray(), [[0, 0, 1], [1, 0, 0]])
    assert (parsed.label_name, parsed.labels.tolist()) == ("mature", ["True", "False"])
    assert parsed.table.to_dict("list") == {"days": ["7", "9"]}


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("linqs", "g.content", "1 0 a\n2 0 1 b\n", "g.content, line 2: .*4 values"),
        ("linqs", "g.content", "1 0 a\n1 1 b\n", "g.content, line 2: .*duplicate"),
        ("linqs", "g.content", "x 0 a\ny 1 b\n", "hardly any ids"),
        ("musae", "g.json", '{"1": [1, 2', "g.json, line 1: .*cut short"),
        ("musae", "g.json", '{"1": [99999999999]}', "g.json.*limit"),
        ("musae", "g.json", '{"1": ' + "[" * 9999, "g.json.*nested too deeply"),
        ("musae", "g_target.csv", "id,target\n1,a\n1,b\n", "g_target.csv, line 3: .*duplicate"),
        ("musae", "g_target.csv", "", "g_target.csv.*empty"),
        ("musae", "g_edges.csv", "id1,id2\n", "g_edges.csv"),
        ("musae", "g_edges.csv", "id2,id1,weight\n1,2,-1\n", "line 2: .*weights"),
        ("konect", "ent.g", "", "ent.g.*empty"),
        ("konect", "ent.g", '% ent dat.a dat.b\n"1" "x"\n', "ent.g, line 2: .*2 values"),
    ],
    ids=range(12),
)
def test_bad_companion(name, file, content, message, tmp_path):
    main = WRITERS[name][0](random_graph(0, [1, 2, 3, 4], False), tmp_path)
    write(tmp_path, file, content)
    with pytest.raises(InputError, match=message):
        read(main)
