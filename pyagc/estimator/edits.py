"""One edit, from the user's terms to the clusters and to its line in the list."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from pyagc.estimator.edit_list import Edit
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.roster import as_list
from pyagc.partition.editing import edits
from pyagc.partition.nested import Level, Partition
from pyagc.partition.overlap import UNKNOWN
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import number_or_name

_LISTED = 20
_NEXT_LEVEL = "next_level"


def apply_edit(fitted: Fitted, edit: Edit) -> Fitted:
    """`fitted` after `edit`, which is made at its own ``level`` or else at the one in use."""
    in_use = fitted.partition.level
    partition = fitted.partition.at(edit.get("level", in_use))
    operation = {"split": _split, "merge": _merge, "rename": _rename, "move": _move}[edit["op"]]
    edited, fields = operation(fitted, partition, edit)
    record = {"op": edit["op"], "level": partition.level, **fields}
    curation = fitted.curation.edited(record, edited.at(in_use), fitted.assignment.partition)
    return replace(fitted, curation=curation)


def _split(fitted: Fitted, partition: Partition, edit: Edit) -> tuple[Partition, Edit]:
    cluster, into = cluster_number(partition.current, edit["cluster"]), edit.get("into", 2)
    embedding, runtime = fitted.curation.embedding, fitted.procedure.runtime
    if isinstance(into, str) and into == _NEXT_LEVEL:
        edited = edits.split_by_level(partition, embedding, cluster)
    elif _is_whole(into) and into >= 2:
        edited = edits.split(partition, embedding, cluster, into := int(into), runtime)
    else:
        message = f"A cluster is split into 2 parts or more, or by {_NEXT_LEVEL!r}; not {into!r}."
        raise InputError(message, option="into")
    parts = [cluster, *range(partition.current.next_number, edited.current.next_number)]
    if (recorded := edit.get("parts", parts)) != parts:
        raise InputError(
            f"This split was made on other clusters: its parts were {recorded}, and here they "
            f"would be {parts}. Make the edits on the run that they came from, and then update it.",
            option="edits",
        )
    return edited, {"cluster": cluster, "into": into, "parts": parts}


def _merge(fitted: Fitted, partition: Partition, edit: Edit) -> tuple[Partition, Edit]:
    named = (cluster_number(partition.current, each) for each in as_list(edit["clusters"]))
    clusters = list(dict.fromkeys(named))
    if len(clusters) < 2:
        raise InputError("Name two or more different clusters to merge.", option="clusters")
    return edits.merge(partition, fitted.curation.embedding, clusters), {"clusters": clusters}


def _rename(fitted: Fitted, partition: Partition, edit: Edit) -> tuple[Partition, Edit]:
    given = edit["names"]
    is_text = isinstance(given, Mapping) and all(isinstance(v, str | None) for v in given.values())
    if not is_text or not given:
        message = "Give clusters names as text, by their numbers: {2: 'Night shift'}."
        raise InputError(message, option="names")
    names: dict[int, str | None] = {}
    for key, name in given.items():  # JSON has only text for keys, so digits are a number here.
        cluster = cluster_number(partition.current, number_or_name(key))
        names[cluster] = " ".join((name or "").split()) or None
    return edits.rename(partition, names), {"names": {str(c): name for c, name in names.items()}}


def _move(fitted: Fitted, partition: Partition, edit: Edit) -> tuple[Partition, Edit]:
    to, roster = cluster_number(partition.current, edit["to"]), fitted.roster
    nodes = edit["nodes"]
    is_one = isinstance(nodes, tuple) and roster.find([nodes])[0] != UNKNOWN
    rows = np.unique(roster.rows([nodes] if is_one else as_list(nodes), "nodes"))
    if not len(rows):
        raise InputError("Name at least one node to move.", option="nodes")
    record, embedding = {"nodes": roster.plain(rows), "to": to}, fitted.curation.embedding
    if "within" not in edit:
        return edits.move(partition, embedding, rows, to), record
    finest = partition.at(len(partition.levels) - 1)
    within = cluster_number(finest.current, edit["within"])
    if (partition.current.labels[finest.current.labels == within] != to).any():
        raise InputError(
            f"This move was made on other clusters: {within} is not a part of {to} here. Make the "
            "edits on the run that they came from, and then update it.",
            option="edits",
        )
    return edits.move(finest, embedding, rows, within), record | {"within": within}


def cluster_number(level: Level, cluster: Any) -> int:
    """The cluster with this number or name. Digits as text are a name, if a cluster has that."""
    numbers = level.numbers.tolist()
    named = {name: c for c, name in (level.made | level.names).items()}
    if isinstance(cluster, str) and cluster in named:
        return named[cluster]
    if _is_whole(cluster := number_or_name(cluster)) and cluster in numbers:
        return int(cluster)
    listed = ", ".join(map(str, numbers[:_LISTED]))
    if len(numbers) > _LISTED:
        listed += f", ... {numbers[-1]}"
    shown = quote(cluster) if isinstance(cluster, str) else cluster
    raise InputError(
        f"There is no cluster {shown}. The clusters are {listed}.",
        kind="unknown_name",
        option="cluster",
    )


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
