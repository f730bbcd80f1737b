"""Peak memory of a training step of the encoders that work on each edge. Needs Linux."""

import argparse
import multiprocessing
import time
from pathlib import Path
from unittest.mock import patch

import torch
import torch_geometric.nn as pyg
from common import publish, table
from polynormer_step import make_graph, resident

from pyagc.encoders import tuned_gnn
from pyagc.methods.encoders import build_encoder

GRAPH, WIDTH, LAYERS = "amazon_photo", 64, 2
COMPRESSED = 128  # The width of the features that the methods give an encoder.
PYG_LAYERS = {name: getattr(pyg, name) for name in ("GATv2Conv", "PNAConv", "EdgeConv")}
CASES = [
    ("gatv2", {}),
    ("gatv2", {"heads": 4}),
    ("pna", {}),
    ("edgecnn", {}),
    ("edgecnn", {"norm": "batch_norm"}),
]


def make_step(name, options, x, edge_index, y):
    """Forward pass, backward pass and Adam's update."""
    model = build_encoder(name, x.size(1), WIDTH, WIDTH, LAYERS, options)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step():
        start = time.perf_counter()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x, edge_index), y.long()).backward()
        optimizer.step()
        return time.perf_counter() - start

    return step


def measure(ours, name, options, compressed):
    """The peak MiB of a step, and its seconds."""
    torch.manual_seed(0)
    x, edge_index, y = make_graph(GRAPH)
    x = x @ torch.randn(x.size(1), COMPRESSED) / x.size(1) ** 0.5 if compressed else x
    with patch.dict(vars(tuned_gnn), {} if ours else PYG_LAYERS):
        make_step(name, options, x[:8], torch.randint(8, (2, 20)), y[:8])()  # loads the code
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
        before = resident("VmRSS")
        step = make_step(name, options, x, edge_index, y)
    seconds = step()
    return resident("VmHWM") - before, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", action="store_true", help="add them, on an idle machine")
    times = parser.parse_args().times
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "torch_geometric"])
    rows = []
    with context.Pool(1, maxtasksperchild=1) as pool:  # a fresh process for each figure
        for name, options in CASES:
            for compressed in (True,) if options else (True, False):
                (their_peak, their_seconds), (peak, seconds) = (
                    pool.apply(measure, (ours, name, options, compressed)) for ours in (False, True)
                )
                label = ", ".join([f"`{name}`", *(f"`{k}={v}`" for k, v in options.items())])
                row = [label, COMPRESSED if compressed else "all"]
                row += [f"{their_peak:,.0f}", f"{peak:,.0f}", f"{peak / their_peak:.2f}×"]
                speed = [f"{1e3 * their_seconds:,.0f}", f"{1e3 * seconds:,.0f}"]
                rows.append(row + speed * times)
    header = ["Encoder", "Features", "PyG MiB", "pyagc MiB", "Memory"]
    header += ["PyG ms", "pyagc ms"] * times
    body = f"""
One training step (forward, backward, fused Adam) on {GRAPH}, with {LAYERS} layers of width
{WIDTH}, against the same encoder on PyG's layers. The features are all of the graph's, or a
projection to the {COMPRESSED} columns that the methods give an encoder.

Each figure comes from a fresh process. Memory is the rise of the peak resident size, once the
data and the code are loaded.

{table(header, rows)}
"""
    publish("encoder_memory", "Memory of GATv2, PNA and EdgeCNN", body)


if __name__ == "__main__":
    main()
