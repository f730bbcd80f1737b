import sys

import numpy as np
import pytest

from pyagc import GraphClusterer, InputError, PyagcWarning
from pyagc.training import TensorBoard
from tests.graphs import planted
from tests.training.toys import Killed


def estimator(method, settings=None, **parameters):
    short = {"epochs": 3, "hidden_channels": 8}
    short |= {"pretrain_epochs": 2} if method in ("dinknet", "daegc") else {}
    return GraphClusterer(4, method, settings=short | (settings or {}), **parameters)


@pytest.mark.parametrize(
    ("method", "batch_size"), [("ns4gc", None), ("ns4gc", 60), ("daegc", 60), ("s3gc", 60)]
)
def test_an_event_shows_the_model_as_it_is_and_looking_changes_nothing(method, batch_size):
    settings, seen = {"batch_size": batch_size, "keep_best": False}, []

    def look(event):
        seen.append((event.epoch, event.losses, event.embed(), event.probabilities()))
        np.random.rand()

    watched = estimator(method, settings).fit(planted(), callbacks=[look])
    alone = estimator(method, settings).fit(planted())
    epochs, losses, embeddings, probabilities = zip(*seen, strict=True)
    assert list(epochs) == list(range(1, len(alone.history_) + 1))
    assert list(losses) == watched.loss_terms_ == alone.loss_terms_
    assert np.array_equal(watched.embedding_, alone.embedding_)
    assert np.array_equal(embeddings[-1], alone.embedding_)
    assert not np.array_equal(embeddings[0], alone.embedding_)
    assert (probabilities[-1] is None) == (method != "daegc")


def test_terms_add_up_to_the_history_and_are_saved(tmp_path):
    model = estimator("gbt", {"lam": 0.5, "batch_size": 60}).fit(planted())
    sums = [epoch["inv"] + 0.5 * epoch["red"] for epoch in model.loss_terms_]
    assert sums == pytest.approx(model.history_)
    model.save(tmp_path / "model")
    assert GraphClusterer.load(tmp_path / "model").loss_terms_ == model.loss_terms_
    terms = estimator("arga").fit(planted()).loss_terms_[0]
    assert set(terms) == {"total", "recon", "reg", "discriminator"}


def test_stopping_in_the_first_stage_ends_the_training_and_still_places_the_centres(tmp_path):
    def stopper(event):
        assert event.stage == "Pretraining"
        event.stop()

    model = estimator("dinknet", {"checkpoint_seconds": 0}, checkpoint_dir=tmp_path)
    model.fit(planted(), callbacks=[stopper])
    short = estimator("dinknet", {"pretrain_epochs": 1, "epochs": 0}).fit(planted())
    assert model.history_ == short.history_
    assert np.array_equal(model.confidence_, short.confidence_)
    assert model.set_params(resume=True).fit(planted()).history_ == short.history_


def test_a_resumed_run_goes_on_with_its_schedule_and_its_terms(tmp_path):
    def die(event):
        if event.epoch == 3:
            raise Killed

    settings = {"epochs": 5, "optimizer": "sgd", "optimizer_options": {"momentum": 0.9}}
    settings |= {"lr_schedule": "cosine", "batch_size": 60, "checkpoint_seconds": 0}
    model = estimator("dmon", settings, checkpoint_dir=tmp_path)
    with pytest.raises(Killed):
        model.fit(planted(), callbacks=[die])
    model.set_params(resume=True).fit(planted())
    assert model.loss_terms_ == estimator("dmon", settings).fit(planted()).loss_terms_


def test_callbacks_that_cannot_be_called_are_named():
    with pytest.raises(InputError, match="list of functions"):
        estimator("dgi").fit(planted(), callbacks=["tensorboard"])
    with pytest.warns(PyagcWarning, match="calls no callbacks"):
        GraphClusterer(4, "sgc").fit(planted(), callbacks=[print])


def test_tensorboard_reads_back_each_term(tmp_path):
    reading = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    model = estimator("dmon").fit(planted(), callbacks=[TensorBoard(tmp_path)])
    log = reading.EventAccumulator(str(tmp_path)).Reload()
    assert set(log.Tags()["scalars"]) == {"loss/total", "loss/modularity", "loss/collapse", "lr"}
    assert [point.step for point in log.Scalars("lr")] == [1, 2, 3]
    assert [point.value for point in log.Scalars("loss/total")] == pytest.approx(model.history_)


def test_a_missing_tensorboard_names_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.utils.tensorboard", None)
    with pytest.raises(ImportError, match="pip install tensorboard"):
        TensorBoard(tmp_path)
