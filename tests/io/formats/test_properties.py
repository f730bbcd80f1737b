"""Random graphs come back from every format, and damaged files raise only InputError."""

import contextlib
import gzip
import random
import re
from itertools import chain, groupby

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyagc.io import ReadOptions, formats, load_graph
from pyagc.utils.errors import InputError
from tests.io.formats.helpers import (
    WRITERS,
    edges_of,
    edges_of_networkx,
    ids_of,
    random_graph,
    read,
)

pytestmark = pytest.mark.filterwarnings("ignore::pyagc.utils.errors.PyagcWarning")

NAMES = st.lists(
    st.text("aZ07 é中<>&\"'#[]=-.,", min_size=1, max_size=6), min_size=3, max_size=12, unique=True
)
TEXT_FORMATS = [name for name in WRITERS if not name.startswith("mat ")]
PIECES = [b"\0", b"\xff", b'"', b"[", b"]", b"<", b"*", b"-1", b"\n", b" ", b"9" * 25, b"nan", b"%"]


@pytest.mark.parametrize("name", WRITERS)
@given(names=NAMES, seed=st.integers(0, 999), weighted=st.booleans())
def test_round_trip(name, tmp_path_factory, names, seed, weighted):
    writer, any_ids, has_weights = WRITERS[name]
    names = names if any_ids else list(range(1, len(names) + 1))
    graph = random_graph(seed, names, weighted and has_weights)
    parsed = read(writer(graph, tmp_path_factory.mktemp("graph")))
    assert ids_of(parsed) == [str(node) for node in names]
    assert edges_of(parsed) == edges_of_networkx(graph)
    kinds = [kind for _, kind in graph.nodes(data="kind")]
    if any_ids:
        assert parsed.table.to_dict("records") == list(graph.nodes.values())
    elif name in ("linqs", "musae") or name.startswith("mat "):
        assert list(parsed.labels) == kinds
        assert parsed.table is None


# The lines of edges, or of nodes that carry their own id, in the formats that have one a line.
ROWS = {
    "gdf": rb"\d+,\d+(,[\d.]+)?|\d+,'k.*",
    "konect": rb'\d.*|".*',
    "linqs": rb"\d.*",
    "mtx": rb"\d+ \d+ \S+",
    "musae": rb"\d.*",
    "pajek": rb"\d.*",
}


def shuffled(content, pattern, rng):
    """The lines of `content`, with each run of those that match in a random order."""
    lines = content.splitlines()
    is_market = content.startswith(b"%%MatrixMarket")
    header = 1 + next(i for i, line in enumerate(lines) if line[:1] != b"%") if is_market else 0
    runs = groupby(lines[header:], lambda line: bool(pattern and re.fullmatch(pattern, line)))
    runs = ((are_rows, list(run)) for are_rows, run in runs)
    body = (rng.sample(run, len(run)) if are_rows else run for are_rows, run in runs)
    return [*lines[:header], *chain.from_iterable(body)]


