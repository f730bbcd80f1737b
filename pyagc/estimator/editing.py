"""The estimator's edits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator.edit_list import Edit, new_edits
from pyagc.estimator.edits import apply_edit
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.outcome import Results
from pyagc.estimator.scores import without_stale
from pyagc.ops.modes import default_modes
from pyagc.partition.overlap import plurality
from pyagc.utils.errors import InputError, warn


class Editing(Results):
    """The part of :class:`~pyagc.GraphClusterer` that changes clusters after a fit.

    Each edit is made at the level in use, and returns the model. A cluster is named by its number
    or by its name. `graph` is the training graph, which a loaded model then keeps.
    """

    def split(self, cluster: int | str, into: int | str = 2, *, graph: Any = None) -> Self:
        """Cut a cluster into parts. The largest keeps its number, and the others get new ones.

        `into` is how many, or ``"next_level"`` for its parts at the next finer level.
        """
        return self.apply_edits([{"op": "split", "cluster": cluster, "into": into}], graph=graph)

    def merge(self, *clusters: Any, graph: Any = None) -> Self:
        """Join two or more clusters under the number of the first."""
        listed = clusters[0] if len(clusters) == 1 else clusters
        return self.apply_edits([{"op": "merge", "clusters": listed}], graph=graph)

    def rename(self, names: Mapping[Any, str | None], *, graph: Any = None) -> Self:
        """Name clusters, as in ``{2: "Night shift"}``. None brings back a name from its traits."""
        return self.apply_edits([{"op": "rename", "names": names}], graph=graph)

    def move(self, nodes: Any, to: int | str, *, graph: Any = None) -> Self:
        """Put a node or a list of nodes into a cluster, where they stay in later predictions."""
        return self.apply_edits([{"op": "move", "nodes": nodes, "to": to}], graph=graph)

    @default_modes()
    def undo(self) -> Self:
        """Take back the last edit. It can be repeated, also after saving, back to the last fit."""
        self._prepare(None)
        curation = self._fitted.curation
        if not curation.steps:
            since = " since the last update" if curation.edits else ""
            raise InputError(f"There is no edit to undo{since}.")
        undone = curation.undone(self._fitted.assignment.partition)
        self._keep_edited(replace(self._fitted, curation=undone))
        return self

    @default_modes()
    def apply_edits(self, edits: Any, *, graph: Any = None) -> Self:
        """Make several edits, all or none.

        Args:
            edits: Another model's ``edits_``, or the path of an ``edits.json``. If they begin
                with all of this model's own, those are not made again.
            graph: The training graph.
        """
        self._prepare(graph)
        listed = new_edits(edits, self._fitted.curation.edits)
        self._keep_edited(_after(self._fitted, listed))
        return self

    def _prepare(self, graph: Any) -> None:
        """Keep `graph`, and make edits of any changes by hand to ``labels_``."""
        check_is_fitted(self)
        labels = np.asarray(self.labels_)
        self._attach(graph)
        level = self._fitted.partition.current
        if np.array_equal(labels, level.labels):
            return
        roster = self._fitted.curation.roster
        is_moves = labels.shape == level.labels.shape and np.isin(labels, level.numbers).all()
        if roster is None or not is_moves:
            warn(
                "labels_ was changed by hand in a way that the model cannot keep. Use split, merge "
                "and move instead."
            )
            return
        homes, ended = plurality(level.labels, labels), np.setdiff1d(level.numbers, labels)
        merges = [{"op": "merge", "clusters": [homes[cluster], cluster]} for cluster in ended]
        merged = np.where(np.isin(level.labels, ended), homes[level.labels], level.labels)
        moved = np.flatnonzero(labels != merged)
        moves = [
            {"op": "move", "nodes": roster.ids[moved[labels[moved] == to]], "to": int(to)}
            for to in np.unique(labels[moved])
        ]
        self._keep_edited(_after(self._fitted, merges + moves))

    def _keep_edited(self, fitted: Fitted) -> None:
        metrics = without_stale(self.metrics_, self._fitted.partition, fitted.partition)
        self._keep(fitted, self.graph_, metrics, self._parameters)


def _after(fitted: Fitted, edits: list[Edit]) -> Fitted:
    for number, edit in enumerate(edits, 1):
        try:
            fitted = apply_edit(fitted, edit)
        except InputError as error:
            if len(edits) == 1:
                raise
            message = f"Edit {number} ({edit['op']}) failed, so none was made: {error}"
            raise InputError(message, kind=error.kind, option=error.option) from error
    return fitted
