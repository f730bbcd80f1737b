"""MUSAE: ``NAME_edges.csv``, features in ``NAME.json`` and labels in ``NAME_target.csv``."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.features.headings import WEIGHT_IN_NAME, position, weight_rank
from pyagc.features.values import as_text, to_numbers
from pyagc.graph.read_info import Trial
from pyagc.io import limits, text
from pyagc.io.formats import stored_edges
from pyagc.io.formats.companions import find, suffix
from pyagc.io.formats.request import CUT_SHORT, Request, listed
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.tables.sources import open_table
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

_NAME = re.compile(r"(.*?)_?(?:edges\.csv|target\.csv|(?:features)?\.json)")
_EDGE_HEADERS = (["id_1", "id_2"], ["id1", "id2"], ["from", "to"], ["node_1", "node_2"])
_LABELS = ("ml_target", "page_type", "mature", "target")
_FEATURES = re.compile(r'\s*\{\s*"\d+"\s*:\s*\[\s*[\d\]]')


class Files(NamedTuple):
    """The files of one graph."""

    edges: Path
    features: Path | None
    target: Path | None


def _header(path: Path) -> list[str]:
    try:
        return [name.lower() for name in open_table(path, ReadOptions(), Trial()).names]
    except InputError:
        return []


def _ends(header: list[str]) -> list[int]:
    """The positions of the two columns of nodes, or none."""
    pairs = (pair for pair in _EDGE_HEADERS if set(pair) <= set(header))
    return [header.index(name) for name in next(pairs, ())]


def _is_features(path: Path) -> bool:
    return suffix(path) == ".json" and bool(_FEATURES.match(text.head_text(path, size=2**10)))


def _is_target(path: Path) -> bool:
    if not text.plain_name(path).endswith("target.csv"):
        return False
    header = set(_header(path))
    return bool(header & {"id", "new_id"}) and bool(header & set(_LABELS))


def find_files(path: Path, nodes: Path | None = None) -> Files | None:
    """The set that `path` belongs to: in one folder, or in edges/, features/ and target/."""
    match = _NAME.fullmatch(text.plain_name(path))
    name = match[1] if match else ""
    prefix = f"{name}_" if name else ""

    def search(folder: str, *names: str) -> Path | None:
        places = [path.parent] if match else []
        if match and path.parent.name in ("edges", "features", "target"):
            places.append(path.parent.parent / folder)
        return next(filter(None, (find(place, *names) for place in places)), None)

    features = search("features", f"{name}.json", f"{prefix}features.json")
    target = search("target", f"{prefix}target.csv")
    links = search("edges", f"{prefix}edges.csv") if path in (features, target) else path
    if nodes is not None and nodes.is_file():
        features = nodes if _is_features(nodes) else features
        target = nodes if _is_target(nodes) else target
    if links is None or not (features or target) or not _ends(_header(links)):
        return None
    # One sound companion shows the format. A damaged other one is then an error, not passed over.
    known = (features and _is_features(features)) or (target and _is_target(target))
    return Files(links, features, target) if known else None


def _table(request: Request) -> pd.DataFrame:
    """A file's cells as text or None, indexed by line."""
    request.record()
    table = open_table(request.path, request.options, request.info)
    columns, lines = table.whole()
    cells = (as_text(column).to_numpy(zero_copy_only=False) for column in columns)
    frame = pd.DataFrame(dict(zip(table.names, cells, strict=True)), lines, dtype=object)
    return frame.where(frame != "", None)


def _ids(request: Request, column: pd.Series) -> list[str]:
    if (blank := column.index[column.isna()]).size:
        problem = f"the row has no {quote(column.name)}"
        raise request.damaged(blank[0], problem, CUT_SHORT)
    return column.tolist()


def read_musae(request: Request) -> Parsed:
    """Read the set of which any file is named."""
    files = find_files(request.path, request.nodes)
    if files is None:
        problem = "it is not part of a set NAME_edges.csv, NAME.json and NAME_target.csv"
        raise request.error(
            None, problem, "Put the files in one folder under those names", "not_found"
        )
    request = replace(request, path=files.edges)
    links = _table(request)
    ends = links.columns[_ends([name.lower() for name in links])]
    if links.empty or ends.empty:
        raise request.damaged(None, "it has no edges under its header")
    ids, table = _read_target(replace(request, path=files.target)) if files.target else ([], None)
    lists = _read_features(replace(request, path=files.features)) if files.features else {}
    described = list(lists) if ids else sorted(lists, key=lambda node: (len(node), node))
    ids = list(dict.fromkeys([*ids, *described]))
    parsed = stored_edges.locate(request, ids, *(_ids(request, links[end]) for end in ends))
    parsed.weights = _weights(request, links.drop(columns=ends))
    if table is not None:
        table = table.reindex(range(parsed.n_nodes))
        name = next((c for usual in _LABELS for c in table if c.lower() == usual), None)
        if name is not None:
            parsed.labels, parsed.label_name = table.pop(name).to_numpy(), name
        parsed.table = table if table.shape[1] else None
    rows = [sorted(set(lists.get(node, ()))) for node in np.asarray(parsed.ids)]
    if any(rows):
        indices = np.fromiter((index for row in rows for index in row), np.int32)
        indptr = np.cumsum([0, *map(len, rows)])
        shape = (parsed.n_nodes, int(indices.max()) + 1)
        parsed.matrix = sp.csr_array((np.ones(len(indices), np.float32), indices, indptr), shape)
    return parsed


def _weights(request: Request, columns: pd.DataFrame) -> np.ndarray | None:
    """The weights among the other `columns` of the edges. The published sets have none."""
    if stored_edges.ignores_weights(request):
        return None
    names, wanted = list(columns), request.options.weight_column
    if wanted is not None:
        name = names[position(wanted, names, "weight_column", str(request.path))]
    else:
        name = next((name for name in names if weight_rank(name) >= WEIGHT_IN_NAME), None)
    if unused := [other for other in names if other != name]:
        request.info.note(
            f"Edge columns that are not used: {listed(unused)} "
            f"(name the weight with {spell('weight_column')}).",
            warning=name is None and any(map(weight_rank, unused)),
        )
    if name is None:
        return None
    weights = to_numbers(columns[name], request.options.decimal or ".")
    return stored_edges.checked_weights(request, weights, name, columns.index)


def _read_target(request: Request) -> tuple[list[str], pd.DataFrame]:
    """The ids and the other columns. Twitch's edges refer to new_id, and its id is the account."""
    table = _table(request).drop_duplicates()
    keys = [name for usual in ("new_id", "id") for name in table if name.lower() == usual]
    if not keys:
        raise request.error(1, "it has no column id or new_id", "Add one")
    if len(keys) > 1:  # Some accounts were crawled twice.
        table = table.drop_duplicates(keys)
    ids = _ids(request, table[keys[0]])
    stored_edges.check_unique(request, ids, table.index.tolist())
    return ids, table.drop(columns=keys).reset_index(drop=True)


def _read_features(request: Request) -> dict[str, list[int]]:
    lists = request.json()
    shape = 'it should map each id to a list of feature numbers, as in {"0": [3, 17]}'
    if not isinstance(lists, dict):
        raise request.damaged(None, shape)
    for node, row in lists.items():
        if not isinstance(row, list) or not all(type(i) is int and i >= 0 for i in row):
            raise request.damaged(None, f"{shape}, but {quote(node)} has {quote(row)}")
        limits.check_columns(request.path, None, max(row, default=0) + 1)
    return lists
