import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors
import scipy.sparse as sp

from pyagc.training import resume as module
from pyagc.training.resume import Checkpoint, graph_digest
from pyagc.utils import InputError, PyagcWarning
from pyagc.utils.envelope import Envelope
from tests.graphs import planted
from tests.training.toys import Killed, Toy, dying, feed, same_weights, train, two_stages


def run(folder, batches=None, resume=False, seconds=0, identity=None):
    model = Toy()
    checkpoint = Checkpoint(folder, lambda: identity or {"lr": 0.5}, seconds)
    return model, train(model, two_stages(model), batches or feed(32), checkpoint, resume)


@pytest.mark.parametrize(("batch_size", "steps"), [(None, 4), (32, 12)])
def test_resuming_after_any_step_gives_the_unbroken_run(tmp_path, batch_size, steps):
    whole, history = run(tmp_path / "whole", feed(batch_size))
    for done in range(1, steps):
        with pytest.raises(Killed):
            run(tmp_path, dying(feed(batch_size), done))
        model, resumed = run(tmp_path, dying(feed(batch_size), steps - done), resume=True)
        assert resumed == history
        assert same_weights(model, whole)
    finished, _ = run(tmp_path, dying(feed(batch_size), 0), resume=True)
    assert same_weights(finished, whole)


def test_a_short_run_writes_nothing(tmp_path):
    run(tmp_path / "checkpoint", seconds=3600)
    assert not list(tmp_path.iterdir())


def test_the_file_is_versioned_safetensors_and_drafts_are_swept(tmp_path):
    (tmp_path / ".training.safetensors.partial-0123").write_bytes(b"half")
    run(tmp_path)
    (path,) = tmp_path.iterdir()
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata()
    assert (metadata["format"], metadata["version"]) == ("pyagc-checkpoint", "2")
    assert json.loads(metadata["header"])["run"] == {"lr": 0.5}


def test_resuming_from_nothing_warns_and_trains(tmp_path):
    with pytest.warns(PyagcWarning, match="no checkpoint"):
        _, history = run(tmp_path, resume=True)
    assert len(history) == 4


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(PyagcWarning, match="Could not write the checkpoint"):
        _, history = run(tmp_path / "file")
    assert len(history) == 4


def test_other_damaged_and_newer_checkpoints_are_refused(tmp_path, monkeypatch):
    run(tmp_path)
    path = tmp_path / module.FILE
    content = path.read_bytes()
    with pytest.raises(InputError, match=r"lr was 0\.5, not 0\.1"):
        run(tmp_path, resume=True, identity={"lr": 0.1})
    assert path.read_bytes() == content
    monkeypatch.setattr(module, "ENVELOPE", Envelope(1))
    with pytest.raises(InputError, match="format version 2"):
        run(tmp_path, resume=True)
    for damaged in (content[:-9], b"", b"text"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            run(tmp_path, resume=True)


def test_the_digest_follows_edges_weights_and_features_but_not_labels():
    graph = planted(weighted=True)
    edges = graph.adjacency
    others = [
        replace(graph, features=graph.features + (np.arange(120) == 119)[:, None].astype("f")),
        replace(graph, features=sp.csr_array(graph.features)),
        replace(graph, features=None),
        replace(graph, adjacency=replace(edges, weights=None)),
        replace(graph, adjacency=replace(edges, weights=edges.weights * 2)),
        replace(graph, adjacency=planted(seed=1, weighted=True).adjacency),
    ]
    assert len(set(map(graph_digest, [graph, *others]))) == 7
    assert graph_digest(replace(graph, labels=None)) == graph_digest(graph)
