"""``pyagc edit``: split, merge, rename and move in an earlier run."""

import shutil
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pyagc.cli.destination import Destination, Export, NoReport, NoRows, Overwrite
from pyagc.cli.earlier_run import MovedNodes, MovedSource, Run, opened, recorded_source
from pyagc.cli.parameters import MemoryLimit
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show
from pyagc.cli.results import run_files, show_clusters, write_run
from pyagc.cli.run_record import RunRecord
from pyagc.cli.startup import import_estimator
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import number_or_name

Texts = list[str] | None

_CHANGES = "changes.csv"


def edit(
    run: Run,
    split: Annotated[
        Texts, Option(metavar="N[=PARTS]", help="Cut a cluster in two, or more.")
    ] = None,
    merge: Annotated[Texts, Option(metavar="A,B", help="Join clusters under the first.")] = None,
    rename: Annotated[Texts, Option(metavar="N=NAME", help="Name a cluster.")] = None,
    move: Annotated[Texts, Option(metavar="NODE=N", help="Put a node into a cluster.")] = None,
    listed: Annotated[Path | None, Option("--from", help="Make the edits in this file.")] = None,
    undo: Annotated[int, Option("--undo", count=True, help="Take back the last edit.")] = 0,
    level: Annotated[int | None, Option(min=0, help="Change to this level first.")] = None,
    out: Annotated[Path | None, Option(help="The folder of results.  [default: RUN]")] = None,
    overwrite: Overwrite = False,
    export: Export = None,
    no_report: NoReport = False,
    source: MovedSource = None,
    nodes: MovedNodes = None,
    memory_limit: MemoryLimit = None,
    plugins: Plugins = None,
    no_rows: NoRows = False,
) -> None:
    """Correct the clusters of a run. The others keep their numbers, names and members.

    Flags may be repeated. They act in this order: --undo, --level, --from, --split, --merge,
    --move, --rename.
    """
    edits = _edits(split or [], merge or [], move or [], rename or [])
    if not (edits or undo or listed or export or no_rows or level is not None):
        raise InputError(
            "Say what to change: --split, --merge, --rename, --move, --from or --undo."
        )
    import_estimator()
    load_plugins(plugins)
    read, record = recorded_source(run, source, nodes), RunRecord.read(run)
    folder = run if out is None else out
    in_place = folder.resolve() == run.resolve()
    if in_place and not record.files:
        raise InputError(f"{run} holds only a model. Name a folder for the results with --out.")
    if export is None and record.export is not None:
        export = folder / record.export
    is_own_export = in_place and export is not None and export == folder / (record.export or "")
    kept = {}  # What an update changed stays true after an edit.
    if _CHANGES in record.files and (run / _CHANGES).exists():
        kept[_CHANGES] = partial(shutil.copyfile, run / _CHANGES)
    destination = Destination(
        folder,
        export,
        overwrite or in_place,
        run_files(not no_report, kept),
        overwrite or is_own_export,
        record.rows and not no_rows,
    )
    destination.check(read.paths())
    with opened(run, read, memory_limit) as model:
        assert model.graph_ is not None
        destination.check(model.graph_.info.files, model.graph_)
        earlier = model.edits_
        for _ in range(undo):
            model.undo()
        if level is not None:
            model.use_level(level)
        left = len(model.edits_)
        if listed is not None:
            model.apply_edits(listed)
        model.apply_edits(edits)
        description = write_run(model, destination, read, not no_report, kept)
    for undone in reversed(earlier[left:]):
        show(f"Took back: {_in_words(undone)}.")
    for made in model.edits_[left:]:
        show(f"Done: {_in_words(made)}.")
    show_clusters(destination, description)


def _edits(
    split: list[str], merge: list[str], move: list[str], rename: list[str]
) -> list[dict[str, Any]]:
    edits: list[dict[str, Any]] = []
    for text in split:
        cluster, _, parts = text.partition("=")
        into = number_or_name(parts or 2)
        edits.append({"op": "split", "cluster": number_or_name(cluster), "into": into})
    for text in merge:
        clusters = [number_or_name(cluster.strip()) for cluster in text.split(",")]
        edits.append({"op": "merge", "clusters": clusters})
    for text in move:
        node, _, cluster = text.rpartition("=")
        if not node:
            raise InputError(f"--move takes NODE=N, such as ann=2; got {text!r}.")
        edits.append({"op": "move", "nodes": [node], "to": number_or_name(cluster)})
    names = {}
    for text in rename:
        cluster, equals, name = text.partition("=")
        if not equals:
            raise InputError(f"--rename takes N=NAME, such as '2=Night shift'; got {text!r}.")
        names[cluster.strip()] = name
    return [*edits, {"op": "rename", "names": names}] if names else edits


def _in_words(edit: dict[str, Any]) -> str:
    match edit["op"]:
        case "split":
            return f"split {edit['cluster']} into {', '.join(map(str, edit['parts']))}"
        case "merge":
            first, *others = edit["clusters"]
            return f"merge {', '.join(map(str, others))} into {first}"
        case "move":
            nodes = edit["nodes"]
            who = repr(nodes[0]) if len(nodes) == 1 else f"{len(nodes):,} nodes"
            return f"move {who} to {edit['to']}"
    return ", ".join(
        f"name {cluster} {name!r}" if name else f"drop the name of {cluster}"
        for cluster, name in edit["names"].items()
    )
