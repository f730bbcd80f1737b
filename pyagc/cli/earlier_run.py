"""An earlier run's model, together with the graph that it was fitted on."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pyagc.cli.run_record import RunRecord
from pyagc.cli.source import Source
from pyagc.utils.errors import InputError

if TYPE_CHECKING:
    from pyagc.estimator import GraphClusterer

Run = Annotated[Path, Argument(help="The folder of results of pyagc cluster, edit or update.")]
MovedSource = Annotated[str | None, Option("--source", help="Where the source is, if it moved.")]
MovedNodes = Annotated[
    list[Path] | None, Option("--nodes", help="Where the nodes are, if they moved.")
]


def recorded_source(run: Path, source: str | None, nodes: list[Path] | None) -> Source:
    """How `run` read its graph, with the files that the user says have moved."""
    from pyagc.estimator.storage import model_folder

    model_folder(run)
    record = RunRecord.read(run)
    if "timeline.csv" in record.files:
        raise InputError(
            f"{run} holds clusters through time, which cannot be edited or asked about. For a run "
            f"under its numbers: pyagc update {shlex.quote(str(run))} SOURCE."
        )
    recorded = record.source
    if recorded is None and source is None:
        raise InputError(
            f"{run} does not record its source. Name it with --source, and its table with --nodes. "
            f"If it needs other flags, {_renewal(run)}"
        )
    found = Source(str(source)) if recorded is None else Source.from_record(recorded)
    found = replace(found, source=source or found.source, nodes=nodes or found.nodes)
    tables: list[tuple[str | None, Any]] = [("--nodes", path) for path in found.nodes or ()]
    for flag, path in ("--source", found.source), *tables, (None, found.features):
        if path is not None and Path(path).is_absolute() and not Path(path).exists():
            remedy = f"say where it is with {flag}." if flag else _renewal(run)
            message = f"{run} was made from {path}, which is not there. If it moved, {remedy}"
            raise InputError(message, kind="not_found")
    return found


@contextmanager
def opened(run: Path, source: Source, memory_limit: str | None) -> Iterator["GraphClusterer"]:
    """The model of `run`, which holds the graph of `source`."""
    from pyagc.estimator import GraphClusterer

    model = GraphClusterer.load(run, memory_limit=memory_limit)
    with source.open(memory_limit) as graph:
        if not model.was_fitted_on(graph):
            files = " and ".join(map(str, source.paths())) or source.source
            raise InputError(
                f"The graph in {files} has changed since {run} was made. To follow the "
                f"change, run: pyagc update {shlex.join([str(run), source.source])}. To go on with "
                "the old graph, name a copy of its files with --source and --nodes."
            )
        yield model.use_level(model.level_, graph)


def _renewal(run: Path) -> str:
    command = f"pyagc cluster SOURCE FLAGS --reuse {shlex.quote(str(run))} --level N --out NEW"
    return f"make a run with the same clusters that records them: {command}"
