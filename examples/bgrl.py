"""BGRL (Thakoor et al., ICLR 2022, arXiv 2102.06514), and its table against three baselines.

python examples/bgrl.py                 # on two small made-up graphs
python examples/bgrl.py Cora CiteSeer   # on any datasets or files
"""

import copy
import math
import sys
from pathlib import Path

from torch import nn
from torch.nn.functional import cosine_similarity

from pyagc.bench import Plan, run_sweep
from pyagc.io.datasets import write_planted
from pyagc.methods import register_model
from pyagc.models import LossOutput, TrainableModel
from pyagc.transforms import GSSLTransform


class BGRL(TrainableModel):
    """A student predicts what its own moving average makes of another view of the graph."""

    def __init__(self, job):
        super().__init__()
        self.settings, width = job.settings, job.width
        self.student = job.make_encoder()
        self.teacher = copy.deepcopy(self.student).requires_grad_(False)
        self.predictor = nn.Sequential(nn.Linear(width, width), nn.PReLU(), nn.Linear(width, width))
        self.view = GSSLTransform(job.settings["p_feat_mask"], job.settings["p_edge_drop"])

    def embed(self, x, edge_index, edge_weight=None):
        return self.student(x, edge_index, edge_weight=edge_weight)

    def loss(self, x, edge_index, edge_weight=None, batch_size=None):
        first, second = (self.view(x, edge_index, edge_weight=edge_weight) for _ in range(2))

        def miss(seen, hidden):  # In a mini-batch, only the seeds are scored.
            guess, target = self.predictor(self.student(**seen)), self.teacher(**hidden)
            return 1 - cosine_similarity(guess, target)[:batch_size].mean()

        there, back = miss(first, second), miss(second, first)
        return LossOutput.of(there + back, there=there, back=back)

    def before_epoch(self, epoch):
        left = (1 + math.cos(math.pi * (epoch - 1) / self.settings["epochs"])) / 2
        self.pull = (1 - self.settings["decay"]) * left

    def after_step(self):
        for slow, fast in zip(self.teacher.parameters(), self.student.parameters(), strict=True):
            slow.lerp_(fast, self.pull)


register_model(
    "bgrl",
    BGRL,
    defaults={"decay": 0.99, "p_feat_mask": 0.2, "p_edge_drop": 0.4, "hidden_channels": 128}
    | {"optimizer": "adamw", "weight_decay": 1e-5, "lr_schedule": "cosine", "lr_warmup": 5},
    summary="A student that predicts its moving average across two views.",
)

if __name__ == "__main__":
    out = Path("bgrl")
    made_up = {out / "sparse": 600, out / "dense": 1500}
    datasets = sys.argv[1:] or list(made_up)
    for folder, edges in made_up.items():
        if folder in datasets and not folder.exists():
            write_planted(folder, n_nodes=300, n_edges=edges, n_classes=4)
    plan = Plan(
        datasets,
        methods=["bgrl", "kmeans", "ssgc", "dgi"],
        seeds=[0, 1, 2],
        settings={"compress": 128, "epochs": 30},  # The same for every method that has them.
    )
    runs = run_sweep(plan, out / "sweep", fork=True)
    print((out / "sweep" / "paper.md").read_text(encoding="utf-8"))
