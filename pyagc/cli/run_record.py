"""``run.json``: which files a run wrote, and how it read its source."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError

NAME, FORMAT = "run.json", "pyagc-run"
ENVELOPE: Envelope[dict[str, Any]] = Envelope(version=1)
# What a run wrote before it kept this record.
_UNRECORDED = ["clusters.csv", "metrics.json", "embedding.npy", "model", "report.html"]
_SURE_SIGNS = ("clusters.csv", "metrics.json")


@dataclass(frozen=True)
class RunRecord:
    """The content of ``run.json``.

    Attributes:
        files: The names of the results in the folder, which a later run may replace.
        source: The argument and the flags that read the graph, with absolute paths.
        export: The name of the file of ``--export``, if it is in the folder.
        rows: False if the page was to hold no columns, which later edits and updates keep to.
    """

    files: list[str]
    source: dict[str, Any] | None = None
    export: str | None = None
    rows: bool = True

    def write(self, folder: Path) -> None:
        """Write the record into `folder`."""
        content = {"format": FORMAT, "format_version": ENVELOPE.version, **asdict(self)}
        (folder / NAME).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The record in `folder`. Without one, only the usual files of a whole run are results."""
        path = folder / NAME
        try:
            content = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            is_run = all((folder / name).is_file() for name in _SURE_SIGNS)
            return cls(_UNRECORDED if is_run else [])
        content = ENVELOPE.open(content, content.get("format_version"), str(path))
        files, source, export = (content.get(key) for key in ("files", "source", "export"))
        is_whole = isinstance(source, dict | None) and isinstance(export, str | None)
        if not (is_whole and isinstance(files, list)):
            raise InputError(f"{path} is damaged. Restore a copy, or delete it.", kind="damaged")
        return cls(
            [*files, NAME], source, export and Path(export).name, content.get("rows") is not False
        )
