"""The estimator's answers about single nodes."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator.editing import Editing
from pyagc.estimator.fitted import Fitted
from pyagc.explain.members import node_captions
from pyagc.explain.similar import most_similar
from pyagc.explain.why import Basis, Why, explain_node
from pyagc.graph import Graph
from pyagc.ops.modes import default_modes
from pyagc.ops.row_math import read_rows
from pyagc.partition.editing.router import Router
from pyagc.utils.errors import InputError, quote
from pyagc.utils.memory import blocks

_BLOCK_COSTS, _LAST = 2**21, 1e30


class Questions(Editing):
    """The part of :class:`~pyagc.GraphClusterer` that answers questions about a node."""

    @default_modes()
    def why(self, node: Any, *, graph: Any = None) -> Why:
        """The node's cluster and the runner-up, and what speaks for each. It prints well.

        Args:
            node: Its id.
            graph: The training graph, which a loaded model needs once.
        """
        self._prepare(graph)
        read, fitted = self._training_graph(None), self._fitted
        row, level = fitted.roster.row(node), fitted.partition.current
        runner_up = int(runners_up(fitted, np.array([row]))[0]) if level.n_clusters > 1 else None
        confidence = float(level.confidence[row])
        basis = _basis(fitted, read, row)
        return explain_node(read, level.labels, row, runner_up, confidence, self.names_, basis)

    @default_modes()
    def similar(self, node: Any, n: int = 10, *, graph: Any = None) -> pd.DataFrame:
        """The `n` nodes nearest to `node` in the embedding, as a frame.

        Its columns are ``node``, ``cluster`` and ``similarity``, which is 1 for an equal node and
        0 for one that is no nearer than usual. Nodes that have names or text also get ``text``.
        """
        check_is_fitted(self)
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n must be a whole number from 1, not {n!r}.", option="n")
        self._prepare(graph)
        roster, labels = self._fitted.roster, self._fitted.partition.current.labels
        rows, similarity = most_similar(self.embedding_, roster.row(node), int(n))
        nodes = roster.ids[rows].tolist()
        frame = pd.DataFrame({"node": nodes, "cluster": labels[rows], "similarity": similarity})
        if self.graph_ is not None:
            pairs = zip(node_captions(self.graph_, rows), map(str, nodes), strict=True)
            text = ["" if shown == id_ else shown.removeprefix(f"{id_}: ") for shown, id_ in pairs]
            frame = frame.assign(text=text) if any(text) else frame
        return frame


def runners_up(fitted: Fitted, rows: np.ndarray) -> np.ndarray:
    """The next best cluster of some nodes; their own, if there is no other.

    It is by the rule that predicts; or by a like one, where that is a head.
    """
    curation, partition = fitted.curation, fitted.partition
    labels, numbers = partition.current.labels, partition.current.numbers
    found = labels[rows]
    if len(numbers) == 1:
        return found
    if curation.router is not None:
        boundaries = curation.router.at(partition.level)
    elif (own := fitted.assignment.partition.levels[partition.level].boundaries) is not None:
        boundaries = own
    else:
        boundaries = Router.fit(curation.embedding, labels, [labels], partition.pinned).at(0)
    for part in blocks(len(rows), max(_BLOCK_COSTS // partition.current.next_number, 1)):
        known = boundaries.costs(read_rows(curation.embedding, rows[part]))
        # A cluster of a few pinned nodes has no boundary, and comes last.
        costs = np.full((len(known), partition.current.next_number), _LAST)
        costs[:, : known.shape[1]] = known.clip(max=_LAST)
        costs[np.arange(len(costs)), found[part]] = np.inf
        found[part] = numbers[costs[:, numbers].argmin(axis=1)]
    return found


def _basis(fitted: Fitted, graph: Graph, row: int) -> Basis:
    method, plan, hints = fitted.method, fitted.output.details, fitted.curation.hints
    features = method.uses_features and (graph.n_features > 0 or "relation_weights" in plan)
    edges = method.uses_edges
    if "structure" in plan:  # The recipe of auto says what it used.
        features = features and plan["structure"] < 1
        edges = bool(plan["structure"] or plan["hops"] or plan["pooling"])
    if hints is not None and len(hints.rows):  # Known groups spread by both.
        features, edges = method.uses_features and graph.n_features > 0, True
    return Basis(features, edges, plan.get("column_shares", {}), _how_placed(fitted, row))


def _how_placed(fitted: Fitted, row: int) -> str | None:
    if row not in fitted.partition.pinned:
        return None
    hints, (node,) = fitted.curation.hints, fitted.roster.plain(np.array([row]))
    if hints is None or any(node in edit.get("nodes", ()) for edit in fitted.curation.edits):
        return "It was moved here by an edit."
    if len(groups := hints.groups[hints.rows == row]):
        return f"It was given as known, in the group {quote(hints.names[groups[0]])}."
    return "It was placed to honour a pair."
