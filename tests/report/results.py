"""Fitted models with clusters of the test's choosing."""

import numpy as np
import pandas as pd

from pyagc import GraphClusterer
from pyagc.estimator.assignment import Assignment
from pyagc.estimator.clusterer import SAVED_PARAMETERS
from pyagc.estimator.curation import Curation
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.inputs import fingerprint
from pyagc.estimator.roster import Roster
from pyagc.estimator.scores import score_levels
from pyagc.graph import Adjacency, Graph
from pyagc.methods import Output, get_method
from pyagc.partition.nested import Level, Partition
from pyagc.utils.runtime import Runtime
from tests.explain.people import embedding_of, graph_of, people

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "<!--<script>",
    "{{ 7*7 }} $\\nope{$ &amp;",
]


def fitted(graph, labels, embedding=None, warnings=(), history=(), k_scores=None, others=()):
    """`others` are further levels, all nested."""
    embedding = embedding_of(labels) if embedding is None else embedding
    nested, confidence = (
        sorted([labels, *others], key=max),
        np.linspace(0, 1, len(labels), dtype="f"),
    )
    levels = tuple(Level(each, confidence, np.linspace(1, 0.5, max(each) + 1)) for each in nested)
    at = [each is labels for each in nested].index(True)
    partition = Partition(levels, at, at, k_scores=k_scores or {})
    method, model = get_method("auto"), GraphClusterer()
    output = Output(embedding, None, list(history), {"summary": "Clustered as the test wished."})
    curation = Curation(partition, embedding, Roster.of(graph))
    parts = method.procedure({}, Runtime()), output, Assignment(partition), curation
    fit = Fitted(method, *parts, graph.transformer, graph.n_features, fingerprint(graph), None)
    metrics = score_levels(graph, partition) | {
        "seconds": 1.0,
        "method": "auto",
        "settings": {"n_clusters": None},
        "warnings": list(warnings),
    }
    model._keep(fit, graph, metrics, {name: getattr(model, name) for name in SAVED_PARAMETERS})
    return model


def bare(n, k, edges=True, **fields):
    """`k` clusters of `n` nodes without attributes."""
    labels, source = np.arange(n) % k, np.arange(n if edges else 0)
    target = (source + np.where(source % 7, k, 1 + source % 3)) % n
    return fitted(Graph(Adjacency.from_edges(source, target, None, n), **fields), labels)


def staff():
    """Three teams of 40, each of two halves; the first two teams make a division."""
    table, group = people(40)
    table.loc[45, "full name"] = "Zoë Åberg"
    halves = 2 * group + (np.arange(120) % 40 >= 22)
    embedding = embedding_of(group) + 0.3 * embedding_of(halves)
    levels = group // 2, halves
    return fitted(graph_of(table, group), group, embedding, (), [3, 2, 1], {2: 0.1, 3: 0.5}, levels)


def hostile():
    """Markup in the ids, a column's name, its values, the classes, a note and a warning."""
    group = np.repeat(np.arange(4), 20)
    values = np.array(HOSTILE)[group]
    ids = ["=1+1", "-5", *(f"{value}{i}" for i, value in enumerate(values[2:]))]
    table = pd.DataFrame({"id": ids, "<b>$\\x$": values, "kind": values})
    graph = graph_of(table, group, "kind")
    graph.info.notes.append(HOSTILE[0])
    return fitted(graph, group, warnings=HOSTILE[1:2])
