"""A model of a node table alone places each new row by itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pyagc import GraphClusterer, InputError, read_graph
from pyagc.estimator import known_rows
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.inputs import as_graph


def people(n, seed, width=2):
    rng, group = np.random.default_rng(seed), np.arange(n) % 3
    centres = 4 * np.eye(3)[:, np.arange(width) % 3]
    frame = pd.DataFrame(centres[group] + rng.normal(size=(n, width))).add_prefix("x").round(1)
    frame.insert(0, "city", np.array(["Oslo", "Lima", "Rome"])[group])
    return frame


@pytest.fixture(scope="module", params=[2, 130], ids=["narrow", "wide"])
def fitted(request):
    table = people(150, 0, request.param)
    model = GraphClusterer(3, "ssgc").fit(read_graph(table, format="nodes"))
    return model, table, people(12, 1, request.param)


def test_a_row_gets_the_same_answer_alone_as_among_others(fitted, tmp_path):
    model, _, new = fitted
    clusters, confidence = model.predict(new, return_confidence=True)
    np.testing.assert_array_equal(clusters, model.labels_[:12])
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    for rows in (slice(4, 5), slice(9, 12)):
        new[rows].to_csv(tmp_path / "few.csv", index=False)
        few, sure = loaded.predict(tmp_path / "few.csv", return_confidence=True)
        np.testing.assert_array_equal(few, clusters[rows])
        np.testing.assert_allclose(sure, confidence[rows], rtol=1e-5)


def test_training_rows_keep_their_clusters_and_places(fitted):
    model, table, _ = fitted
    np.testing.assert_array_equal(model.predict(table), model.labels_)
    some = table[::-7].reset_index(drop=True)
    np.testing.assert_array_equal(model.predict(some), model.labels_[::-7])
    np.testing.assert_allclose(model.transform(some), model.embedding_[::-7], atol=1e-6)


def test_the_vote_is_that_of_the_nearest_rows_by_inverse_distance():
    from sklearn.neighbors import KNeighborsClassifier

    rng = np.random.default_rng(0)
    old, new = rng.normal(size=(2, 200, 3)).astype(np.float32)
    labels = rng.integers(4, size=200)
    rows = known_rows.KnownRows(np.arange(200), old, None, 7)
    _, clusters, confidence = rows.place(new, old, labels, np.ones(200))
    expected = KNeighborsClassifier(7, weights="distance").fit(old, labels).predict_proba(new)
    np.testing.assert_array_equal(clusters, expected.argmax(axis=1))
    np.testing.assert_allclose(confidence, expected.max(axis=1), rtol=1e-4)


def test_a_large_table_is_kept_as_a_sample(monkeypatch):
    monkeypatch.setattr(known_rows, "_MOST_ROWS", 40)
    model = GraphClusterer(3, "ssgc").fit(read_graph(people(150, 0), format="nodes"))
    assert len(model._fitted.known_rows.points) == 40
    np.testing.assert_array_equal(model.predict(people(12, 1)), model.labels_[:12])


def test_a_model_that_was_saved_without_its_rows_predicts_from_the_batch(fitted):
    model, _, new = fitted
    state = replace(model._fitted, known_rows=None).state()
    older = Fitted.from_state(state, model._fitted.procedure.runtime)
    graph = as_graph(new, transformer=older.transformer)
    np.testing.assert_array_equal(older.apply(graph)[0], older.procedure.transform(graph).embedding)
    with pytest.raises(InputError, match="single row"):
        older.apply(older.read(new[:1]))
