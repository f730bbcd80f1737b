"""Two real processes against one, on a graph of more than one block of rows."""

import sys
from pathlib import Path

import numpy as np

from pyagc import GraphClusterer
from pyagc.graph import Adjacency, Graph
from pyagc.training import distributed_job
from pyagc.utils.distributed import rank
from pyagc.utils.memory import BLOCK_ROWS
from tests.training.test_distributed import PATIENCE, free_port, launched, torchrun


def fit():
    n, rng = BLOCK_ROWS + 500, np.random.default_rng(0)
    source = rng.integers(n, size=3 * n)
    target = (source + 4 * rng.integers(n, size=3 * n)) % n
    x = (np.eye(20)[np.arange(n) % 4] + 0.3 * rng.standard_normal((n, 20))).astype("f")
    graph = Graph(Adjacency.from_edges(source, target, None, n), x, matrix=x)
    settings = {"hops": 2, "pooling": 0.5, "learned": 0.5, "structure": 0.1}
    model = GraphClusterer(4, device="cpu", effort="fast", settings=settings).fit(graph)
    return {"labels": model.labels_, "embedding": model.embedding_}


def test_two_ranks_give_what_one_does(tmp_path):
    job, log = (
        ("--nproc-per-node=2", "-m", "tests.methods.auto.test_ranks", tmp_path),
        tmp_path / "log",
    )
    with launched(torchrun(free_port(), *job), log) as process:
        alone = fit()
        assert process.wait(PATIENCE) == 0, log.read_text()
    for number in range(2):
        shared = np.load(tmp_path / f"{number}.npz")
        np.testing.assert_array_equal(shared["labels"], alone["labels"])
        # Thread counts may round differently and turn an axis round, which distances ignore.
        a, b = shared["embedding"][::100], alone["embedding"][::100]
        np.testing.assert_allclose(a @ a.T, b @ b.T, atol=0.02)


if __name__ == "__main__":
    with distributed_job("cpu", timeout=300):
        np.savez(Path(sys.argv[1], f"{rank()}.npz"), **fit())
