"""``auto`` against 200 epochs of NS4GC written plainly, with PyG's GCNConv and a dense matrix."""

import time

import scipy.sparse as sp
import torch
import torch.nn.functional as F
from auto_common import fit, load, n_classes
from common import publish, table
from torch_geometric.nn import GCNConv
from torch_geometric.utils import dropout_edge, mask_feature

from pyagc.graph import Graph

EPOCHS = 200
TIMED_EPOCHS = {"Cora": 40, "amazon_photo": 8}


def plain_epoch_seconds(graph: Graph, epochs: int) -> float:
    """The mean time of an epoch of plain NS4GC, after one to warm up."""
    x = torch.from_numpy(sp.csr_array(graph.features).toarray())
    edge_index = torch.from_numpy(graph.adjacency.edge_index())
    apart = ~torch.eye(len(x), dtype=torch.bool)
    apart[edge_index[0], edge_index[1]] = False
    first, second = GCNConv(x.size(1), 64), GCNConv(64, 64)
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], 1e-3)

    def view() -> torch.Tensor:
        edges = dropout_edge(edge_index, 0.3)[0]
        return F.normalize(second(first(mask_feature(x, 0.2)[0], edges).relu(), edges))

    for epoch in range(epochs + 1):
        if epoch == 1:
            start = time.perf_counter()
        optimizer.zero_grad()
        similarity = view() @ view().T
        together = similarity.diagonal().mean() + similarity[edge_index[0], edge_index[1]].mean()
        (torch.sigmoid((similarity[apart] - 0.6) / 0.1).mean() - together).backward()
        optimizer.step()
    return (time.perf_counter() - start) / epochs


def main() -> None:
    fit(load("Cora"), 7, 0)  # Loads the compiled kernels.
    rows = []
    for name, epochs in TIMED_EPOCHS.items():
        graph = load(name)
        ours = sorted(fit(graph, n_classes(graph), seed)[1] for seed in range(3))[1]
        plain = EPOCHS * plain_epoch_seconds(graph, epochs)
        rows.append([name, f"{ours:.2f}", f"{plain:.0f}", epochs, f"{plain / ours:.0f}×"])
    header = ["Graph", "auto (s)", "Plain NS4GC (s, estimated)", "Epochs timed"]
    header.append("Speed-up (estimated)")
    text = (
        "A whole `fit` of `auto` with k given (median of three), against the training alone of "
        f"NS4GC with two GCN layers of width 64, scaled from the timed epochs to {EPOCHS}."
    )
    publish("auto_speed", "Speed of auto", f"{text}\n\n{table(header, rows)}")


if __name__ == "__main__":
    main()
