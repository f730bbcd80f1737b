"""``pyagc update``: an earlier run's clusters, on the graph as it is now."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pyagc.cli.destination import Destination, Export, NoReport, NoRows, Overwrite, unused_folder
from pyagc.cli.earlier_run import Run
from pyagc.cli.inspect import show_reading
from pyagc.cli.parameters import MemoryLimit
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show
from pyagc.cli.results import run_files, show_clusters, show_scores, write_run
from pyagc.cli.run_record import RunRecord
from pyagc.cli.source import Source, reads_graph
from pyagc.cli.startup import import_estimator
from pyagc.utils.errors import InputError, warn

if TYPE_CHECKING:
    from pyagc.graph import Graph

_CHANGES = "changes.csv"
# These describe one file, and next month's may have been saved in another way.
_OF_THE_FILE = ("format", "delimiter", "encoding")


@reads_graph
def update(
    run: Run,
    source: Source,
    out: Annotated[
        Path | None, Option(help="The folder of results.  [default: RUN-2, RUN-3, ...]")
    ] = None,
    overwrite: Overwrite = False,
    export: Export = None,
    no_report: NoReport = False,
    old_source: Annotated[
        str | None, Option(help="The earlier graph, for a run that was saved without its ids.")
    ] = None,
    old_nodes: Annotated[
        list[Path] | None, Option(help="The earlier graph's table of nodes.")
    ] = None,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    memory_limit: MemoryLimit = None,
    plugins: Plugins = None,
    no_rows: NoRows = False,
) -> None:
    """Fit a changed graph. Clusters that go on keep their numbers, names and edits.

    The graph is read with the flags of RUN, unless they are given anew; --drop adds to its own.
    """
    folder = out or unused_folder(_stem(run))
    record = RunRecord.read(run)
    rows = record.rows and not no_rows
    destination = Destination(
        folder, export, overwrite, run_files(not no_report, [_CHANGES]), rows=rows
    )
    source = source if record.source is None else _with_earlier_flags(source, record.source)
    destination.check(source.paths())
    import_estimator()

    from pyagc.estimator import GraphClusterer
    from pyagc.estimator.roster import NoIds
    from pyagc.io.export.clusters import write_csv

    load_plugins(plugins)
    earlier: Graph | None = None
    if old_source is not None:
        with replace(source, source=old_source, nodes=old_nodes).open() as earlier:
            pass
    model = GraphClusterer.load(run, earlier, device=device, memory_limit=memory_limit)
    with source.open(memory_limit) as graph:
        destination.check(graph.info.files, graph)
        try:
            changes = dict(model.update(graph).changes_.items())
        except NoIds as error:
            raise InputError(
                f"{run} was saved without the ids of its nodes. Name the graph that it was fitted "
                "on with --old-source, and its table with --old-nodes."
            ) from error
        files = {_CHANGES: lambda path: write_csv(path, changes)}
        description = write_run(model, destination, source, not no_report, files)
        show_reading(model.graph_ or graph)
    show_scores(model.metrics_)
    show(model.metrics_["update"]["summary"])
    show_clusters(destination, description)


def _stem(run: Path) -> str:
    """``run`` for ``run-2``, if there is such a folder; but ``2026-11`` for itself."""
    path = run if run.name not in ("", "..") else run.resolve()
    stem = re.sub(r"-\d+$", "", str(path))
    return stem if Path(stem).is_dir() else str(path)


def _with_earlier_flags(source: Source, recorded: dict[str, Any]) -> Source:
    earlier, given = Source.from_record(recorded), source.record()
    if Path(earlier.source).suffix.lower() != Path(source.source).suffix.lower():
        recorded = {name: value for name, value in recorded.items() if name not in _OF_THE_FILE}
    for name in ("nodes", "features"):
        if name in recorded and name not in given and given["source"] != earlier.source:
            warn(f"No --{name} is given, so the earlier file is read again: {recorded[name]}.")
    if "drop" in recorded:  # Or one more column would bring back all the others, and publish them.
        given["drop"] = list(dict.fromkeys([*recorded["drop"], *given.get("drop", ())]))
    return Source.from_record(recorded | given)
