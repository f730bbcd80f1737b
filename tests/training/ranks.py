"""The runs that two ranks and a single process both make. As a program, it is one rank."""

import sys
from pathlib import Path

import torch

from pyagc import GraphClusterer
from pyagc.training import Stage, Turn, distributed_job
from pyagc.training.optimizer import Stepper
from pyagc.training.resume import Checkpoint
from pyagc.training.stage import Feed
from pyagc.utils.distributed import rank, world_size
from pyagc.utils.runtime import Runtime
from tests.graphs import planted
from tests.training.toys import Killed, Toy, dying, feed, train, two_stages

SAMPLED = {"batch_size": 32, "fan_out": [5, 5], "hidden_channels": 16}
FITS = {
    "whole": ("dmon", {"epochs": 10, "hidden_channels": 16}),
    "polynormer": ("polynormer", {**SAMPLED, "epochs": 6}),
    "untrained polynormer": ("polynormer", {**SAMPLED, "epochs": 0}),
    "untrained gcn": ("gae", {**SAMPLED, "epochs": 0}),
    "arga": ("arga", {**SAMPLED, "epochs": 2}),
    "dinknet": ("dinknet", {**SAMPLED, "epochs": 2, "pretrain_epochs": 2}),
    "auto": ("auto", {}),
}


def graph():
    return planted(blocks=5, size=13, p_in=0.6)


def gradients(nodes):
    model = Toy()
    turn = Turn(model.loss)
    Stepper(model, turn, Stage([turn], 1), Runtime()).step(nodes)
    return {name: p.grad.to_dense() for name, p in model.named_parameters() if p.grad is not None}


def fit(name):
    method, settings = FITS[name]
    model = GraphClusterer(5, method=method, settings=settings, device="cpu").fit(graph())
    return {"labels": torch.tensor(model.labels_), "embedding": torch.tensor(model.embedding_)}


def toy_run(folder, batches, resume=False, seconds=0):
    model = Toy()
    history = train(model, two_stages(model), batches, Checkpoint(folder, dict, seconds), resume)
    return {"history": history, "weights": dict(model.state_dict())}


def random_feed(early):
    """Its batches use up random numbers, as a sampler's do."""
    return Feed(lambda nodes: nodes[torch.rand(len(nodes)) < 0.8], 65, 16, early)


def main(folder):
    own = folder / f"disk{rank()}"  # The two machines share no checkpoint folder.
    results = {name: fit(name) for name in FITS}
    results["gradients"] = gradients(torch.arange(64).chunk(world_size())[rank()])
    unseeded = GraphClusterer(5, "kmeans", random_state=None, effort="fast").fit(graph())
    results["drawn seed"] = unseeded.metrics_["settings"]["seed"]
    results["in time"], results["early"] = (toy_run(own, random_feed(e)) for e in (False, True))
    results["seen"] = []
    results["unbroken"] = toy_run(own, feed(32, results["seen"]))
    try:
        toy_run(own, dying(feed(32), 5))
    except Killed:
        results["resumed"] = toy_run(own, dying(feed(32), 3), resume=True)
    try:  # With any time between checkpoints, ranks save only where they read their losses.
        toy_run(own, dying(feed(32), 5), seconds=1e-9)
    except Killed:
        results["seen late"] = []
        results["resumed late"] = toy_run(own, feed(32, results["seen late"]), resume=True)
    torch.save(results, folder / f"rank{rank()}.pt")


if __name__ == "__main__":
    with distributed_job("cpu", timeout=300):
        main(Path(sys.argv[1]))
