"""``pyagc predict``: a saved model on a new or grown graph."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pyagc.cli.destination import Destination, Export, Overwrite, unused_folder
from pyagc.cli.parameters import MemoryLimit
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show
from pyagc.cli.results import show_scores, write_results
from pyagc.cli.source import Source, reads_graph
from pyagc.cli.startup import import_estimator


@reads_graph
def predict(
    model: Annotated[Path, Argument(help="A saved model, or the --out folder that holds it.")],
    source: Source,
    out: Annotated[
        Path | None, Option(help="The folder of results.  [default: prediction]")
    ] = None,
    overwrite: Overwrite = False,
    export: Export = None,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    memory_limit: MemoryLimit = None,
    plugins: Plugins = None,
) -> None:
    """Assign the nodes of a new or grown graph to a saved model's clusters."""
    destination = Destination(out or unused_folder("prediction"), export, overwrite)
    destination.check([model, *source.paths()])
    import_estimator()

    from pyagc.estimator.fitted import load_fit
    from pyagc.estimator.scores import score
    from pyagc.io.export.exported import Explanation

    load_plugins(plugins)
    fitted, saved, _ = load_fit(model, device, memory_limit)
    with source.open(fitted.procedure.runtime.memory_limit, fitted.transformer) as graph:
        destination.check(graph.info.files, graph)
        start = time.perf_counter()
        read = fitted.read(graph)
        embedding, labels, confidence = fitted.apply(read)
        metrics = score(fitted.for_scoring(read), labels, saved["n_clusters"])
        metrics["seconds"] = time.perf_counter() - start
        metrics.update({key: saved[key] for key in ("method", "settings")})
        level = fitted.partition.current
        explained = Explanation(level.made | level.names, levels=())
        with destination.draft(read, labels, confidence, explained) as folder:
            write_results(folder, read, labels, confidence, embedding, metrics, explained)
    show_scores(metrics)
    show(f"Results are in {destination.folder}.")
