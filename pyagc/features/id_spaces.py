"""Ids that are unique only within a space, such as one side of a bipartite graph."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings
from pyagc.features.values import find
from pyagc.graph import ReadInfo
from pyagc.utils.errors import quote

# Joins the name of a space to an id while a graph is read.
_MARK = "\x1f"


def in_space(ids: pa.Array, space: str) -> pa.Array:
    """Ids marked as belonging to an id space."""
    return pc.utf8_replace_slice(ids, 0, 0, space + _MARK)


def without_space(ids: pa.Array) -> pa.Array:
    """Ids without the mark of their space."""
    return pc.replace_substring_regex(ids, f"^[^{_MARK}]*{_MARK}", "")


def shown(ids: pa.Array) -> pa.Array:
    """Ids of several spaces as the user sees them: ``space:id`` if bare ids would clash."""
    bare = without_space(ids)
    return bare if len(bare.unique()) == len(ids) else pc.replace_substring(ids, _MARK, ":")


def _from_shown(cell: str, spaces: Sequence[str]) -> str | None:
    """The marked id for ``space:id``, or None if the cell starts with none of `spaces`."""
    for space in spaces:
        if cell.startswith(f"{space}:"):
            return space + _MARK + cell.removeprefix(f"{space}:")
    return None


def in_own_spaces(
    ids: pa.Array, name: str, where: str, spaces: Sequence[str], known: pa.Array, info: ReadInfo
) -> pa.Array:
    """The `ids` in column `name` of the table `where`, each in the space that it belongs to."""
    sides = [in_space(ids, space) for space in spaces]
    if (named := headings.match(name, spaces)) is not None:
        return sides[named]
    marked = [_from_shown(cell, spaces) for cell in ids.to_pylist()]
    if all(marked):
        return pa.array(marked, pa.large_string())
    found = np.array([find(side, known) >= 0 for side in sides])
    main = int(found.sum(axis=1).argmax())
    if (found.sum(axis=0) > 1).any():
        info.note(
            f"The ids of {where} occur on both sides and were taken as those of "
            f"{quote(spaces[main])}. To choose, name its id column after that side.",
            warning=True,
        )
        return sides[main]
    side = np.where(found.any(axis=0), found.argmax(axis=0), main)
    return pa.concat_arrays(sides).take(side * len(ids) + np.arange(len(ids)))
