"""From what a reader found to a graph that is ready to cluster: the one step for every source."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyagc.features import headings
from pyagc.features.completion import join_neighbors, make_features
from pyagc.features.labels import encode_labels
from pyagc.features.ready_made import checked_matrix
from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Adjacency, Column, Graph, ReadInfo
from pyagc.io.matrices import add_features, take_vectors
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError, unknown_name
from pyagc.utils.spelling import spell

_MERGED = {
    "repeats": "Merged {:,} repeated or reversed edges.",
    "self_loops": "Dropped {:,} self loops.",
    "zero_weights": "Dropped {:,} edges of weight zero.",
}


def note_merged(info: ReadInfo, counts: dict[str, int]) -> None:
    """Record what merging the edges changed."""
    info.counts |= counts
    for key, sentence in _MERGED.items():
        if counts[key]:
            info.note(sentence.format(counts[key]))


def _adjacency(parsed: Parsed) -> Adjacency:
    if (given := parsed.adjacency) is not None:
        extra = parsed.n_nodes - given.n_nodes
        return replace(given, indptr=np.pad(given.indptr, (0, extra), "edge")) if extra else given
    weights = parsed.weights
    if weights is not None and len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise InputError(
            f"{len(bad):,} of the edge weights are missing, negative or not finite; the first is "
            f"{weights[bad[0]]:g}, at edge {bad[0] + 1:,}. Correct them, or pass "
            f"{spell('weight_column', 'none')}.",
            option="weight_column",
        )
    with np.errstate(over="ignore"):
        adjacency, counts = Adjacency.merged(parsed.source, parsed.target, weights, parsed.n_nodes)
    if adjacency.weights is not None and not np.isfinite(adjacency.weights).all():
        raise InputError(
            "The edge weights add up to more than float32 holds. Scale them down.", kind="limit"
        )
    note_merged(parsed.info, counts)
    return adjacency


def _take_labels(parsed: Parsed, label: str | None) -> Any:
    """The labels that are asked for or that the format defines. They leave the table."""
    table, own = parsed.table, [parsed.label_name] if parsed.label_name else []
    header = [] if table is None else list(table.columns)
    labels, name = parsed.labels, parsed.label_name
    if label is not None:
        at = headings.match(str(label), own + header)
        if at is None:
            if not own + header:
                raise InputError(
                    f"{spell('label', label)} names a column, but the nodes have none. "
                    f"Use {spell('nodes')} to pass the table that holds it.",
                    option="label",
                )
            raise unknown_name("label column", label, own + header, "label")
        if table is not None and at >= len(own):
            name = header[at - len(own)]
            labels, parsed.table = table[name], table.drop(columns=name)
    if labels is not None and name is not None:
        parsed.info.columns.append(Column(name, "label", "scored, and never a feature"))
    return labels


def build_graph(
    parsed: Parsed,
    label: str | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    transformer: FeatureTransformer | None = None,
) -> Graph:
    """Merge the edges, set the labels aside, and check or make the features.

    A float32 matrix is not copied, so it may be a memory map.
    """
    if not parsed.n_nodes:
        raise InputError("The graph has no nodes. Check that the source is not empty.")
    if options.features is not None:
        add_features(parsed, options.features)
    if str(options.weight_column or "").lower() == "none":
        parsed.weights = None
        parsed.adjacency = parsed.adjacency and replace(parsed.adjacency, weights=None)
    if parsed.table is not None and not all(isinstance(n, str) for n in parsed.table.columns):
        parsed.table = parsed.table.set_axis(headings.distinct([*map(str, parsed.table)]), axis=1)
    take_vectors(parsed, options)
    labels = _take_labels(parsed, label)
    matrix = checked_matrix(parsed.matrix, parsed.matrix_names, parsed.n_nodes)
    graph = Graph(
        _adjacency(parsed),
        features=matrix,
        ids=parsed.ids,
        splits=parsed.splits,
        matrix=matrix,
        matrix_names=parsed.matrix_names,
        info=parsed.info,
        raw_table=parsed.table if parsed.table is not None and parsed.table.shape[1] else None,
    )
    if labels is not None:
        codes, classes = encode_labels(labels)
        if classes:
            graph.labels = np.pad(codes, (0, graph.n_nodes - len(codes)), constant_values=-1)
            graph.label_names = classes
        else:
            parsed.info.note(
                "No node has a label, so nothing is scored.", warning=label is not None
            )
    make_features(graph, options, transformer)
    if parsed.needs_edges:
        join_neighbors(graph, options.neighbors, transformer)
    return graph
