"""Where a command writes: checked before the work, and filled whole or not at all."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pyagc.cli.run_record import NAME as RECORD
from pyagc.cli.run_record import RunRecord
from pyagc.utils.atomic import atomic_folder
from pyagc.utils.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from pyagc.graph import Graph
    from pyagc.io.export.exported import Explanation

Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Export = Annotated[
    Path | None, Option(help="Also write the results as .xlsx, .gexf, .graphml or .parquet.")
]
NoReport = Annotated[
    bool, Option("--no-report", help="Skip report.html, summary.csv and names from traits.")
]

NoRows = Annotated[bool, Option("--no-rows", help="Leave the nodes' columns out of report.html.")]

PREDICTION = ("clusters.csv", "metrics.json", "embedding.npy", "members.csv", RECORD)
_MODEL = frozenset({"model.json", "weights.safetensors"})


def unused_folder(stem: str) -> Path:
    """`stem`, or the first of ``stem-2``, ``stem-3``, ... that does not exist."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(Path(name) for name in names if not os.path.lexists(name))


def _is_model(folder: Path) -> bool:
    """Whether `folder` is the model of earlier results, with none of the user's files in it."""
    return folder.name == "model" and folder.is_dir() and set(os.listdir(folder)) <= _MODEL


@dataclass(frozen=True)
class Destination:
    """Where results go.

    Attributes:
        folder: That of ``--out``.
        export: The file of ``--export``.
        overwrite: Whether earlier results may be replaced.
        files: The names that will be written in `folder`.
        rows: Whether the page holds the nodes' columns.
        overwrite_export: Whether `export` may be replaced, if that differs from `overwrite`.
    """

    folder: Path
    export: Path | None
    overwrite: bool
    files: Sequence[str] = PREDICTION
    overwrite_export: bool | None = None
    rows: bool = True

    def check(self, inputs: Sequence[Path], graph: "Graph | None" = None) -> None:
        """Refuse places that cannot be written, or whose replacement would lose something."""
        folder = self.folder
        try:
            resolved = folder.resolve()
        except RuntimeError as error:
            raise InputError(f"--out {folder} is a loop of links. Choose another.") from error
        for path in inputs:
            if path.resolve().is_relative_to(resolved):
                raise InputError(f"--out {folder} holds the input {path}. Choose another folder.")
        if Path.cwd().is_relative_to(resolved):
            raise InputError(f"--out {folder} holds the current folder. Name a new one inside it.")
        if os.path.ismount(resolved):
            raise InputError(f"--out {folder} is a mount point. Name a new folder inside it.")
        if folder.exists():
            self._check_contents()
            self._check_own(self.files)
        parent = next(parent for parent in resolved.parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=parent).close()
        except OSError as error:
            raise InputError(
                f"Cannot write {folder}: {error.strerror} ({parent}). Choose another --out."
            ) from error
        if self.export is not None:
            from pyagc.io.export import check_export_path

            replaces = self.overwrite if self.overwrite_export is None else self.overwrite_export
            check_export_path(self.export, replaces, inputs, graph)
            export = self.export.resolve()
            if resolved in export.parents[1:] or resolved.is_relative_to(export):
                raise InputError(f"Put --export directly in {folder}, or outside it.")

    def _check_contents(self) -> None:
        folder = self.folder
        if not folder.is_dir():
            raise InputError(f"--out {folder} is a file. Name a folder.")
        entries = sorted(folder.iterdir())
        if entries and not self.overwrite:
            raise InputError(
                f"{folder} is not empty. Choose another --out, or pass --overwrite to replace the "
                "results in it."
            )
        for entry in entries:
            if entry.is_dir() and not _is_model(entry):
                raise InputError(
                    f"{folder} holds the folder {entry.name}, with more than pyagc's results. "
                    "Choose another --out, or move your files."
                )

    def _check_own(self, names: Iterable[str]) -> list[str]:
        """Refuse to replace files that no run wrote. Returns the names of those that one did."""
        own = RunRecord.read(self.folder).files
        for name in sorted(set(names) - set(own)):
            if os.path.lexists(self.folder / name) and not _is_model(self.folder / name):
                raise InputError(
                    f"{self.folder} holds a {name} that pyagc did not write. Move it, or choose "
                    "another --out."
                )
        return own

    @contextmanager
    def draft(
        self,
        graph: "Graph",
        clusters: "np.ndarray",
        confidence: "np.ndarray",
        explanation: "Explanation | None" = None,
        source: dict[str, Any] | None = None,
    ) -> Iterator[Path]:
        """Yield a folder that then replaces the earlier results. The user's own files stay."""
        from pyagc.io.export import export_graph

        export = self.export
        inside = export is not None and export.resolve().parent == self.folder.resolve()
        with atomic_folder(self.folder) as draft:
            yield draft
            written = sorted(os.listdir(draft))
            exported = export.name if export and inside else None
            RunRecord(written, source, exported, self.rows).write(draft)
            if self.folder.exists():
                self._check_contents()  # another job may have written here in the meantime
                own = self._check_own(os.listdir(draft))
                for entry in self.folder.iterdir():
                    if entry.name not in own and not (draft / entry.name).exists():
                        shutil.copy2(entry, draft / entry.name, follow_symlinks=False)
            if export is not None:
                path = draft / export.name if inside else export
                export_graph(path, graph, clusters, confidence, explanation)
