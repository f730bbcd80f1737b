"""Time and peak memory of a Polynormer training step, against PyG's. Needs Linux."""

import argparse
import multiprocessing
import re
import time
from pathlib import Path
from statistics import median

import torch
import torch_geometric.nn.models as pyg
from common import data_dir, publish, table

from pyagc.encoders import Polynormer
from pyagc.io import load_graph

WIDTH = 128
PRODUCTS = {"aten::mm", "aten::addmm", "aten::bmm", "mkldnn::_linear_pointwise"}
CASES = [("Cora", False), ("amazon_photo", False), ("amazon_photo", True), (50_000, False)]
SCALING = [(5_000, 50_000), (10_000, 100_000)]
AUTOCAST_NODES, AUTOCAST_TURNS = 50_000, 5
FAST_BFLOAT16 = {"avx512_bf16", "amx_bf16", "bf16"}  # in /proc/cpuinfo; the last on ARM
SECONDS = 6


def make_graph(source):
    """Features, edges and labels of a real graph, or of a random one with `source` nodes."""
    if isinstance(source, int):
        pairs = torch.randint(source, (2, round(6.9 * source)))
        edge_index = torch.cat([pairs, pairs.flip(0)], dim=1)
        return torch.randn(source, WIDTH), edge_index, torch.randint(10, (source,))
    path = "planetoid/Cora" if source == "Cora" else f"npz/{source}.npz"
    graph = load_graph(data_dir() / path)
    x = graph.features.toarray() if hasattr(graph.features, "toarray") else graph.features
    return torch.tensor(x), torch.tensor(graph.adjacency.edge_index()), torch.tensor(graph.labels)


def make_step(ours, attention, x, edge_index, y, autocast=False):
    """Forward pass, backward pass and Adam's update."""
    model = (Polynormer if ours else pyg.Polynormer)(
        x.size(1), WIDTH, int(y.max()) + 1, local_layers=7, global_layers=2, local_attn=attention
    )
    batch = None
    if not ours:
        model._global, batch = True, torch.zeros_like(y)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step():
        start = time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
            loss = torch.nn.functional.cross_entropy(model(x, edge_index, batch), y.long())
        loss.backward()
        optimizer.step()
        return time.perf_counter() - start

    return step


def resident(field):
    """A figure of this process's memory, in MiB."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def products_of(step):
    """The seconds that one step spends in dense products, and the rest of its seconds."""
    with torch.profiler.profile() as profile:
        seconds = step()
    products = sum(e.self_cpu_time_total for e in profile.key_averages() if e.key in PRODUCTS) / 1e6
    return products, seconds - products


def measure(ours, source, attention):
    """Seconds for a step, its peak MiB, and the seconds of its dense products."""
    torch.manual_seed(0)
    x, edge_index, y = make_graph(source)
    make_step(ours, attention, x[:8], torch.randint(8, (2, 20)), y[:8])()  # loads code
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = resident("VmRSS")
    step = make_step(ours, attention, x, edge_index, y)
    step()
    times = [step(), step()]
    peak, products = resident("VmHWM") - before, []
    while sum(times) < SECONDS or (ours and not products):
        if ours:  # In turns, so that a machine whose speed drifts alters both alike.
            products.append(products_of(step)[0])
        times.append(step())
    return median(times), peak, median(products or [0])


def bfloat16_gains():
    """Float32's time over that under autocast, in turns: of a step, and outside its products."""
    torch.manual_seed(0)
    graph = make_graph(AUTOCAST_NODES)
    steps = [make_step(True, False, *graph, autocast) for autocast in (False, True)]
    whole, rest = [], []
    for _ in range(1 + AUTOCAST_TURNS):
        full, half = map(products_of, steps)
        whole.append(sum(full) / sum(half))
        rest.append(full[1] / half[1])
    return median(whole[1:]), median(rest[1:])


def overheads(ours, whole, rest):
    """The table of what a step costs beyond its products, and of what bfloat16 gains."""
    rows = []
    for source in ("Cora", "amazon_photo"):
        seconds, _, products = ours[source, False]
        rows.append([f"{source}: step ÷ its products", f"{seconds / products:.2f}×"])
    gain = "not measured: this processor has no fast bfloat16"
    if FAST_BFLOAT16 & set(Path("/proc/cpuinfo").read_text().split()):
        gain = f"{whole:.2f}×"
    rows.append([f"{AUTOCAST_NODES:,} nodes: float32 ÷ bfloat16 autocast", gain])
    rows.append(["The same, outside the products", f"{rest:.2f}×"])
    return table(["Time with GCN", "Ratio"], rows)


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "torch_geometric"])
    with context.Pool(1, maxtasksperchild=1) as pool:  # a fresh process for each figure
        ours = {case: pool.apply(measure, (True, *case)) for case in CASES}
        theirs = {case: pool.apply(measure, (False, *case)) for case in CASES}
        for case in {(size, False) for pair in SCALING for size in pair} - set(ours):
            ours[case] = pool.apply(measure, (True, *case))
        gains = pool.apply(bfloat16_gains)

    rows = []
    for source, attention in CASES:
        seconds, peak, products = ours[source, attention]
        their_seconds, their_peak, _ = theirs[source, attention]
        name = source if isinstance(source, str) else f"random, {source:,} nodes"
        times = [f"{1e3 * value:,.0f}" for value in (their_seconds, seconds, products)]
        peaks = [f"{their_peak:,.0f}", f"{peak:,.0f}", f"{peak / their_peak:.2f}×"]
        speed = f"{their_seconds / seconds:.1f}×"
        rows.append([name, "GAT" if attention else "GCN", *times, speed, *peaks])
    header = ["Graph", "Local", "PyG ms", "pyagc ms", "Products ms", "Speed"]
    header += ["PyG MiB", "pyagc MiB", "Memory"]
    growth = [
        [f"{small:,} to {large:,}"]
        + [f"{ours[large, False][i] / ours[small, False][i]:.1f}×" for i in (0, 1)]
        for small, large in SCALING
    ]
    body = f"""
One training step (forward, backward, fused Adam) at width {WIDTH}, with 7 local and 2 global
layers, against `torch_geometric.nn.models.Polynormer` with its global stage on. Both get the same
dense features. Random graphs have 13.8 directed edges for each node, and {WIDTH} features.

Each figure comes from a fresh process. Times are medians after a first step. Memory is the rise of
the peak resident size, once the data and the code are loaded. *Products* is the part of pyagc's
step that goes to dense matrix products, in profiled steps that alternate with the timed ones.

{table(header, rows)}

pyagc's step with GCN, at ten times the nodes and edges:

{table(["Nodes", "Time", "Memory"], growth)}

{overheads(ours, *gains)}
"""
    publish("polynormer_step", "Polynormer's training step", body)


if __name__ == "__main__":
    main()
