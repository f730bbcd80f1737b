"""The four edits, each at the level in use. Clusters that one does not name stay as they are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pyagc.ops.row_math import read_rows
from pyagc.partition.editing.nesting import relabelled
from pyagc.partition.kmeans.cut import cut_by_kmeans
from pyagc.partition.nested import Partition
from pyagc.utils.arrays import sample_rows
from pyagc.utils.errors import InputError, quote
from pyagc.utils.runtime import Runtime

_SAMPLE_ROWS = 20_000


def split(
    partition: Partition, embedding: np.ndarray, cluster: int, into: int, runtime: Runtime
) -> Partition:
    """Cut a cluster by k-means. The largest piece keeps the number, and the others get new ones.

    Pinned nodes keep the number too, and with it the piece that most of them are in.
    """
    level = partition.current
    rows = np.flatnonzero(level.labels == cluster)
    sample = rows[sample_rows(len(rows), max(_SAMPLE_ROWS, into))]
    cut = cut_by_kmeans(read_rows(embedding, sample), min(into, len(sample)), runtime)
    if (found := len(cut.stability)) < into:
        reason = f"has only {len(rows):,}" if len(rows) < into else f"has only {found} kinds of"
        raise InputError(
            f"Cluster {cluster} {reason} nodes, so it cannot be split into {into}. "
            "Ask for fewer parts, or move nodes one by one.",
            option="into",
        )
    pieces = cut.labels if len(sample) == len(rows) else cut.assign(read_rows(embedding, rows))[0]
    numbers = np.r_[cluster, level.next_number + np.arange(into - 1)]
    is_pinned = np.isin(rows, partition.pinned)
    heir = np.bincount(pieces[is_pinned], minlength=into).argmax()
    numbers[[0, heir]] = numbers[[heir, 0]]
    labels = level.labels.copy()
    labels[rows] = np.where(is_pinned, cluster, numbers[pieces])
    if not np.isin(numbers, labels[rows]).all():
        raise InputError(
            f"A part of cluster {cluster} would hold only nodes that are known or were moved "
            "there, and those stay. Ask for fewer parts, or move them.",
            option="into",
        )
    edited = relabelled(partition, labels, embedding)
    stability = edited.current.stability.copy()
    stability[numbers] *= cut.stability
    return edited.with_current(stability=stability)


def split_by_level(partition: Partition, embedding: np.ndarray, cluster: int) -> Partition:
    """Cut a cluster into those of the next finer level. The largest keeps the number."""
    level, finer = partition.current, partition.levels[partition.level + 1 : partition.level + 2]
    inside = level.labels == cluster
    parts, places, sizes = np.unique(
        (finer[0] if finer else level).labels[inside], return_inverse=True, return_counts=True
    )
    if len(parts) < 2:
        raise InputError(
            f"No finer level divides cluster {cluster}. Split it into a number of parts instead.",
            option="into",
        )
    numbers = np.empty(len(parts), np.int64)
    new = level.next_number + np.arange(len(parts) - 1)
    numbers[np.argsort(-sizes, kind="stable")] = np.r_[cluster, new]
    labels = level.labels.copy()
    labels[inside] = numbers[places]
    edited = relabelled(partition, labels, embedding)
    stability = edited.current.stability.copy()
    stability[numbers] = finer[0].stability[parts]
    return edited.with_current(stability=stability)


def merge(partition: Partition, embedding: np.ndarray, clusters: Sequence[int]) -> Partition:
    """Join clusters under the first one's number, and the first name that one was given."""
    level, kept = partition.current, clusters[0]
    labels = np.where(np.isin(level.labels, clusters), kept, level.labels)
    edited = relabelled(partition, labels, embedding)
    given = [level.names[cluster] for cluster in clusters if cluster in level.names]
    return rename(edited, {kept: given[0]}) if given else edited


def move(partition: Partition, embedding: np.ndarray, rows: np.ndarray, to: int) -> Partition:
    """Put some nodes into a cluster, and pin them there."""
    labels = partition.current.labels.copy()
    loose = rows[labels[rows] != to]
    labels[rows] = to
    edited = relabelled(partition, labels, embedding, loose)
    return replace(edited, pinned=np.union1d(partition.pinned, rows))


def rename(partition: Partition, names: Mapping[int, str | None]) -> Partition:
    """Give clusters names. None takes a given name away."""
    level = partition.current
    given = {c: name for c, name in {**level.names, **names}.items() if name is not None}
    for name, count in Counter(given.values()).items():
        if count > 1:
            same = " and ".join(str(c) for c in sorted(given) if given[c] == name)
            raise InputError(
                f"Clusters {same} would have the same name, {quote(name)}. Choose another name, "
                "or merge them.",
                option="names",
            )
    taken = set(given.values())
    made = {c: name for c, name in level.made.items() if name not in taken or c in given}
    return partition.with_current(names=given, made=made)
