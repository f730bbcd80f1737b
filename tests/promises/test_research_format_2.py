"""A checkpoint and a sweep of version 2. They must never be regenerated; their data is made up."""

import json
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import normalized_mutual_info_score

from pyagc import GraphClusterer
from pyagc.bench import Plan, Results, process, run_sweep
from tests.promises.test_format_1 import graph  # noqa: F401

FOLDER = Path(__file__).parent / "format_2"
SETTINGS = {"epochs": 4, "hidden_channels": 4, "compress": 4, "checkpoint_seconds": 0}
SETTINGS |= {"optimizer": "adamw", "lr_schedule": "cosine", "lr": 0.05}
PLAN = Plan(["people"], {"dmon": SETTINGS}, [0], device="cpu", best_epoch=True)


def test_a_killed_run_resumes_to_the_same_losses(graph, tmp_path):  # noqa: F811
    folder, epochs = shutil.copytree(FOLDER / "training", tmp_path / "training"), []
    model = GraphClusterer(3, "dmon", settings=SETTINGS, checkpoint_dir=folder, resume=True)
    model.set_params(device="cpu").fit(graph, callbacks=[lambda event: epochs.append(event.epoch)])
    expected = json.loads((FOLDER / "training" / "loss_terms.json").read_text())
    assert epochs == [3, 4]
    assert model.loss_terms_ == [pytest.approx(terms, abs=1e-5) for terms in expected]


def test_a_sweep_goes_on_and_gives_its_labels_and_history(tmp_path, monkeypatch):
    monkeypatch.setattr(process.Worker, "give", lambda *_: pytest.fail("The run was made again."))
    folder = shutil.copytree(FOLDER / "sweep", tmp_path / "sweep")
    (run,) = run_sweep(PLAN, folder).itertuples()
    results = Results(folder)
    assert results.score(normalized_mutual_info_score)[0] == pytest.approx(run.nmi)
    assert results.history(run.record)["nmi"].max() == run.best_epoch_nmi
