"""Clusters through time."""

import time as clock
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from numbers import Real
from typing import Any

import numpy as np

from pyagc.estimator.clusterer import SAVED_PARAMETERS, GraphClusterer
from pyagc.estimator.curation import Curation
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.history import History, Step, Tracking
from pyagc.estimator.inputs import as_graph
from pyagc.estimator.preflight import check_graph, check_k, make_runtime, method_settings
from pyagc.estimator.updating import with_confidence
from pyagc.explain import describe_clusters
from pyagc.graph import Graph
from pyagc.graph.windows import DatedGraph, Width, Window, remembered, with_edges
from pyagc.io import ReadOptions
from pyagc.io.dated import read_dated
from pyagc.methods import get_method
from pyagc.ops.modes import default_modes
from pyagc.partition.editing.following import Follower, Snapshot
from pyagc.partition.nested import Level, Partition
from pyagc.partition.overlap import UNKNOWN
from pyagc.utils.errors import InputError, warn
from pyagc.utils.progress import progress
from pyagc.utils.spelling import spell

# A window whose nodes have few neighbours cannot show groups alone, and needs more of the past.
_DEGREES, _MEMORIES = (4, 12), (0.55, 0.0)
_MOST_MEMORY = 0.95
# The nodes' columns never change and would hide what does, so they only help out sparse windows.
_DEGREES_ALONE, _STRUCTURES = (4, 8), (0.7, 1.0)


def track(
    source: Any,
    time: str,
    window: Any,
    nodes: Any = None,
    n_clusters: int | None = None,
    *,
    memory: float | None = None,
    method: str = "auto",
    settings: dict[str, Any] | None = None,
    effort: str = "default",
    random_state: int | None = 0,
    verbose: bool = True,
    label: str | None = None,
    **options: Any,
) -> Tracking:
    """Cut dated edges into windows, and follow their clusters under stable numbers.

    Args:
        source: An edge table with a time for each row: a file, a folder or a DataFrame.
        time: Its column of times, which are numbers or dates.
        window: The length of a window: a number in the column's unit, or a duration such as
            ``"7D"`` or ``"1M"``.
        nodes: A table of node attributes, which hold at all times.
        n_clusters: How many clusters each window is cut into, or None to have it chosen.
        memory: How much the last window's edges count in the next, from 0 to 0.95. By default it
            is more for sparse windows. With 0, a change need not last for two windows either.
        method: As for :class:`GraphClusterer`.
        settings: Likewise.
        effort: Likewise.
        random_state: Likewise.
        verbose: Likewise.
        label: The column of `nodes` that holds true classes, to score each window by.
        **options: The fields of :class:`~pyagc.io.ReadOptions`.

    Example:
        Two teams of six write to each other on three days:

        >>> from itertools import combinations
        >>> import pandas as pd
        >>> pairs = [*combinations("abcdef", 2), *combinations("uvwxyz", 2)]
        >>> rows = [(*pair, f"2026-03-0{day}") for day in (2, 3, 5) for pair in pairs]
        >>> mail = pd.DataFrame(rows, columns=["source", "target", "date"])
        >>> found = track(mail, time="date", window="1D")
        >>> found.timeline.groupby("window")["cluster"].nunique().to_dict()
        {0: 2, 1: 2, 3: 2}
        >>> found.events.empty
        True
    """
    width = Width.parse(window)
    model = GraphClusterer(
        n_clusters, method, random_state, settings=settings, effort=effort, verbose=verbose
    )
    dated = read_dated(source, time, width, nodes, None, label, ReadOptions.from_keywords(options))
    return follow_clusters(dated, width, model, memory)


