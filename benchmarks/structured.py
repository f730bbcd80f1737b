"""Typed, overlapping and changing graphs: quality, and growth with size."""

import argparse
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
import structured_graphs as made
from auto_common import SEEDS, fit, load, n_classes, score
from common import data_dir, publish, table

from pyagc import track
from pyagc.io import load_graph
from pyagc.metrics import overlapping_nmi

DISJOINT = ("Cora", "amazon_photo", "sp_primary_school", "eurosis")
SIZES = {"typed": 10_000, "overlap": 30_000, "track": 3_000}


def _truth(name: str) -> pd.DataFrame:
    return pd.read_csv(data_dir() / "structured" / f"{name}.truth.csv", dtype={"id": str})


def _cell(values: list[float]) -> str:
    return f"{np.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def typed() -> str:
    """NMI of one type, by auto with measured and with equal weights, and by polynormer."""
    cases = {}
    for name in ("acm_hetero", "aminer_hetero"):
        graph, truth = load_graph(data_dir() / "structured" / name), _truth(name).set_index("id")
        cases[name] = graph, "paper", truth["label"][graph.types["paper"].ids].to_numpy()
    links, nodes, areas = made.bibliography(3000)
    cases["made-up bibliography"] = load_graph(links, nodes), "author", areas
    rows = []
    for name, (graph, kind, truth) in cases.items():
        k, equal = len(set(truth)), {each.name: 1 for each in graph.relations}
        own = [fit(graph, k, seed, node_type=kind)[0] for seed in SEEDS]
        flat = [fit(graph, k, seed, node_type=kind, relation_weight=equal)[0] for seed in SEEDS]
        trained = fit(graph, k, 0, node_type=kind, method="polynormer")[0]
        together = fit(graph, k, 0)[0].labels_[graph.spans[kind]]
        weights = own[0].metrics_["choices"]["relation_weights"]
        rows.append(
            [
                name,
                *(_cell([score(truth, m.labels_) for m in models]) for models in (own, flat)),
                *(f"{score(truth, labels):.1f}" for labels in (together, trained.labels_)),
                ", ".join(f"{relation} {weight:g}" for relation, weight in weights.items()),
            ]
        )
    header = ["graph", "auto", "equal weights", "all types", "polynormer", "weights"]
    return table(header, rows)


def overlap() -> str:
    """Overlapping NMI, beside that of the disjoint clusters; and how many nodes get a second."""
    cases = {}
    for name in ("fb_ego_348", "fb_ego_1912"):
        graph, truth = load_graph(data_dir() / "structured" / name), _truth(name)
        ends = pd.Index(graph.ids).get_indexer(truth["id"]), pd.factorize(truth["label"])[0]
        cases[name] = (
            graph,
            sp.csr_array((np.ones(len(truth)), ends), (graph.n_nodes, max(ends[1]) + 1)),
        )
    edges, truth = made.circles(2000)
    graph = load_graph(edges)
    cases["made-up circles"] = graph, truth[graph.ids]
    cases |= {
        name: (load(name), np.eye(n_classes(load(name)))[load(name).labels]) for name in DISJOINT
    }
    rows = []
    for name, (graph, truth) in cases.items():
        models = [fit(graph, truth.shape[1], seed, overlap=True)[0] for seed in SEEDS]
        counts = np.array([(model.memberships_ > 0).sum(axis=1) for model in models])
        shares = (truth.sum(axis=1) > 1).mean(), (counts > 1).mean(), (counts == 0).mean()
        rows.append(
            [
                name,
                _cell([100 * overlapping_nmi(truth, model.memberships_) for model in models]),
                f"{np.mean([100 * overlapping_nmi(truth, model.labels_) for model in models]):.1f}",
                *(f"{share:.0%}" for share in shares),
            ]
        )
    return table(
        ["graph", "overlap", "disjoint", "truly in several", "in several", "in none"], rows
    )


def through_time() -> str:
    """The school by two hours; then made-up sequences, with and without changes."""
    folder, rows = data_dir() / "structured" / "sp_primary_school_hours", []
    nodes = pd.read_csv(folder / "nodes.csv", dtype=str).merge(_truth(folder.name))
    for k, memory in (10, None), (None, None), (10, 0):
        options = {"memory": memory, "label": "label", "verbose": False}
        runs = [
            track(folder / "edges.csv", "time", 2, nodes, k, random_state=s, **options)
            for s in SEEDS
        ]
        cells = [
            _cell([100 * run.windows[name].mean() for run in runs]) for name in ("nmi", "kept")
        ]
        rows.append([k or "chosen", "default" if memory is None else memory, *cells])
    planted = []
    for degree in 4, 8, 16:
        for seed in SEEDS:
            still, changing = (
                track(made.sequence(600, degree, changes, seed), "time", 1, verbose=False)
                for changes in (False, True)
            )
            events = ", ".join(f"{e.event} at {e.window}" for e in changing.events.itertuples())
            planted.append([degree, seed, still.memory, len(still.events), events])
    header = ["degree", "seed", "memory", "events without change", "events with"]
    return table(["k", "memory", "NMI", "kept"], rows) + "\n\n" + table(header, planted)


def _peak() -> float:
    """In MiB, on Linux. getrusage would count the parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _cost(kind: str, n: int) -> tuple[float, float]:
    """The CPU seconds of a job, and how far it raised the peak of memory in MiB."""

    def job(size: int) -> None:
        if kind == "typed":
            fit(load_graph(*made.bibliography(size)[:2]), 4, 0, node_type="author")
        elif kind == "overlap":
            _ = fit(load_graph(made.circles(size)[0]), 8, 0, overlap=True)[0].memberships_
        else:
            track(made.sequence(size, 8, True), "time", 1, verbose=False)

    warnings.simplefilter("ignore")
    job(200)
    before, start = _peak(), time.process_time()
    job(n)
    return time.process_time() - start, _peak() - before


def growth() -> str:
    """Each job at two sizes, in a process of its own."""
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind, n in SIZES.items():
            small, large = (pool.submit(_cost, kind, size).result() for size in (n, 10 * n))
            cells = [f"{a:.0f} to {b:.0f}: {b / a:.1f}×" for a, b in zip(small, large, strict=True)]
            rows.append([kind, f"{n:,} to {10 * n:,}", *cells])
    return table(["job", "nodes clustered", "CPU seconds", "MiB added"], rows)


PARTS = {"typed": typed, "overlap": overlap, "time": through_time, "growth": growth}
TEXT = """k is given, and a cell is the mean of seeds 0 to 2 with their range, times 100.

## Typed graphs: NMI

`all types` clusters every node and scores the one type. It and `polynormer` are of seed 0.

{typed}

## Overlap: overlapping NMI

The rule's constants were chosen on these same graphs.

{overlap}

## Time

The first table is of sp_primary_school_hours in windows of two hours: the mean NMI of a window,
and the share of nodes that keep their number. In the second, five made-up groups run for 12
windows without k; with changes, one splits at {split}, two merge at {merge} and one is born
at {birth}.

{time}

## Growth with size

Making the graph and reading it are included.

{growth}"""


def main() -> None:
    """Run all parts and publish them, or print one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="Print this part, and publish nothing.")
    warnings.simplefilter("ignore")
    if only := parser.parse_args().only:
        print(PARTS[only]())
        return
    tables = {name: part() for name, part in PARTS.items()}
    text = TEXT.format(**tables, split=made.SPLIT, merge=made.MERGE, birth=made.BIRTH)
    publish("structured", "Typed, overlapping and changing graphs", text)


if __name__ == "__main__":
    main()