@pytest.mark.parametrize("name", TEXT_FORMATS)
@given(
    n_nodes=st.integers(1, 6),
    weights=st.sampled_from([None, [1, 2, 3], [0.25, 1, 1500.5]]),
    line_end=st.sampled_from([b"\n", b"\r\n"]),
    ends_its_last_line=st.booleans(),
    seed=st.integers(0, 999),
)
def test_any_small_graph_comes_back_however_it_is_saved(
    name, tmp_path_factory, n_nodes, weights, line_end, ends_its_last_line, seed
):
    writer, _, has_weights = WRITERS[name]
    rng, graph = random.Random(seed), nx.Graph()
    # A matrix names its nodes by their rows. Elsewhere they may come in any order.
    nodes = range(1, n_nodes + 1)
    for node in nodes if name.startswith("mtx") else rng.sample(nodes, n_nodes):
        graph.add_node(node, kind=f"k{rng.randrange(2)}", age=rng.randrange(9))
    for _ in range(rng.randrange(2 * n_nodes + 1)):
        weight = {"weight": rng.choice(weights)} if weights and has_weights else {}
        graph.add_edge(rng.choice(nodes), rng.choice(nodes), **weight)
    path = writer(graph, tmp_path_factory.mktemp("graph"))
    for file in sorted(path.parent.iterdir()):
        lines = shuffled(file.read_bytes(), ROWS.get(name), rng)
        file.write_bytes(line_end.join(lines) + line_end * ends_its_last_line)
    try:
        found = load_graph(path)
    except InputError:
        assert not graph.edges, "only a graph without edges may be taken for a file cut short"
        return
    ids = [str(node) for node in found.ids]
    entries = found.adjacency.to_scipy().todok().items()
    assert sorted(ids) == [str(node) for node in nodes]
    edges = {"-".join(sorted((ids[u], ids[v]))): weight for (u, v), weight in entries}
    assert edges == edges_of_networkx(graph)
    if found.raw_table is not None:
        ages = found.raw_table.filter(like="age").iloc[:, 0].astype(int)
        assert ages.tolist() == [graph.nodes[int(node)]["age"] for node in ids]
    if found.labels is not None:
        kinds = [found.label_names[code] for code in found.labels]
        assert kinds == [graph.nodes[int(node)]["kind"] for node in ids]


@pytest.mark.parametrize("name", TEXT_FORMATS)
@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b"\n", b" \n\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.decode().encode("utf-16"),
        gzip.compress,
    ],
    ids=["crlf", "cr", "blank", "bom", "utf-16", "gzip"],
)
def test_ordinary_variations(name, change, tmp_path):
    graph = random_graph(0, list(range(1, 9)), WRITERS[name][2])
    path = WRITERS[name][0](graph, tmp_path)
    for file in tmp_path.iterdir():
        file.write_bytes(change(file.read_bytes()))
    assert edges_of(read(path)) == edges_of_networkx(graph)


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("linqs", "musae")])
def test_content_tells_the_format(name, tmp_path):
    graph = random_graph(0, list(range(1, 9)), True)
    path = WRITERS[name][0](graph, tmp_path).rename(tmp_path / "download.txt")
    assert edges_of(read(path)) == edges_of_networkx(graph)


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        match rng.randrange(6):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randint(1, 20)]
            case 2:
                data[at : at + rng.randint(0, 1)] = rng.choice(PIECES)
            case 3:
                data[at:at] = data[other : other + rng.randint(1, 60)]
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


@pytest.mark.parametrize("name", WRITERS)
def test_damaged_files_read_or_raise_our_error(name, tmp_path):
    rng = random.Random(0)
    path = WRITERS[name][0](random_graph(0, list(range(1, 7)), WRITERS[name][2]), tmp_path)
    format_name = formats.detect(path)
    originals = {file: file.read_bytes() for file in sorted(tmp_path.iterdir())}
    messages = []
    for _ in range(200):
        file = rng.choice(list(originals))
        file.write_bytes(mutate(originals[file], rng))
        with contextlib.suppress(InputError):
            formats.detect(path)
        try:
            parsed = formats.read(path, format_name, ReadOptions())
        except InputError as error:
            messages.append(str(error))
        else:
            assert len(set(ids_of(parsed))) == parsed.n_nodes
            assert all(weight > 0 for weight in edges_of(parsed).values())
        file.write_bytes(originals[file])
    assert messages
    assert all(str(tmp_path) in message and "\n" not in message for message in messages)


@pytest.mark.parametrize("name", formats.FORMATS)
@pytest.mark.parametrize("content", [b"", b"\n \n", bytes(range(256)) * 4, b"a,b\nc,d\n"])
def test_empty_binary_or_another_format(name, content, tmp_path):
    (path := tmp_path / "thing").write_bytes(content)
    with pytest.raises(InputError, match="thing"):
        formats.read(path, name, ReadOptions())
