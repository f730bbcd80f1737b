"""``report.html``: one file that needs no network."""

import os
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from pyagc._version import __version__
from pyagc.estimator import GraphClusterer
from pyagc.estimator.history import Tracking
from pyagc.explain import traits
from pyagc.graph.census import schema
from pyagc.graph.typed import TypedGraph
from pyagc.report import charts, flow, palette, plain_words
from pyagc.report.bundle import bundle
from pyagc.report.node_map import MOST_NODES
from pyagc.report.packing import to_json
from pyagc.report.payload import Payload
from pyagc.report.result import Confusion, graph_of
from pyagc.utils.atomic import atomic_file
from pyagc.utils.errors import InputError
from pyagc.utils.plural import counted

_MOST_COLUMNS = 200
_MOST_IN_NOTEBOOK = 10_000  # Nodes. A notebook saves what it shows.


def write_report(
    model: GraphClusterer | Tracking,
    path: str | os.PathLike[str],
    description: pd.DataFrame | None = None,
    *,
    rows: bool = True,
) -> None:
    """Write a page to explore and correct the clusters in. It appears whole or not at all.

    Args:
        model: A fitted model, or what :func:`~pyagc.track` gave.
        path: The HTML file. An earlier one is replaced.
        description: What ``model.describe()`` gave, perhaps with names of your own in ``name``.
        rows: Whether the page holds the nodes' columns. It always holds their ids and edges.

    Example:
        >>> edges = pd.DataFrame({"source": list("abcdefc"), "target": list("bcaefdd")})
        >>> write_report(GraphClusterer(2, "leiden").fit(edges), "report.html")
    """
    files = graph_of(model.model if isinstance(model, Tracking) else model).info.files
    if os.path.exists(path) and any(file.exists() and file.samefile(path) for file in files):
        message = f"{path} is a file that the graph was read from. Choose another name."
        raise InputError(message, option="path")
    page = _render(model, description, rows, MOST_NODES)
    with atomic_file(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


@dataclass(frozen=True, repr=False)
class Framed:
    """A page, which a notebook shows in a frame of its own."""

    page: str
    height: int

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{self.height:d}px;border:0"
        return f'<iframe title="Clusters" style="{style}" srcdoc="{escape(self.page)}"></iframe>'


def explore(model: GraphClusterer | Tracking, *, rows: bool = True, height: int = 760) -> Framed:
    """The page, for a notebook, with 10,000 nodes at most. A model at the end of a cell shows it.

    Args:
        model: As for :func:`write_report`.
        rows: Likewise.
        height: In pixels.
    """
    page = _render(model, None, rows, _MOST_IN_NOTEBOOK)
    return Framed(page.encode(errors="replace").decode(), height)


def _render(
    result: GraphClusterer | Tracking, description: pd.DataFrame | None, rows: bool, most_nodes: int
) -> str:
    tracking = result if isinstance(result, Tracking) else None
    model = result.model if isinstance(result, Tracking) else result
    graph = graph_of(model)
    model._prepare(None)
    description = model.describe() if description is None else description
    description = description.iloc[np.argsort(description["cluster"].to_numpy())]
    sizes = np.unique(model._fitted.partition.current.labels, return_counts=True)
    if not np.array_equal(description[["cluster", "size"]].T, sizes):
        message = "The description is of other clusters. Pass all of model.describe()."
        raise InputError(message, option="description")
    payload = Payload.of(model, graph, description, rows, most_nodes)
    tried = sorted(model.k_scores_)
    context: dict[str, Any] = {
        "source": _source_name(graph.info.files),
        "model": model,
        "metrics": model.metrics_,
        "graph": graph,
        "schema": schema(graph) if isinstance(graph, TypedGraph) else None,
        "columns": graph.info.columns[:_MOST_COLUMNS],
        "tracking": tracking,
        "stream": tracking and flow.Flow.of(tracking),
        "confusion": Confusion.count(graph, model.labels_) if rows else None,
        "k_chart": charts.line_chart(tried, [model.k_scores_[k] for k in tried], log_x=True),
        "loss_chart": charts.line_chart(range(1, len(model.history_) + 1), model.history_),
        "cuts": payload.cuts,
        "data": payload.data | ({"earlierEdits": None} if tracking else {}),
    }
    return _environment().get_template("report.html").render(context)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pyagc.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(palette=palette, summary=plain_words, charts=charts, flow=flow)
    environment.globals.update(version=__version__, bundle=bundle)
    environment.filters.update(
        json=to_json, counted=counted, shorten=traits.shorten, thousands="{:,}".format
    )
    return environment


def _source_name(files: list[Path]) -> str:
    """The one file that was read, or the folder of several."""
    if len(files) < 2:
        return files[0].name if files else ""
    folder = files[0].resolve().parent
    return folder.parent.name if folder.name == "raw" else folder.name
