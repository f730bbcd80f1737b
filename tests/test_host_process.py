"""The estimator inside a program that has threads, forks and settings of its own."""

import os
import random
import sys
import threading
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_info, threadpool_limits

import pyagc
from pyagc import GraphClusterer
from pyagc.clusters import TorchKMeans
from pyagc.ops.modes import side_by_side, threads_for
from pyagc.utils.process_state import warning_filter_lock
from tests.forks import in_forked_child
from tests.graphs import planted
from tests.ops.twins import threads

METHODS = {
    "auto": {},
    "sagsc": {},
    "dmon": {"epochs": 4, "hidden_channels": 16},
    "polynormer": {"epochs": 2, "hidden_channels": 16, "batch_size": 64, "fan_out": [3, 3]},
}


def fit(method, seed=0):
    settings = METHODS[method]
    return GraphClusterer(4, method, seed, settings=settings, effort="fast").fit(planted())


alone = cache(fit)


def process_state():
    return {
        "filters": list(warnings.filters),
        "environment": dict(os.environ),
        "path": list(sys.path),
        "generators": (random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()),
        "threads": torch.get_num_threads(),
        "pools": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "modes": (
            torch.get_default_dtype(),
            torch.is_grad_enabled(),
            torch.is_inference_mode_enabled(),
            torch.is_autocast_enabled("cpu"),
        ),
    }


@contextmanager
def float64_by_default():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "float64": float64_by_default,
    "autocast": partial(torch.autocast, "cpu", torch.bfloat16),
    "another device": partial(torch.device, "meta"),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("method", METHODS)
def test_the_callers_modes_change_nothing_and_are_left_in_force(method, mode, tmp_path):
    expected = alone(method)
    with MODES[mode]():
        before = process_state()
        model = fit(method)
        model.save(tmp_path / "model")
        predicted = GraphClusterer.load(tmp_path / "model").predict(planted())
        np.testing.assert_equal(process_state(), before)
    np.testing.assert_array_equal(model.embedding_, expected.embedding_)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    np.testing.assert_array_equal(predicted, expected.labels_)


def test_fits_in_threads_give_what_they_give_alone_and_leave_the_process_as_it_was():
    jobs = [(method, seed) for method in METHODS for seed in (0, 1)]
    with threads(1), float64_by_default():
        expected = [fit(*job) for job in jobs]
        before = process_state()
        with ThreadPoolExecutor(3) as pool:
            models = list(pool.map(lambda job: fit(*job), jobs))
        np.testing.assert_equal(process_state(), before)
    for model, single in zip(models, expected, strict=True):
        np.testing.assert_array_equal(model.labels_, single.labels_)
        np.testing.assert_array_equal(model.embedding_, single.embedding_)


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_lets_no_library_touch_the_warning_filters_out_of_turn(method, monkeypatch):
    alone(method)  # Imports and compilation are over.
    enter, unguarded = warnings.catch_warnings.__enter__, []

    def watched(self):
        if not warning_filter_lock()._is_owned():
            unguarded.append([frame.name for frame in traceback.extract_stack(limit=12)])
        return enter(self)

    monkeypatch.setattr(warnings.catch_warnings, "__enter__", watched)
    fit(method)
    assert unguarded == []


def test_k_means_in_threads_gives_blas_its_threads_back(monkeypatch):
    x = torch.tensor(planted().features)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
        before = process_state()
        list(pool.map(lambda seed: TorchKMeans(random_state=seed).fit_predict(x), range(12)))
        np.testing.assert_equal(process_state(), before)


def test_threads_may_share_a_trained_model():
    model = alone("dmon")
    with ThreadPoolExecutor(4) as pool:
        for embedding in pool.map(model.transform, [planted()] * 16):
            np.testing.assert_allclose(embedding, model.embedding_, atol=1e-6)


def test_a_forked_worker_does_not_wait_for_its_parents_threads():
    def work():
        torch.ones(2**20).exp()  # Large enough for torch to use its threads.
        KMeans(2, n_init=1, max_iter=1).fit(np.arange(2000.0)[:, None])
        return fit("dmon").labels_

    with threads(2), threadpool_limits(2, "openmp"):
        expected = work()
        np.testing.assert_array_equal(in_forked_child(work), expected)
        np.testing.assert_array_equal(work(), expected)


@pytest.mark.parametrize("name", ["io", "training", "graph", "estimator", "explain"])
def test_a_subpackage_is_reached_without_an_import_of_its_own(name, monkeypatch):
    monkeypatch.delitem(vars(pyagc), name, raising=False)
    assert getattr(pyagc, name).__name__ == f"pyagc.{name}"
    assert name in dir(pyagc)


def test_a_small_graph_takes_one_thread_of_the_caller_alone_and_gives_them_back():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with threads_for(100, 1000), ThreadPoolExecutor(1) as pool:
            assert (torch.get_num_threads(), pool.submit(torch.get_num_threads).result()) == (1, 3)
        with threads_for(10**6, 1000):
            assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(("given", "nodes", "sides"), [(3, 2000, 3), (1, 2000, 1), (3, 100, 1)])
def test_a_small_graph_works_side_by_side_on_the_threads_that_it_was_given(given, nodes, sides):
    together = threading.Barrier(sides, timeout=60)

    def work(_):
        together.wait()
        inner = side_by_side(lambda _: threading.get_ident(), range(2))
        assert inner == [threading.get_ident()] * 2
        assert torch.get_num_threads() == 1
        return threading.get_ident()

    with threads(given), threads_for(nodes, 10 * nodes):
        assert len(set(side_by_side(work, range(6)))) == sides
