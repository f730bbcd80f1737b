"""``pyagc track``: clusters through time."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pyagc.cli.destination import Destination, NoRows, Overwrite, unused_folder
from pyagc.cli.inspect import show_reading
from pyagc.cli.parameters import Effort, MethodName, Pairs, Seed, gather
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show
from pyagc.cli.results import show_privacy
from pyagc.cli.source import Source, reads_graph
from pyagc.cli.startup import import_estimator

_TABLES = ("timeline", "events", "windows")


@reads_graph
def track(
    source: Source,
    time: Annotated[str, Option(metavar="COLUMN", help="The edges' column of times or dates.")],
    window: Annotated[
        str, Option(metavar="W", help="A number in that column's unit, or such as 12h, 7D or 1M.")
    ],
    k: Annotated[
        int | None, Option("-k", "--n-clusters", help="Clusters per window; chosen if left out.")
    ] = None,
    memory: Annotated[
        float | None, Option(help="How much the last window counts, from 0 to 0.95.")
    ] = None,
    method: MethodName = None,
    pairs: Pairs = None,
    effort: Effort = None,
    seed: Seed = None,
    out: Annotated[Path | None, Option(help="The folder of results.  [default: tracking]")] = None,
    overwrite: Overwrite = False,
    no_report: Annotated[bool, Option("--no-report", help="Skip report.html.")] = False,
    no_rows: NoRows = False,
    plugins: Plugins = None,
) -> None:
    """Cut dated edges into windows, and follow their clusters under stable numbers."""
    from pyagc.graph.windows import Width

    files = [*(f"{name}.csv" for name in (*_TABLES, "names")), "model", "report.html"]
    destination = Destination(
        out or unused_folder("tracking"), None, overwrite, files, rows=not no_rows
    )
    destination.check(source.paths())
    width = Width.parse(window)
    import_estimator()

    import pandas as pd

    from pyagc.estimator import GraphClusterer
    from pyagc.estimator.tracking import follow_clusters
    from pyagc.io.dated import read_dated
    from pyagc.io.export.clusters import write_csv
    from pyagc.report.page import write_report

    load_plugins(plugins)
    flags = {"n_clusters": k, "method": method, "effort": effort, "random_state": seed}
    model = GraphClusterer(**gather(None, pairs or [], flags))
    named = source.nodes, source.root, source.label
    dated = read_dated(source.source, time, width, *named, source.options())
    destination.check(dated.graph.info.files)
    found = follow_clusters(dated, width, model, memory)
    with destination.draft(
        dated.graph, model.labels_, model.confidence_, None, source.record()
    ) as folder:
        for name in _TABLES:
            write_csv(folder / f"{name}.csv", dict(getattr(found, name).items()))
        names = {"cluster": pd.Series(list(found.names)), "name": pd.Series(found.names.values())}
        write_csv(folder / "names.csv", names)
        model.save(folder / "model")
        if not no_report:
            write_report(found, folder / "report.html", rows=destination.rows)
    show_reading(dated.graph)
    show(repr(found))
    if "nmi" in found.windows:
        show(f"Against the labels: NMI {found.windows['nmi'].mean():.3f}, the mean of the windows.")
    show(f"Results are in {destination.folder}.")
    if not no_report:
        show_privacy(destination)
