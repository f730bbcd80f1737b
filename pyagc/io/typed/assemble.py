"""From the nodes of each type and the links of each relation to a graph that is ready."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from pyagc.features import headings
from pyagc.graph import Adjacency, Graph, ReadInfo
from pyagc.graph.read_info import Trial
from pyagc.graph.typed import MOST_RELATIONS, Relation, TypedGraph
from pyagc.graph.user_edges import note_merged
from pyagc.io.build import build_graph
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError, quote, unknown_name
from pyagc.utils.spelling import spell

_LISTS, _MAPPINGS = ("drop", "describe_only"), ("types", "column_weight")


@dataclass(frozen=True, eq=False)
class Links:
    """The rows of one relation: the type and the position of each end, and any weights."""

    name: str
    types: tuple[str, str]
    source: np.ndarray
    target: np.ndarray
    weights: np.ndarray | None


def check_count(count: int, where: str) -> None:
    """Refuse more relations than can be weighed."""
    if count > MOST_RELATIONS:
        raise InputError(
            f"{where} has {count:,} relations, and the limit is {MOST_RELATIONS}. Give the rare "
            "ones one name.",
            kind="limit",
        )


def assemble(
    nodes: Mapping[str, Parsed],
    links: Sequence[Links],
    label: str | None,
    options: ReadOptions,
    info: ReadInfo,
) -> TypedGraph:
    """Make each type's features and merge each relation's links.

    An option that names a column acts on every type that has it.
    """
    if options.features is not None:
        raise InputError(
            f"{spell('features')} gives one matrix, and a typed graph has a table for each type. "
            "Put the numbers in that type's table, or in its x.",
            option="features",
        )
    check_count(len(links), "The graph")
    _check_columns(nodes, label, options)
    types = {name: _built(name, parsed, label, options, info) for name, parsed in nodes.items()}
    counts: dict[str, int] = {}
    relations = [_merged(each, types, counts) for each in links]
    if not any(each.links.nnz for each in relations):
        raise InputError("The typed graph has no links. Check that its relations are not empty.")
    note_merged(info, counts)
    return TypedGraph.of(types, [each for each in relations if each.links.nnz], info)


def _header(parsed: Parsed) -> list[str]:
    own = [parsed.label_name] if parsed.label_name else []
    return own + ([] if parsed.table is None else list(map(str, parsed.table)))


def _check_columns(nodes: Mapping[str, Parsed], label: str | None, options: ReadOptions) -> None:
    header = [name for parsed in nodes.values() for name in _header(parsed)]
    named = {option: getattr(options, option) or () for option in ("columns", *_LISTS, *_MAPPINGS)}
    named |= {"label": filter(None, [label]), "known": filter(None, [options.known])}
    for option, names in named.items():
        for name in names:
            if headings.match(str(name), header) is None:
                raise unknown_name("column", name, header, option)


def _built(
    node_type: str, parsed: Parsed, label: str | None, options: ReadOptions, info: ReadInfo
) -> Graph:
    header = _header(parsed)

    def has(name: str | None) -> bool:
        return name is not None and headings.match(str(name), header) is not None

    own = {option: list(filter(has, getattr(options, option))) for option in _LISTS}
    for option in _MAPPINGS:
        own[option] = {k: v for k, v in getattr(options, option).items() if has(k)}  # type: ignore[assignment]
    if options.columns is not None:
        own["columns"] = list(filter(has, options.columns))
    options = replace(options, known=options.known if has(options.known) else None, **own)  # type: ignore[arg-type]
    if parsed.table is None or not parsed.table.shape[1]:
        parsed.table, options = None, ReadOptions()
    parsed.info = _OfType(columns=parsed.info.columns, node_type=node_type, whole=info)
    graph = build_graph(parsed, label if has(label) else None, options)
    graph.info = ReadInfo(info.format, columns=parsed.info.columns)
    return graph


@dataclass
class _OfType(Trial):
    """Passes what is noted of one type's columns on to the `whole` graph."""

    node_type: str = ""
    whole: ReadInfo | None = None

    def note(self, sentence: str, warning: bool = False) -> None:
        assert self.whole is not None
        self.whole.note(f"Of {quote(self.node_type)}: {sentence}", warning)


def _merged(links: Links, types: Mapping[str, Graph], counts: dict[str, int]) -> Relation:
    """The relation under the rules of every graph. What they changed is added to `counts`."""
    first, second = links.types
    n_rows, n_columns = types[first].n_nodes, types[second].n_nodes
    shift = 0 if first == second else n_rows
    target = links.target.astype(np.int64) + shift
    adjacency, changed = Adjacency.merged(links.source, target, links.weights, shift + n_columns)
    for key, count in changed.items():
        counts[key] = counts.get(key, 0) + count
    matrix = sp.csr_array(sp.triu(adjacency.to_scipy(), format="csr")[:n_rows, shift:])
    return Relation(links.name, first, second, matrix.astype(np.float32), links.weights is not None)
