"""What the page's script reads, within a budget of bytes. ``script/types.d.ts`` has its form."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.estimator import GraphClusterer, edit_list
from pyagc.explain.members import caption_columns, node_ids
from pyagc.explain.sample import first_of_each
from pyagc.graph import Graph
from pyagc.report import page_levels, palette, plain_words
from pyagc.report.node_map import NodeMap
from pyagc.report.packing import BASE64_GROWTH, hundredths, packed, packed_lists, size_of, width_of
from pyagc.report.page_columns import PageColumn, page_columns, within
from pyagc.utils.arrays import sample_rows
from pyagc.utils.plural import counted

_BYTES = (10_000, 100_000), (4.6e6, 19.4e6)  # By the nodes that are drawn.
_GRID = 2**16 - 1
_SIMILAR = 6
_SHARE_OF_IDS, _SHARE_OF_NEIGHBORS = 0.4, 0.4  # Of the budget, and of what is left of it.
_MOST_NEIGHBORS = 5_000
_SAMPLE_ROWS = 2_000
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class Payload:
    """The script's data, and a sentence on each thing that was left out to fit."""

    data: dict[str, Any]
    cuts: list[str]

    @classmethod
    def of(
        cls,
        model: GraphClusterer,
        graph: Graph,
        description: pd.DataFrame,
        with_rows: bool,
        most_nodes: int,
    ) -> Self:
        """For a model that has its `graph`, and the `description` of its level in use."""
        fitted, budget = model._fitted, float(np.interp(min(graph.n_nodes, most_nodes), *_BYTES))
        size = min(most_nodes, _room_for_ids(graph, _SHARE_OF_IDS * budget))
        drawn = NodeMap.draw(model.embedding_, graph.adjacency, model.levels_[-1], size)
        rows, descriptions = drawn.rows, page_levels.describe_levels(model, graph, description)
        data = _nodes(model, graph, drawn) | page_levels.nesting(fitted, graph, rows)
        ids = pd.Index(data["ids"], dtype=object)
        data["levels"] = [
            page_levels.level_payload(fitted.at_level(number), each, rows, ids)
            for number, each in enumerate(descriptions)
        ]
        captions = caption_columns(graph)
        data["nameColumn"], data["textColumn"] = captions
        columns: list[PageColumn] = []
        n_left_out = 0
        if with_rows:
            traits = page_levels.all_traits(descriptions)
            columns, n_left_out = page_columns(graph, rows, traits, captions)
        room = max(budget - size_of(data), 0)
        for_neighbors = _SHARE_OF_NEIGHBORS if columns else 1.0
        data["neighbors"], most = _neighbors(drawn.edges, for_neighbors * room)
        data["columns"], length = within(columns, room - size_of(data["neighbors"]))
        page_levels.point_at_columns(data["levels"], {each["name"] for each in data["columns"]})
        n_left_out += len(columns) - len(data["columns"])
        cuts = [
            len(rows) < graph.n_nodes
            and f"The page holds a sample of {len(rows):,} of the {graph.n_nodes:,} nodes, with "
            "more of small clusters, and the edges between those. Sizes and traits are of all.",
            most is not None and f"Only {counted(most, 'neighbour')} of a node are held.",
            length is not None and f"Text is cut to {length} characters.",
            n_left_out > 0 and f"It lacks {counted(n_left_out, 'column')}.",
        ]
        return cls(data, [cut for cut in cuts if isinstance(cut, str)])


def _room_for_ids(graph: Graph, room: float) -> int:
    """How many nodes there is room for. Ids cannot be cut, since edits name nodes by them."""
    ids = [str(node) for node in node_ids(graph, sample_rows(graph.n_nodes, _SAMPLE_ROWS))]
    return max(int(room * len(ids) / size_of(ids)), 1)


def _nodes(model: GraphClusterer, graph: Graph, drawn: NodeMap) -> dict[str, Any]:
    rows, ids = drawn.rows, model._fitted.roster.plain(drawn.rows)
    similar, memberships = drawn.nearest[:, :_SIMILAR], None
    if model._parameters["overlap"]:
        own = model.memberships_[rows]
        memberships = packed_lists(np.diff(own.indptr), own.indices)
        memberships["strengths"] = hundredths(own.data)
    return {
        "total": graph.n_nodes,
        "ids": [str(node) for node in ids],
        "wholeIds": all(isinstance(node, int) and abs(node) < _EXACT_INTEGERS for node in ids),
        "grid": _GRID,
        "x": packed(np.rint(_GRID * drawn.points.real)),
        "y": packed(np.rint(_GRID * drawn.points.imag)),
        "degrees": packed(np.diff(graph.adjacency.indptr)[rows]),
        "similar": packed_lists(np.full(len(rows), similar.shape[1]), similar),
        "memberships": memberships,
        "weighted": graph.weighted,
        "level": model.level_,
        "earlierEdits": [json.dumps(edit, ensure_ascii=False) for edit in model.edits_],
        "editsVersion": edit_list.ENVELOPE.version,
        "doubtful": plain_words.DOUBTFUL,
        "colors": palette.COLORS,
        "shapes": palette.SHAPES,
    }


def _neighbors(edges: sp.csr_array, room: float) -> tuple[dict[str, Any], int | None]:
    """Each node's neighbours, from the heaviest and best linked; and the limit, if one bites."""
    degrees, entries = np.diff(edges.indptr), edges.tocoo()
    n_items = room / BASE64_GROWTH / width_of(len(degrees)) - len(degrees)
    having = np.cumsum(np.bincount(degrees)[:0:-1])[::-1]  # Nodes with at least 1, 2, ... edges.
    most = min(int(np.searchsorted(np.cumsum(having), n_items, "right")), _MOST_NEIGHBORS)
    kept = first_of_each(entries.row, most, -entries.data, -degrees[entries.col])
    lists = packed_lists(degrees.clip(max=most), entries.col[kept])
    return lists, most if most < degrees.max() else None
