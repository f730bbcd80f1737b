"""``pyagc why``: what put one node into its cluster."""

from typing import Annotated

from typer import Argument, Option

from pyagc.cli.earlier_run import MovedNodes, MovedSource, Run, opened, recorded_source
from pyagc.cli.parameters import MemoryLimit
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show, show_table
from pyagc.cli.startup import import_estimator


def why(
    run: Run,
    node: Annotated[str, Argument(help="The node's id.")],
    similar: Annotated[int, Option(min=0, help="How many of the nodes most like it to list.")] = 5,
    source: MovedSource = None,
    nodes: MovedNodes = None,
    memory_limit: MemoryLimit = None,
    plugins: Plugins = None,
) -> None:
    """Say why a node is in its cluster, and list the nodes most like it."""
    import_estimator()
    load_plugins(plugins)
    with opened(run, recorded_source(run, source, nodes), memory_limit) as model:
        show(str(model.why(node)))
        if similar:
            alike = model.similar(node, similar).round({"similarity": 2})
            show()
            show_table(["most like it", *alike.columns[1:]], alike.map(str).to_numpy().tolist())
