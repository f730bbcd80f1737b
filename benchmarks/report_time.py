"""What describing and reporting add to a run: and how true and quick the page is."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from auto_common import fit, load
from common import publish, table
from playwright.sync_api import Browser, sync_playwright
from scipy.spatial import cKDTree

from pyagc.graph import Graph
from pyagc.io import load_graph
from pyagc.report import write_report

SIZES, GROUPS, DEGREE = (10_000, 20_000, 100_000, 1_000_000), 20, 10
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# The slowest of some views, each the median of five redraws.
REDRAW = """() => Math.max(...[1, 2, 6].map(zoom => [0, 1, 2, 3, 4].map(() => {
  explorer.camera.zoom = zoom;
  const start = performance.now();
  explorer.drawMap();
  document.body.offsetHeight;
  return performance.now() - start;
}).sort((a, b) => a - b)[2]))"""
PLACES = """() => { const { xs, ys, tree, place } = explorer;
  return [...xs].map((x, node) => [x, ys[node], tree.clusterOf(place.level, node)]) }"""


def customers(n: int) -> Graph:
    """Planted groups that show in the edges and in a column of each kind."""
    rng = np.random.default_rng(0)
    group = np.arange(n) % GROUPS
    ids = pd.Series(np.arange(n)).map("customer-{:07}".format).astype("string[pyarrow]")

    def words(prefix: str, count: int) -> pd.Series:
        own = group * (count // GROUPS) + rng.integers(count // GROUPS, size=n)
        codes = np.where(rng.random(n) < 0.6, own, rng.integers(count, size=n))
        return pd.Series(pd.array([f"{prefix}{i}" for i in range(count)], ids.dtype)[codes])

    nodes = pd.DataFrame(
        {
            "id": ids,
            "name": words("Given", 5000) + " " + words("Family", 5000),
            "spend": np.exp(group / 5 + rng.standard_normal(n)).round(2),
            "age": rng.integers(18, 80, n),
            "city": words("city", 40),
            "active": rng.random(n) < group / GROUPS,
            "joined": np.datetime64("2015-01-01") + 90 * group + rng.integers(900, size=n),
            "tags": words("tag", 100) + ";" + words("tag", 100),
            "about": words("word", 400).str.cat([words("word", 400) for _ in range(7)], " "),
        }
    )
    source = rng.integers(n, size=n * DEGREE // 2)
    target = rng.integers(n, size=len(source))
    target += np.where(rng.random(len(source)) < 0.8, group[source] - group[target], 0)
    return load_graph(
        pd.DataFrame({"source": ids.array[source], "target": ids.array[target]}), nodes
    )


def measure(name: str, graph: Graph, k: int | None, browser: Browser) -> list[str]:
    """A row of the table."""
    model, fitting = fit(graph, k, 0)
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder) / "report.html", time.perf_counter()
        write_report(model, path)
        writing, page = time.perf_counter() - start, browser.new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#panel h2")
        opening, size = time.perf_counter() - start, path.stat().st_size / 1e6
        redraw, places = page.evaluate(REDRAW), np.array(page.evaluate(PLACES))
        page.close()
    nearest = cKDTree(places[:, :2]).query(places[:, :2], 11)[1][:, 1:]
    own = (places[nearest, 2] == places[:, 2:]).mean()
    figures = map("{:.1f}".format, (fitting, writing, size, opening))
    return [name, f"{graph.n_nodes:,}", *figures, f"{redraw:.0f}", f"{own:.0%}"]


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        measure("To load the kernels", load("texas"), None, browser)
        rows = [
            measure(name, load(name), None, browser) for name in ("Cora", "debian_apps", "PubMed")
        ]
        rows += [measure("Made-up customers", customers(n), GROUPS, browser) for n in SIZES]
    header = ["Graph", "Nodes", "Fit (s)", "Page (s)", "MB", "Opens (s)", "Redraw (ms)", "Own"]
    note = (
        "The page's time includes describing every level. It is opened in headless Chromium at "
        "1280 by 720, and a redraw is the slowest of three zooms. Own is the share of a node's ten "
        "nearest on the map that are in its cluster. The customers have ids, names and seven "
        "attributes: two numbers, a category, a boolean, a date, tags and text."
    )
    publish("report_time", "The page", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
