"""``pyagc cluster``: the main job."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from pyagc.cli.checkpoints import own_checkpoint
from pyagc.cli.destination import Destination, Export, NoReport, NoRows, Overwrite, unused_folder
from pyagc.cli.parameters import Effort, MemoryLimit, MethodName, Pairs, Seed, gather
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.results import run_files, show_run, write_run
from pyagc.cli.run_record import RunRecord
from pyagc.cli.source import Source, by_name, reads_graph
from pyagc.cli.startup import import_estimator
from pyagc.utils.distributed import from_first_rank, is_first_process
from pyagc.utils.errors import InputError, warn


@reads_graph
def cluster(
    source: Source,
    k: Annotated[
        int | None, Option("-k", "--n-clusters", help="The number of clusters; chosen if left out.")
    ] = None,
    method: MethodName = None,
    encoder: Annotated[str | None, Option(help="For a method that takes an encoder.")] = None,
    pairs: Pairs = None,
    config: Annotated[Path | None, Option(help="A YAML file of such settings.")] = None,
    effort: Effort = None,
    seed: Seed = None,
    device: Annotated[str | None, Option(help="auto, cpu, cuda or mps.")] = None,
    mixed_precision: Annotated[
        bool | None, Option("--mixed-precision", help="Train under autocast.")
    ] = None,
    memory_limit: MemoryLimit = None,
    out: Annotated[Path | None, Option(help="The folder of results.  [default: run]")] = None,
    overwrite: Overwrite = False,
    export: Export = None,
    no_report: NoReport = False,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    reuse: Annotated[
        Path | None, Option(help="Earlier results whose embedding is cut again: see -k, --level.")
    ] = None,
    plugins: Plugins = None,
    level: Annotated[
        int | None,
        Option(min=0, max=3, help="Which of the nested levels to use, from 0, the coarsest."),
    ] = None,
    node_type: Annotated[
        str | None, Option(metavar="TYPE", help="Cluster only this type of a typed graph.")
    ] = None,
    relation_weight: Annotated[
        list[str] | None, Option(metavar="NAME=W", help="Set a relation's weight; 0 drops it.")
    ] = None,
    overlap: Annotated[
        bool | None, Option("--overlap", help="Let nodes be in several clusters, or in none.")
    ] = None,
    no_rows: NoRows = False,
) -> None:
    """Find the clusters of a graph, describe them and save the model."""
    rows = not no_rows and (reuse is None or RunRecord.read(reuse).rows)
    destination = Destination(
        out or unused_folder("run"), export, overwrite, run_files(not no_report), rows=rows
    )
    writes = is_first_process()
    if writes:
        destination.check(source.paths() if config is None else [*source.paths(), config])
    import_estimator()

    from pyagc.estimator import GraphClusterer
    from pyagc.methods import get_method
    from pyagc.training import distributed_job

    load_plugins(plugins)
    flags = {
        "n_clusters": k,
        "method": method,
        "encoder": encoder,
        "effort": effort,
        "random_state": seed,
        "device": device,
        "mixed_precision": mixed_precision,
        "memory_limit": memory_limit,
        "node_type": node_type,
        "relation_weight": by_name(relation_weight, float, "--relation-weight", "NAME=W") or None,
        "overlap": overlap,
    }
    parameters = gather(config, pairs or [], flags)
    checkpoints = Path(f"{destination.folder.resolve()}.checkpoint")
    model = GraphClusterer(**parameters, checkpoint_dir=checkpoints, resume=resume)
    k, limit = model.n_clusters, model.memory_limit
    if reuse is not None:
        if parameters.pop("settings") or set(parameters) - {"n_clusters", "device", "memory_limit"}:
            raise InputError(
                "--reuse keeps the earlier method, settings and seed. Give only -k or --level."
            )
        model = GraphClusterer.load(reuse, device=model.device, memory_limit=limit)
    trains = writes and reuse is None and get_method(model.method).trainable
    with (
        source.open(limit) as graph,
        own_checkpoint(checkpoints, resume) if trains else nullcontext(True) as may_save,
    ):
        if writes:
            destination.check(graph.info.files, graph)
        with distributed_job(model.device):
            if not from_first_rank(may_save):
                model.set_params(checkpoint_dir=None)
            if reuse is None:
                model.fit(graph)
            elif k is not None or level is None:
                model.recluster(k, graph)
        if level is not None:
            finest = len(model.levels_) - 1
            if reuse is None and level > finest:  # Known only now, and the fit is not to be lost.
                warn(f"There is no level {level}, so the finest is used: level {finest}.")
                level = finest
            model.use_level(level, graph if model.graph_ is None else None)
        if writes:
            description = write_run(model, destination, source, report=not no_report)
            show_run(model, destination, description)
