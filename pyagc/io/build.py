"""From what a reader found to a graph that is ready to cluster: the one step for every source."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyagc.features import values
from pyagc.features.wide import as_points
from pyagc.graph import Adjacency, Column, Graph, ReadInfo
from pyagc.graph.neighbors import neighbor_graph
from pyagc.io.matrices import add_features, checked_matrix, take_vectors
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.tables import names
from pyagc.io.transformer import FeatureTransformer
from pyagc.utils.errors import InputError, quote, unknown_name

_NEIGHBORS = 15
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
            "--weight-column none."
        )
    with np.errstate(over="ignore"):
        adjacency, counts = Adjacency.merged(parsed.source, parsed.target, weights, parsed.n_nodes)
    if adjacency.weights is not None and not np.isfinite(adjacency.weights).all():
        raise InputError("The edge weights add up to more than float32 holds. Scale them down.")
    note_merged(parsed.info, counts)
    return adjacency


def encode_labels(labels: Any) -> tuple[np.ndarray, list[Any]]:
    """Labels of any type as int64 codes, -1 where missing or negative, and each code's name."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf":
        numbers = labels
    else:
        column = values.as_arrow(labels)
        text = values.present(column)
        cells = text.dictionary_encode()
        distinct = values.to_numbers(cells.dictionary)
        # "1" and "1.0" are one class, but "01" and "1", or 19-digit codes, are kept apart.
        spelt = [cell.removesuffix(".0") for cell in cells.dictionary.to_pylist()]
        if spelt != [values.cell_text(number) for number in distinct]:
            named = sorted(set(cells.dictionary.to_pylist()) - {"-1"})
            codes = pd.Index(named).get_indexer(text.to_numpy(zero_copy_only=False))
            return codes.astype(np.int64), named
        numbers = values.to_numbers(text)
    known = np.isfinite(numbers) & (numbers >= 0)
    classes = np.unique(numbers[known])
    codes = np.where(known, np.searchsorted(classes, numbers), -1).astype(np.int64)
    return codes, [int(name) if name % 1 == 0 else name for name in classes.tolist()]


def _take_labels(parsed: Parsed, label: str | None) -> Any:
    """The labels that are asked for or that the format defines. They leave the table."""
    table, own = parsed.table, [parsed.label_name] if parsed.label_name else []
    header = [] if table is None else list(table.columns)
    labels, name = parsed.labels, parsed.label_name
    if label is not None:
        at = names.match(str(label), own + header)
        if at is None:
            if not own + header:
                raise InputError(
                    f"--label {label} names a column, but the nodes have none. Pass the table "
                    "that holds it with --nodes."
                )
            raise unknown_name("--label column", label, own + header)
        if table is not None and at >= len(own):
            name = header[at - len(own)]
            labels, parsed.table = table[name], table.drop(columns=name)
    if labels is not None and name is not None:
        parsed.info.columns.append(Column(name, "label", "scored, and never a feature"))
    return labels


def _add_columns(
    graph: Graph, options: ReadOptions, transformer: FeatureTransformer | None
) -> None:
    """Make the graph's features from its table and its matrix."""
    table, matrix, info = graph.raw_table, graph.matrix, graph.info
    if transformer is not None:
        if table is None and matrix is not None and matrix.shape[1] == transformer.n_features:
            return  # the features themselves, as in a Data that was built from another's x
        table = pd.DataFrame(index=range(graph.n_nodes)) if table is None else table
        typed = transformer.read(table, options, info)
        info.columns += [column for column in transformer.columns if column.used]
    elif table is None:
        if options.columns or options.drop or options.types or options.text_model:
            raise InputError(
                "--columns, --drop, --type and --text-model act on the columns of the nodes, "
                "which have none. Pass a node table with --nodes."
            )
        return
    else:
        transformer = FeatureTransformer()
        typed = transformer.fit(table, matrix, options, info)
        info.columns += transformer.columns
        if unused := [column for column in transformer.columns if not column.used]:
            listed = ", ".join(f"{quote(column.name)} ({column.role})" for column in unused[:12])
            info.note(f"Not used as features: {listed}{', ...' * (len(unused) > 12)}.")
        if options.text_model and all(column.role != "text" for column in transformer.columns):
            info.note("No column is text, so --text-model is idle. See --type COLUMN=text.", True)
        if not typed.shape[1]:
            return
    graph.table, graph.transformer = typed, transformer
    graph.features = transformer.transform(typed, matrix)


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
        parsed.table = parsed.table.set_axis(names.distinct([*map(str, parsed.table)]), axis=1)
    take_vectors(parsed, options)
    labels, matrix = _take_labels(parsed, label), checked_matrix(parsed)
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
            parsed.info.note("No node has a label, so nothing is scored.", label is not None)
    _add_columns(graph, options, transformer)
    if parsed.needs_edges:
        if graph.features is None or graph.n_nodes < 2:
            where = ", ".join(map(str, parsed.info.files[:1])) or "The table"
            raise InputError(
                f"{where} was read as a table of nodes, but has too few rows or usable columns to "
                "find neighbours by. If it lists edges, name their columns with --source-column "
                "and --target-column; if not, keep a column with --type COLUMN=KIND."
            )
        k = min(options.neighbors or min(_NEIGHBORS, max(2, graph.n_nodes // 8)), graph.n_nodes - 1)
        graph.adjacency = neighbor_graph(as_points(graph.features), k)
        if transformer is None and graph.transformer is not None:
            graph.transformer.neighbors = int(k)
        graph.info.note(
            f"The source has no edges, so each node was joined to its {k} nearest neighbours "
            "(--neighbors). If its rows are edges, give --source-column and --target-column.",
            warning=transformer is not None and transformer.neighbors is None,
        )
    return graph
