"""A new fit under the numbers, names and edits of an earlier one."""

from dataclasses import replace

import numpy as np

from pyagc.estimator.changes import Changes
from pyagc.estimator.curation import Curation
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.roster import Roster
from pyagc.estimator.typed_input import transformers_of
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.partition.editing.edits import rename
from pyagc.partition.editing.matching import Matching
from pyagc.partition.editing.nesting import relabelled
from pyagc.partition.nested import Partition
from pyagc.partition.overlap import UNKNOWN
from pyagc.partition.steering.hints import Hints
from pyagc.partition.steering.later import found_groups, news
from pyagc.partition.steering.steer import has_many
from pyagc.partition.steering.taught import TaughtView
from pyagc.utils.errors import InputError, quote, warn

_FEW_SHARED = 0.2
_LISTED = 6
_DROPPED = "dropped"


def shared_rows(earlier: Roster, graph: Graph) -> np.ndarray:
    """For each node of `graph`, its row in the `earlier` graph or ``UNKNOWN``."""
    now = Roster.of(graph)
    rows = earlier.find(now.ids)
    shared = int(np.count_nonzero(rows != UNKNOWN))
    ids = f"The ids were like {quote(earlier.ids[0])}, and now are like {quote(now.ids[0])}."
    if not shared:
        raise InputError(
            f"This graph has no node in common with the model's, so no cluster can go on. {ids} "
            "Give the nodes the same ids, or fit a new model.",
            option="graph",
        )
    if graph.ids is None and len(rows) < len(earlier.ids):
        warn(
            "The graph has no ids and has lost nodes, so its nodes are matched by position. "
            "Unless those were the last ones, give the nodes ids."
        )
    if shared < _FEW_SHARED * min(len(rows), len(earlier.ids)):
        warn(f"Only {shared:,} nodes are in both graphs, so few clusters will go on. {ids}")
    return rows


def warn_of_other_columns(old: Fitted, graph: Graph) -> None:
    """Say so if `graph` has features from other columns than the model had."""
    then, now = (
        {column.name for each in transformers if each for column in each.columns if column.used}
        for transformers in (
            [old.transformer, *old.type_transformers.values()],
            [graph.transformer, *transformers_of(graph).values()],
        )
    )
    said = [
        f"{', '.join(map(quote, sorted(names)[:_LISTED]))} {verb}"
        for names, verb in ((now - then, "did not count before"), (then - now, "no longer"))
        if names
    ]
    if said:
        warn(
            f"Other columns give features than last time: {'; '.join(said)}. If that is not meant, "
            "read the graph with the same options."
        )


def without_lost_names(old: Fitted, graph: Graph) -> Fitted:
    """`old` without its names from traits, if they may quote a column that `graph` has lost."""
    transformers = [old.transformer, *old.type_transformers.values()]
    then = {c.name: c.role for each in transformers if each for c in each.columns}
    tables = graph.types.values() if isinstance(graph, TypedGraph) else [graph]
    now = {c.name: c.role for each in tables for c in each.info.columns}
    lost = [name for name in {*then, *now} if now.get(name, _DROPPED) == _DROPPED]
    if all(then.get(name) == _DROPPED for name in lost):
        return old
    levels = tuple(replace(level, made={}) for level in old.partition.levels)
    partition = replace(old.partition, levels=levels)
    return replace(old, curation=replace(old.curation, partition=partition))


def updated(
    old: Fitted, fresh: Fitted, graph: Graph, old_rows: np.ndarray, known: Hints | None
) -> tuple[Fitted, Changes]:
    """`fresh`, the fit of `graph`, with the clusters of `old`. `known` replaces the known nodes."""
    was, found = old.curation, fresh.assignment.partition
    new_rows = np.full(len(old.roster.ids), UNKNOWN)
    new_rows[old_rows[old_rows != UNKNOWN]] = np.flatnonzero(old_rows != UNKNOWN)
    carried = _carried(was.partition, old_rows, new_rows)
    earlier_hints = None if was.hints is None else was.hints.carried(new_rows)
    hints = earlier_hints if known is None else known
    if known is not None and earlier_hints is not None:
        hints = replace(known, together=earlier_hints.together, apart=earlier_hints.apart)

    embedding, taught = fresh.output.embedding, None
    if hints is not None and has_many(hints):
        features = graph.features if fresh.method.uses_features else None
        taught = TaughtView.fit(embedding, features, hints.rows, hints.groups)
        embedding = taught.widen(embedding, features, fresh.procedure.runtime.memory_limit)

    level = carried.current
    matching = Matching(was.embedding, embedding, old_rows, level.labels.copy(), level.next_number)
    joining, founding = ({}, {}) if known is None else news(level, known, earlier_hints)
    for cluster, rows in joining.items():
        matching.labels[rows] = cluster
    pinned = np.unique(np.concatenate([carried.pinned, *joining.values(), *founding.values()]))
    carried = replace(carried, pinned=pinned)
    kept = {*level.names, *_made_by_edits(was), *matching.labels[pinned].tolist()}
    matching.run(found, pinned, kept)
    names = found_groups(matching, graph.adjacency, founding, pinned, set(level.names))

    labels = matching.labels
    in_blocks = np.isin(labels, list(matching.splits))
    in_blocks |= np.isin(level.labels, list(matching.merges))
    loose = np.flatnonzero((labels != level.labels) & ~in_blocks)
    stability = found.current.stability[found.current.labels]
    partition = rename(relabelled(carried, labels, embedding, loose, stability), names)
    partition = replace(partition, k_scores=found.k_scores)
    curation = Curation(partition, embedding, fresh.roster, None, hints, taught, was.edits)
    changes = Changes(old.roster, fresh.roster, was.partition.current, new_rows, matching)
    curation = with_confidence(curation.routed(partition, found), found)
    return replace(fresh, curation=curation), changes


def _carried(partition: Partition, old_rows: np.ndarray, new_rows: np.ndarray) -> Partition:
    """`partition` for the new graph's nodes, with ``UNKNOWN`` for those that are new."""
    levels = [
        replace(level, labels=np.r_[level.labels, UNKNOWN][old_rows], boundaries=None)
        for level in partition.levels
    ]
    pinned = np.sort(new_rows[partition.pinned])
    return replace(partition, levels=tuple(levels), rival=None, pinned=pinned[pinned != UNKNOWN])


def _made_by_edits(curation: Curation) -> set[int]:
    """The clusters that the user merged or split, which chance must not merge with each other."""
    level = curation.partition.level
    edits = [edit for edit in curation.edits if edit["level"] == level]
    made = {edit["clusters"][0] for edit in edits if edit["op"] == "merge"}
    return made | {c for edit in edits if edit["op"] == "split" for c in edit["parts"]}


def with_confidence(curation: Curation, found: Partition) -> Curation:
    """`curation` with each node's confidence in the cluster that it has been given."""
    partition, levels = curation.partition, []
    for number, level in enumerate(partition.levels):
        if curation.router is None:
            confidence = found.levels[number].confidence.copy()
        else:
            rows = np.arange(len(level.labels))
            confidence = curation.router.confidence(curation.embedding, rows, level.labels, number)
        confidence[partition.pinned] = 1
        levels.append(replace(level, confidence=confidence))
    return replace(curation, partition=replace(partition, levels=tuple(levels)))
