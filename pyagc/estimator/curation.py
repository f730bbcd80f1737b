"""What people have made of the clusters that a method found."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyagc.estimator.edit_list import ENVELOPE, Edit, as_document
from pyagc.estimator.roster import Roster
from pyagc.graph import Graph
from pyagc.partition.editing.router import Router
from pyagc.partition.memberships import Overlap
from pyagc.partition.nested import Partition
from pyagc.partition.overlap import UNKNOWN
from pyagc.partition.steering.hints import Hints
from pyagc.partition.steering.taught import TaughtView, with_columns
from pyagc.utils.state import State


@dataclass(frozen=True, eq=False)
class Curation:
    """The clusters as the user sees them. The method's own stay untouched beside them.

    Attributes:
        partition: The clusters after hints, edits and updates.
        embedding: The method's, and beside it the columns of `taught`.
        roster: The nodes' ids, unless the model was saved without them.
        router: What leads from the method's clusters to these, unless they are the same.
        hints: What the user knew.
        taught: What was learnt from many known nodes.
        edits: All edits, in order.
        steps: For the edits that can be undone, what differed before each.
        overlap: The memberships that were last worked out.
    """

    partition: Partition
    embedding: np.ndarray
    roster: Roster | None
    router: Router | None = None
    hints: Hints | None = None
    taught: TaughtView | None = None
    edits: tuple[Edit, ...] = ()
    steps: tuple[State, ...] = ()
    overlap: Overlap | None = None

    def routed(self, partition: Partition, found: Partition) -> Self:
        """With `partition`, and the way to it from the clusters that the method `found`."""
        router = None
        if not _same_labels(partition, found):
            levels = [level.labels for level in partition.levels]
            router = Router.fit(self.embedding, found.levels[-1].labels, levels, partition.pinned)
        return replace(self, partition=partition, router=router)

    def changed(self, partition: Partition, found: Partition, fresh: int | None = None) -> Self:
        """:meth:`routed`, with a new confidence in each cluster whose members changed.

        The level `fresh` has its own already.
        """
        earlier = self.partition
        if partition.pinned is earlier.pinned and _same_labels(partition, earlier):
            return replace(self, partition=partition)
        routed, levels = self.routed(partition, found), []
        for number, (level, was) in enumerate(zip(partition.levels, earlier.levels, strict=True)):
            differs = level.labels != was.labels
            differs[partition.pinned] = False
            touched = np.union1d(level.labels[differs], was.labels[differs])
            rows = np.flatnonzero(np.isin(level.labels, touched))
            confidence = level.confidence.copy()
            if number != fresh and routed.router is not None:
                lead = routed.router.confidence(self.embedding, rows, level.labels[rows], number)
                confidence[rows] = lead
            confidence[partition.pinned] = 1
            levels.append(replace(level, confidence=confidence))
        return replace(routed, partition=replace(partition, levels=tuple(levels)))

    def edited(self, edit: Edit, partition: Partition, found: Partition) -> Self:
        """After `edit`, which gave `partition`."""
        after = self.changed(partition, found)
        step = self.partition.state().against(after.partition.state())
        return replace(after, edits=(*self.edits, edit), steps=(*self.steps, step))

    def undone(self, found: Partition) -> Self:
        """As before the last edit, at the level that is in use now."""
        earlier = Partition.from_state(self.steps[-1].restored(self.partition.state()))
        before = self.routed(earlier.at(self.partition.level), found)
        return replace(before, edits=self.edits[:-1], steps=self.steps[:-1])

    def with_pins(
        self, graph: Graph, embedding: np.ndarray, labels: np.ndarray, confidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A prediction for `graph`, in which the nodes that the user placed are where they were."""
        pinned = self.partition.pinned
        if len(pinned) and self.roster is not None:
            rows = Roster.of(graph).find(self.roster.ids[pinned])
            there = rows != UNKNOWN
            labels[rows[there]] = self.partition.current.labels[pinned[there]]
            confidence[rows[there]] = 1
        return embedding, labels, confidence

    def state(self, found: Partition) -> State:
        """What :meth:`from_state` needs."""
        state = State({"edits": as_document(self.edits), "n_steps": len(self.steps)})
        state.put("partition", self.partition.state().against(found.state()))
        for name in ("roster", "router", "hints", "taught", "overlap"):
            if (part := getattr(self, name)) is not None:
                state.put(name, part.state())
        if self.taught is not None:
            state.arrays["taught_columns"] = self.embedding[:, -len(self.taught.bias) :]
        for number, step in enumerate(self.steps):
            state.put(f"step{number}", step)
        return state

    @classmethod
    def from_state(
        cls, state: State, found: Partition, embedding: np.ndarray, memory_limit: int | None
    ) -> Self:
        """The curation that gave `state`, of the clusters that were `found` in `embedding`."""
        meta = state.meta
        if "taught" in meta:
            embedding = with_columns(embedding, state.arrays["taught_columns"], memory_limit)
        listed = meta["edits"]
        return cls(
            Partition.from_state(state.part("partition").restored(found.state())),
            embedding,
            Roster.from_state(state.part("roster")) if "roster" in meta else None,
            Router.from_state(state.part("router")) if "router" in meta else None,
            Hints.from_state(state.part("hints")) if "hints" in meta else None,
            TaughtView.from_state(state.part("taught")) if "taught" in meta else None,
            tuple(ENVELOPE.open(listed["edits"], listed["format_version"], "The model's edits")),
            tuple(state.part(f"step{number}") for number in range(meta["n_steps"])),
            Overlap.from_state(state.part("overlap")) if "overlap" in meta else None,
        )


def _same_labels(first: Partition, second: Partition) -> bool:
    ours, theirs = ([level.labels for level in each.levels] for each in (first, second))
    return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))
