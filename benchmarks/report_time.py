"""What describing and reporting add to a run: on Cora, and on a million nodes with a table."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_dir, publish, table

from pyagc import GraphClusterer
from pyagc.graph import Graph
from pyagc.io import load_graph

NODES, GROUPS, DEGREE = 1_000_000, 20, 10


def customers() -> Graph:
    """Planted groups that show in the edges and in a column of each kind."""
    rng = np.random.default_rng(0)
    group = np.arange(NODES) % GROUPS
    ids = pd.Series(np.arange(NODES)).map("customer-{:07}".format).astype("string[pyarrow]")

    def words(prefix: str, count: int) -> pd.Series:
        own = group * (count // GROUPS) + rng.integers(count // GROUPS, size=NODES)
        codes = np.where(rng.random(NODES) < 0.6, own, rng.integers(count, size=NODES))
        return pd.Series(pd.array([f"{prefix}{i}" for i in range(count)], ids.dtype)[codes])

    nodes = pd.DataFrame(
        {
            "id": ids,
            "name": words("Given", 5000) + " " + words("Family", 5000),
            "spend": np.exp(group / 5 + rng.standard_normal(NODES)).round(2),
            "age": rng.integers(18, 80, NODES),
            "city": words("city", 40),
            "active": rng.random(NODES) < group / GROUPS,
            "joined": np.datetime64("2015-01-01") + 90 * group + rng.integers(900, size=NODES),
            "tags": words("tag", 100) + ";" + words("tag", 100),
            "about": words("word", 400).str.cat([words("word", 400) for _ in range(7)], " "),
        }
    )
    source = rng.integers(NODES, size=NODES * DEGREE // 2)
    target = rng.integers(NODES, size=len(source))
    target += np.where(rng.random(len(source)) < 0.8, group[source] - group[target], 0)
    return load_graph(
        pd.DataFrame({"source": ids.array[source], "target": ids.array[target]}), nodes
    )


def measure(name: str, graph: Graph, k: int) -> list[str]:
    """A row of the table. The first call also pays for the imports, as the command line does."""
    model = GraphClusterer(k, effort="fast").fit(graph)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        start = time.perf_counter()
        description = model.describe()
        described = time.perf_counter()
        from pyagc.report import write_report

        write_report(model, page, description)
        seconds = described - start, time.perf_counter() - described
        tracemalloc.start()
        write_report(model, page)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sizes = f"{page.stat().st_size / 1e6:.2f}", f"{peak / 1e6:.0f}"
    return [
        name,
        f"{graph.n_nodes:,}",
        f"{graph.n_edges:,}",
        *map("{:.2f}".format, seconds),
        *sizes,
    ]


def main() -> None:
    rows = [
        measure("Cora", load_graph(data_dir() / "planetoid" / "Cora"), 7),
        measure("Made-up customers", customers(), GROUPS),
    ]
    header = ["Graph", "Nodes", "Edges", "Describe (s)", "Report (s)", "Page (MB)", "Memory (MB)"]
    note = (
        "The customers have ids, names and seven attributes: two numbers, a category, a boolean, a "
        "date, tags and text. Memory is the peak of what Python and NumPy allocate in both steps."
    )
    publish("report_time", "Time to describe and report", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
