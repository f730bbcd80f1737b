"""A small graph in any shape and dialect reads back equal. It is never another in silence."""

import random
import warnings
from dataclasses import dataclass
from itertools import combinations

import pytest

from pyagc.io import load_graph
from pyagc.utils import InputError
from tests.io.tables.reading import edges_of, write

NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo", "Kit", "Zoë"]


@dataclass
class Drawn:
    ids: list
    edges: dict
    weighted: bool

    def rows(self):
        return [[a, b, w][: 2 + self.weighted] for (a, b), w in self.edges.items()]

    def weight(self, a, b):
        return self.edges.get((a, b)) or self.edges.get((b, a), 0)

    def linked(self):
        return [node for node in self.ids if any(node in pair for pair in self.edges)]


def draw_graph(rng, weighted, counted=False):
    n = rng.randint(3, len(NAMES))
    spellings = [range(n), range(1, n + 1), NAMES[:n], [f"n{i}" for i in range(n)]]
    ids = [str(node) for node in (range(n) if counted else rng.choice(spellings))]
    pairs = list(combinations(sorted(ids), 2))
    pairs = rng.sample(pairs, rng.randint(2, len(pairs)))
    weights = [2, 3, 0.5, 12.25] if weighted else [1]
    return Drawn(ids, {pair: rng.choice(weights) for pair in pairs}, weighted)


def shuffled(rng, items):
    return rng.sample(items, len(items))


def save(rng, folder, name, rows):
    """Write rows in some dialect, with or without a last line end."""
    by = rng.choice(",;\t| ")
    quoted, comma = rng.random() < 0.2, by == ";" and rng.random() < 0.5

    def cell(value):
        if not isinstance(value, str):
            return str(value).replace(".", "," if comma else ".")
        return f'"{value}"' if quoted or (by == " " and not value) else value

    end = rng.choice(["\n", "\r\n"])
    text = end.join(by.join(map(cell, row)) for row in rows) + rng.choice(["", end])
    return write(folder, name, text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def edge_table(rng, folder):
    graph = draw_graph(rng, rng.random() < 0.5)
    header = rng.choice([[], ["source", "target", "weight"], ["From", "To", "calls"]])
    rows = [header[: 2 + graph.weighted]] * bool(header) + graph.rows()
    return graph, graph.linked(), (save(rng, folder, "edges.txt", rows),), None


def node_table(rng, folder):
    graph = draw_graph(rng, False)
    ages = {node: rng.randint(20, 90) + i / 16 for i, node in enumerate(graph.ids)}
    rows = [[node, age] for node, age in ages.items()]
    rows = shuffled(rng, rows + rng.sample(rows, rng.randint(0, 1)))
    rows = [[rng.choice(["id", "name", "user_id", ""]), "age"], *rows]
    edges = save(rng, folder, "edges.txt", [["source", "target"], *graph.rows()])
    return graph, graph.ids, (edges, save(rng, folder, "people.txt", rows)), ages


def adjacency_list(rng, folder):
    graph = draw_graph(rng, False)
    name, colon = rng.choice([("g.adjlist", ""), ("g.txt", ""), ("g.txt", ":")])
    once = name == "g.adjlist" and rng.random() < 0.5
    rows = [
        [a + colon, *(b for b in graph.ids if graph.weight(a, b) and (a < b or not once))]
        for a in graph.ids
    ]
    return graph, graph.ids, (save(rng, folder, name, shuffled(rng, rows)),), None


def matrix(rng, folder):
    sides = rng.choice(["both", "both", "top", "left", "none"])
    graph = draw_graph(rng, rng.random() < 0.5, counted=sides == "none")
    if sides in ("top", "left") and graph.ids[0].isdigit():
        sides = "both"
    order = shuffled(rng, graph.ids) if sides == "both" else graph.ids
    rows = [[graph.weight(a, b) for b in graph.ids] for a in order]
    if sides in ("both", "left"):
        rows = [[a, *row] for a, row in zip(order, rows, strict=True)]
    corner = [rng.choice(["", "id", "node", "who"])] if sides == "both" else []
    rows = [[*corner, *graph.ids]] * (sides in ("both", "top")) + rows
    return graph, graph.ids, (save(rng, folder, "matrix.txt", rows),), None


def outcome(shape, seed, folder):
    """``equal``, ``refused``, ``warned`` or ``wrong``."""
    drawn, ids, files, ages = shape(random.Random(seed), folder)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            graph = load_graph(*files)
        except InputError:
            return "refused"
    equal = graph.ids is not None and sorted(map(str, graph.ids)) == sorted(ids)
    equal = equal and edges_of(graph) == drawn.edges
    if equal and ages:
        equal = dict(zip(graph.ids, graph.table.get("age", []), strict=False)) == ages
    return "equal" if equal else "warned" if caught else "wrong"


@pytest.mark.parametrize("shape", [edge_table, node_table, adjacency_list, matrix])
def test_a_graph_reads_back_equal_or_says_that_it_may_not(shape, tmp_path):
    outcomes = {seed: outcome(shape, seed, tmp_path) for seed in range(60)}
    assert [seed for seed, found in outcomes.items() if found == "wrong"] == []
    assert list(outcomes.values()).count("equal") >= 55
