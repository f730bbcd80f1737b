"""Writers of each format, other people's where there is one, and a plain view of a result."""

import json

import networkx as nx
import numpy as np
import scipy.io
import scipy.sparse as sp

from pyagc.graph import Adjacency
from pyagc.io import ReadOptions, formats


def read(path, nodes=None, label=None, **options):
    name = formats.detect(path, nodes)
    assert name is not None, f"{path.name} was not recognised"
    return formats.read(path, name, ReadOptions(**options), nodes, label)


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def ids_of(parsed):
    return [str(node) for node in (range(parsed.n_nodes) if parsed.ids is None else parsed.ids)]


def edges_of(parsed):
    """The merged edges as {"a-b": weight}, with the ids in alphabetical order."""
    ids = ids_of(parsed)
    merged = Adjacency.from_edges(parsed.source, parsed.target, parsed.weights, parsed.n_nodes)
    entries = merged.to_scipy().todok().items()
    return {"-".join(sorted((ids[u], ids[v]))): float(weight) for (u, v), weight in entries}


def edges_of_networkx(graph):
    weighted = graph.edges(data="weight", default=1)
    return {"-".join(sorted((str(u), str(v)))): w for u, v, w in weighted if u != v}


def random_graph(seed, names, weighted):
    """A graph with an isolated node, a self loop, and a class and words for each node."""
    rng = np.random.default_rng(seed)
    graph = nx.Graph()
    for name in names:
        graph.add_node(name, kind=f"k{rng.integers(3)}", age=int(rng.integers(99)))
    pairs = [(0, 0), (0, 1), *rng.integers(len(names) - 1, size=(2 * len(names), 2))]
    for u, v in pairs:
        weight = {"weight": int(rng.integers(5, 40)) / 4} if weighted else {}
        graph.add_edge(names[u], names[v], **weight)
    return graph


def _matrix(graph):
    return sp.csc_array(nx.to_scipy_sparse_array(graph, dtype=float))


def _networkx(function, name):
    def writer(graph, folder):
        function(graph, folder / name)
        return folder / name

    return writer


def _pajek(graph, path):
    bare = nx.Graph()
    bare.add_nodes_from(graph)
    bare.add_edges_from(graph.edges(data=True))
    nx.write_pajek(bare, path)


def _mat(compressed, dense):
    def save(graph, path):
        matrix, n = _matrix(graph), len(graph)
        kinds = np.array([kind for _, kind in graph.nodes(data="kind")], object)
        variables = {"A": matrix.toarray() if dense else matrix, "fea": np.eye(n, 3), "y": kinds}
        scipy.io.savemat(path, variables | {"more": {"note": "text"}}, do_compression=compressed)

    return _networkx(save, "g.mat")


def _konect(graph, folder):
    rows = [" ".join(map(str, (u, v, *data.values()))) for u, v, data in graph.edges(data=True)]
    people = [f'"{node}" "{data["kind"]}" "{data["age"]}"' for node, data in graph.nodes.items()]
    write(folder, "ent.g", "\n".join(["% ent dat.kind dat.age", *people]))
    head = ["% sym posweighted", f"% {len(rows)} {len(graph)} {len(graph)}"]
    return write(folder, "out.g", "\n".join(head + rows))


def _linqs(graph, folder):
    rows = (f"{n}\t{data['age'] % 2}\t1\t{data['kind']}\n" for n, data in graph.nodes.items())
    write(folder, "g.content", "".join(rows))
    return write(folder, "g.cites", "".join(f"{u}\t{v}\n" for u, v in graph.edges))


def _musae(graph, folder):
    write(folder, "g.json", json.dumps({n: [age, 3] for n, age in graph.nodes(data="age")}))
    rows = "".join(f"{node},{kind}\n" for node, kind in graph.nodes(data="kind"))
    write(folder, "g_target.csv", "id,target\n" + rows)
    return write(folder, "g_edges.csv", "id1,id2\n" + "".join(f"{u},{v}\n" for u, v in graph.edges))


def _json(convert, **options):
    def save(graph, path):
        path.write_text(
            json.dumps(convert(graph, **options), indent=1, ensure_ascii=False), "utf-8"
        )

    return _networkx(save, "g.json")


def _gdf(graph, folder):
    def row(*cells):
        return ",".join(
            "'" + c.replace("'", "''") + "'" if isinstance(c, str) else str(c) for c in cells
        )

    lines = ["nodedef>name VARCHAR,kind VARCHAR,age INT"]
    lines += [row(node, data["kind"], data["age"]) for node, data in graph.nodes.items()]
    lines += ["edgedef>node1 VARCHAR,node2 VARCHAR" + ",weight DOUBLE" * nx.is_weighted(graph)]
    lines += [row(u, v, *data.values()) for u, v, data in graph.edges(data=True)]
    return write(folder, "g.gdf", "\n".join(lines) + "\n")


# The writer, whether ids may be any text, and whether the format holds weights.
WRITERS = {
    "graphml": (_networkx(nx.write_graphml_xml, "g.graphml"), True, True),
    "gexf": (_networkx(nx.write_gexf, "g.gexf"), True, True),
    "gml": (_networkx(nx.write_gml, "g.gml"), True, True),
    "gdf": (_gdf, True, True),
    "node-link": (_json(nx.node_link_data, edges="edges"), True, True),
    "node-link of old": (_json(nx.node_link_data, edges="links"), True, True),
    "json adjacency": (_json(nx.adjacency_data), True, True),
    "cytoscape": (_json(nx.cytoscape_data), True, True),
    "pajek": (_networkx(_pajek, "g.net"), False, True),
    "mtx": (_networkx(lambda g, path: scipy.io.mmwrite(path, _matrix(g)), "g.mtx"), False, True),
    "mtx array": (
        _networkx(lambda g, path: scipy.io.mmwrite(path, _matrix(g).toarray()), "g.mtx"),
        False,
        True,
    ),
    "mat sparse": (_mat(compressed=False, dense=False), False, True),
    "mat compressed": (_mat(compressed=True, dense=True), False, True),
    "konect": (_konect, False, True),
    "linqs": (_linqs, False, False),
    "musae": (_musae, False, False),
}
