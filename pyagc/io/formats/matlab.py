"""MATLAB files: an adjacency matrix, features and labels, found by their usual names."""

import re
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.io import text
from pyagc.io.formats import mat5, mat73, stored_edges
from pyagc.io.formats.request import Request, listed
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_ADJACENCY = re.compile(r"[awg]|adj.*|net(work)?|graph|homo")
_FEATURES = re.compile(r"x|fea.*|attr.*|f|content")
_LABELS = re.compile(
    r"gnd|(node_?|true_?)?labels?|y|groups?|class(es)?|gt|(ground_?)?truth|communit(y|ies)"
)
_IDS = re.compile(r"(node_?)?(ids?|names?)")
_SPLITS = re.compile(r".*(train|val(id)?(_|$)|test|mask|idx).*")
# The columns of local_info in the Facebook100 files: codes, with 0 for missing.
_LOCAL_INFO = ("status", "gender", "major", "minor", "dorm", "year", "high_school")


def _named(pattern: re.Pattern[str], variables: dict[str, Any]) -> list[str]:
    """The variables whose name, or whose field's name, has this meaning."""
    return [n for n in variables if pattern.fullmatch(re.sub(r".*\.|\{.*", "", n).lower())]


def _is_matrix(value: Any) -> bool:
    return bool(value.ndim == 2 and min(value.shape) > 1)


def _adjacency(request: Request, variables: dict[str, Any]) -> str:
    square = {n: v for n, v in variables.items() if _is_matrix(v) and v.shape[0] == v.shape[1]}
    if request.options.sheet in variables:
        return str(request.options.sheet)
    matrices = {name: value for name, value in variables.items() if _is_matrix(value)}
    others = {*_named(_FEATURES, square), *_named(_LABELS, square)}
    names = (
        _named(_ADJACENCY, square)
        or [name for name in square if name not in others]
        or _named(_ADJACENCY, matrices)
    )
    if not names:
        shapes = (f"{quote(n, 20)} {'×'.join(map(str, v.shape))}" for n, v in variables.items())
        raise request.error(
            None,
            f"it holds no square matrix of edges ({', '.join(list(shapes)[:10]) or 'no arrays'})",
            "Save the adjacency matrix as A; for a graph object G that is A = adjacency(G)",
        )
    return names[request.choose_graph(names)]


def read_matlab(request: Request) -> Parsed:
    """Read a ``.mat`` file. Nodes are numbered from 1 unless it names them."""
    version = mat73 if text.head(request.path, 10) == b"MATLAB 7.3" else mat5
    variables = version.read_variables(request)
    name = _adjacency(request, variables)
    parsed = stored_edges.matrix_graph(request, variables.pop(name), quote(name), first_id=1)
    n_nodes, roles = parsed.n_nodes, [f"{quote(name)} gives the edges"]
    per_node = {name: value for name, value in variables.items() if n_nodes in value.shape}

    asked = [name for name in per_node if name.lower() == (request.label or "").lower()]
    labels = _named(_LABELS, per_node)
    if asked or labels:
        name = (asked or labels)[0]
        values = per_node[name]
        values = values if values.shape[0] == n_nodes else values.T
        parsed.labels = stored_edges.class_labels(request, values, name, n_nodes)
        if parsed.labels is not None:
            parsed.label_name = name
            roles.append(f"{quote(name)} the labels")
    per_node = {name: value for name, value in per_node.items() if name not in (*asked, *labels)}

    if name := next((n for n in _named(_FEATURES, per_node) if per_node[n].ndim == 2), ""):
        values = per_node.pop(name)
        values = values if values.shape[0] == n_nodes else values.T
        parsed.matrix = stored_edges.numeric_matrix(request, values, quote(name))
        roles.append(f"{quote(name)} the features")
    vectors = {name: value for name, value in per_node.items() if np.prod(value.shape) == n_nodes}
    if name := next(iter(_named(_IDS, vectors)), ""):
        ids = [_id(value) for value in _dense(per_node[name]).ravel()]
        if len(set(ids) - {""}) == n_nodes:
            parsed.ids = np.array(ids, object)
            del per_node[name]
            roles.append(f"{quote(name)} the ids")
    if "local_info" in per_node and per_node["local_info"].shape == (n_nodes, len(_LOCAL_INFO)):
        codes = pd.DataFrame(_dense(per_node.pop("local_info")), columns=_LOCAL_INFO)
        parsed.table = codes.map(lambda code: _id(code) if code else None).astype("category")
        roles.append("'local_info' the columns")

    request.info.note(f"Of the variables, {', '.join(roles)}.")
    if per_node:
        routine = {*_named(_SPLITS, per_node), *_named(_IDS, per_node)}
        request.info.note(
            f"Not used: {listed(list(per_node))}. "
            "Features are read from one variable, called X or fea.",
            warning=len(routine) < len(per_node),
        )
    if others := [name for name in labels if name != parsed.label_name]:
        request.info.note(f"Other labels, for {spell('label')}: {listed(others)}.")
    misshapen = {name: value for name, value in variables.items() if n_nodes not in value.shape}
    for role, found in (_FEATURES, parsed.matrix), (_LABELS, parsed.labels):
        if found is None and (names := _named(role, misshapen)):
            sentence = f"Left out, since there is not a row for each node: {listed(names)}."
            request.info.note(sentence, warning=True)
    return parsed


def _dense(value: Any) -> np.ndarray:
    return value.toarray() if sp.issparse(value) else value


def _id(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else str(value).removesuffix(".0")
