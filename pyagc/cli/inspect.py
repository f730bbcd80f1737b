"""``pyagc inspect``: what was understood, before any training. It never imports torch."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pyagc.cli.printing import show, show_table
from pyagc.cli.source import Source, reads_graph
from pyagc.utils.errors import quote

if TYPE_CHECKING:
    from pyagc.graph import Graph

_MOST_COLUMNS = 60
_MOST_NAMED = 12


@reads_graph
def inspect(
    source: Source,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a graph is read: counts, what was merged or dropped, and each column's role."""
    from pyagc.io import summarize

    with source.open() as graph:
        summary = summarize(graph)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        _show_summary(summary)


def show_reading(graph: "Graph") -> None:
    """Say in a line how the graph was read, and in another which columns count."""
    from pyagc.graph.typed import TypedGraph

    info, weighted = graph.info, "weighted " if graph.weighted else ""
    counts = f"Read {graph.n_nodes:,} nodes and {graph.n_edges:,} {weighted}edges ({info.format})."
    if isinstance(graph, TypedGraph):
        types = (f"{nodes.n_nodes:,} of {quote(name)}" for name, nodes in graph.types.items())
        links = (f"{each.links.nnz:,} of {quote(each.name)}" for each in graph.relations)
        counts = f"Read nodes ({', '.join(types)}) and links ({', '.join(links)})."
    show(" ".join([counts, *(note for note in info.notes if note not in info.warned)]))
    if used := [f"{quote(column.name)} ({column.role})" for column in info.columns if column.used]:
        more = f" and {len(used) - _MOST_NAMED:,} more" if len(used) > _MOST_NAMED else ""
        show(f"Features come from {', '.join(used[:_MOST_NAMED])}{more}.")


def _show_schema(summary: dict[str, Any]) -> None:
    types = [
        (
            t["name"],
            f"{t['n_nodes']:,}",
            f"{t['n_features']:,}",
            ", ".join(t["columns"][:_MOST_NAMED]),
        )
        for t in summary["types"]
    ]
    relations = [
        (r["name"], r["source"], r["target"], f"{r['n_links']:,}", "yes" if r["weighted"] else "no")
        for r in summary["relations"]
    ]
    show()
    show_table(("type", "nodes", "features", "from the columns"), types)
    show()
    show_table(("relation", "from", "to", "links", "weighted"), relations)


def _show_summary(summary: dict[str, Any]) -> None:
    kind = "weighted" if summary["weighted"] else "unweighted"
    facts = {
        "Format": summary["format"],
        "Nodes": f"{summary['n_nodes']:,} ({summary['n_isolated']:,} isolated)",
        "Edges": f"{summary['n_edges']:,} (undirected, {kind})",
        "Components": f"{summary['n_components']:,} "
        f"(the largest has {summary['largest_component']:,} nodes)",
    }
    if "types" not in summary:
        facts["Features"] = f"{summary['n_features']:,}"
    if summary["n_labelled"]:
        facts["Labels"] = (
            f"{summary['n_classes']:,} classes on {summary['n_labelled']:,} nodes, only scored"
        )
    for name, fact in facts.items():
        show(f"{name:<12}{fact}")
    if "types" in summary:
        _show_schema(summary)
    if columns := summary["columns"]:
        show()
        rows = [(column["name"], column["role"], column["reason"]) for column in columns]
        show_table(("column", "role", "note"), rows[:_MOST_COLUMNS])
        if len(rows) > _MOST_COLUMNS:
            show(f"... and {len(rows) - _MOST_COLUMNS:,} more; --json lists them all.")
    if summary["notes"]:
        show()
        show("\n".join(summary["notes"]))