@default_modes()
def follow_clusters(
    dated: DatedGraph, width: Width, model: GraphClusterer, memory: float | None
) -> Tracking:
    """Fit each window as `model` would. `model` ends as a fit of the last, in tracked numbers."""
    start, whole = clock.perf_counter(), as_graph(dated.graph)
    if memory is not None and not (isinstance(memory, Real) and 0 <= memory <= _MOST_MEMORY):
        message = f"{spell('memory')} is a number from 0 to {_MOST_MEMORY}; got {memory!r}."
        raise InputError(message, option="memory")
    check_k(model.n_clusters, whole.n_nodes)
    if not (windows := list(dated.windows(width))):
        raise InputError("No edge joins two different nodes. Check the columns of the ends.")
    if len(windows) == 1:
        warn(f"All edges fall into one window. Choose a shorter {spell('window')}.")
    confirms = memory != 0
    memory = _by_degree(windows, _DEGREES, _MEMORIES) if memory is None else float(memory)
    follower, history = Follower(np.full(whole.n_nodes, UNKNOWN)), History(whole, memory)
    fits = pairwise(chain(_fits(whole, windows, memory, model), [None]))
    for window, (now, ahead) in zip(windows, fits, strict=True):
        assert now is not None
        graph, fitted, snapshot = now
        matching = follower.follow(snapshot, ahead[2] if ahead and confirms else None)
        level = _level(matching.labels, snapshot.found.current, matching.next_number, history.names)
        history.names |= _new_names(graph, snapshot, level)
        history.steps.append(Step.of(window, follower.labels, matching))
    partition, found = Partition((replace(level, made=dict(history.names)),)), fitted.partition
    curation = Curation(partition, snapshot.embedding, fitted.roster).routed(partition, found)
    parameters = {name: getattr(model, name) for name in SAVED_PARAMETERS}
    fitted = replace(fitted, curation=with_confidence(curation, found))
    model._conclude(fitted, graph, None, start, parameters, {})
    return history.tracking(model)


def _by_degree(windows: list[Window], degrees: Sequence[int], values: Sequence[float]) -> float:
    """The value for as many neighbours as a node has in a typical window."""
    degree = np.median([window.edges.nnz / len(window.nodes) for window in windows])
    return round(float(np.interp(degree, degrees, values)), 2)


def _fits(
    whole: Graph, windows: list[Window], memory: float, model: GraphClusterer
) -> Iterator[tuple[Graph, Fitted, Snapshot]]:
    method = get_method(model.method)
    settings = method_settings(method, model.encoder, model.settings)
    if method.name == "auto" and whole.features is not None and settings["structure"] is None:
        settings["structure"] = _by_degree(windows, _DEGREES_ALONE, _STRUCTURES)
    runtime = make_runtime(model.get_params(deep=False))
    check_graph(method, settings, whole)
    quiet = replace(runtime, progress=False)
    with progress("Tracking", len(windows), runtime.progress) as advance:
        for at, window in enumerate(windows):
            part, rows = with_edges(whole, remembered(windows, at, memory))
            graph, k = as_graph(part), model.n_clusters and min(model.n_clusters, len(rows))
            present = np.isin(rows, window.nodes)
            fitted = Fitted.train(method, settings, quiet, graph, k)
            snapshot = Snapshot(rows, present, fitted.output.embedding, fitted.partition)
            yield graph, fitted, snapshot
            advance(1)


def _level(labels: np.ndarray, found: Level, count: int, names: dict[int, str]) -> Level:
    """The tracked clusters, each as stable as its members' were in the window's own fit."""
    sizes = np.bincount(labels, minlength=count)
    sums = np.bincount(labels, found.stability[found.labels], count)
    stability = np.divide(sums, sizes, out=np.full(count, np.nan), where=sizes > 0)
    return Level(labels, found.confidence, stability, made=names)


def _new_names(graph: Graph, snapshot: Snapshot, level: Level) -> dict[int, str]:
    """A cluster is named in its first window, and keeps that name."""
    if set(level.numbers.tolist()) <= set(level.made):
        return {}
    figures = snapshot.embedding, level.confidence, level.stability
    description = describe_clusters(graph, level.labels, *figures, names=level.made)
    return dict(zip(description["cluster"].tolist(), description["name"], strict=True))
