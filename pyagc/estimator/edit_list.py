"""Edits as JSON: the list in a saved model and in ``edits.json``."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError, unknown_name
from pyagc.utils.plural import counted
from pyagc.utils.spelling import spell

Edit = dict[str, Any]

FORMAT = "pyagc-edits"
ENVELOPE: Envelope[Any] = Envelope(version=1)
# For each kind of edit, the fields that it needs and those that it may have.
_FIELDS = {
    "split": ({"cluster"}, {"into", "parts"}),
    "merge": ({"clusters"}, set()),
    "rename": ({"names"}, set()),
    "move": ({"nodes", "to"}, {"within"}),
}


def as_document(edits: Sequence[Edit]) -> dict[str, Any]:
    """`edits` under the format's name and version."""
    return {"format": FORMAT, "format_version": ENVELOPE.version, "edits": list(edits)}


def write_edits(path: Path, edits: Sequence[Edit]) -> None:
    """Write ``edits.json``."""
    text = json.dumps(as_document(edits), indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def new_edits(source: Any, made: Sequence[Edit]) -> list[Edit]:
    """The edits in a file, in its parsed content, or in a plain list. Their form is checked.

    If they begin with all that were `made` already, those are left out.
    """
    subject, is_whole = "The list of edits", False
    if isinstance(source, str | os.PathLike):
        subject, source = os.fspath(source), _parsed(Path(source))
    if isinstance(source, Mapping) and source.get("format") == FORMAT:
        is_whole = source.get("whole") is True
        source = ENVELOPE.open(source.get("edits"), source.get("format_version"), subject)
    if not isinstance(source, list | tuple) or not all(isinstance(e, Mapping) for e in source):
        raise InputError(
            f"{subject} does not hold edits. Give an edits.json that pyagc wrote, or a list such "
            'as [{"op": "merge", "clusters": [1, 4]}].',
            option="edits",
        )
    for number, edit in enumerate(source, 1):
        _check_fields(edit, number)
    listed = [dict(edit) for edit in source]
    shared = len(list(takewhile(bool, map(eq, listed, made))))
    if shared < len(made) and is_whole:
        raise InputError(
            f"{subject} comes from a page that lacks the run's last "
            f"{counted(len(made) - shared, 'edit')}. Take each back first with {spell('undo')}, or "
            "make the edits again in the run's newest page.",
            option="edits",
        )
    return listed[shared:] if shared == len(made) else listed


def _parsed(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name an edits.json.", kind="not_found")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        message = f"{path} is not valid JSON ({error}). Correct it, or save it again."
        raise InputError(message, kind="damaged") from error


def _check_fields(edit: Mapping[str, Any], number: int) -> None:
    if (op := str(edit.get("op"))) not in _FIELDS:
        raise unknown_name("kind of edit", op, _FIELDS, "edits")
    needed, optional = _FIELDS[op]
    if not needed <= set(edit) <= needed | optional | {"op", "level"}:
        allowed = ", ".join(sorted({*optional, "level"}))
        raise InputError(
            f"Edit {number} has the fields {', '.join(map(str, edit))}. A {op} needs "
            f"{' and '.join(sorted(needed))}, and may have {allowed}.",
            option="edits",
        )
