import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans
from torch.nn.functional import normalize

from pyagc.clusters import KMeansClusterHead, TorchKMeans, TritonKMeans
from pyagc.metrics import label_metrics
from pyagc.partition.kmeans import first_centers, torch_kmeans
from pyagc.partition.kmeans.lloyd import lloyd, refill
from pyagc.partition.kmeans.lloyd_cpu import lloyd_cpu
from pyagc.utils import PyagcWarning
from tests.device_reads import device_reads


def noise(*shape, dtype=torch.float32):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0), dtype=dtype)


def blobs(k=4, n=200):
    labels = torch.arange(n) % k
    return 12 * torch.eye(k)[labels] + noise(n, k), labels


def agree(a, b):
    return label_metrics(a, b, "ACC")["ACC"] == 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_finds_blobs_and_leaves_its_input_and_the_global_seed_alone(metric, init):
    x, truth = blobs()
    before, state = x.clone(), torch.get_rng_state()
    kmeans = TorchKMeans(metric, init, n_clusters=4)
    labels = kmeans.fit_predict(x)
    assert labels.dtype == torch.long
    assert agree(truth, labels)
    assert torch.equal(kmeans.predict(x), labels)
    assert torch.equal(x, before)
    assert torch.equal(state, torch.get_rng_state())
    assert [list(v.shape) for v in kmeans.stats.values()] == [[10, 4, 4], [10], [10, 200]]
    assert kmeans.inertia_ == kmeans.stats["inertia"].min()


@pytest.mark.parametrize("tol", [0, 1e-2])
def test_equals_scikit_learn_from_the_same_start(tol):
    x = noise(900, 5, dtype=torch.float64) + 3
    ours = TorchKMeans(init=x[:12], n_clusters=12, tol=tol)
    theirs = KMeans(12, init=x[:12].numpy(), n_init=1, tol=tol).fit(x.numpy())
    assert np.array_equal(ours.fit_predict(x), theirs.labels_)
    assert np.allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.stats["inertia"].tolist() == pytest.approx([theirs.inertia_])


@pytest.mark.parametrize("spherical", [False, True])
@pytest.mark.parametrize("k", [1, 9])
@pytest.mark.parametrize("max_iter", [0, 3, 300])
def test_cpu_kernel_equals_the_torch_path(spherical, k, max_iter):
    x = noise(700, 3, dtype=torch.float64)
    start = normalize(x[:k])
    start[k // 2 :] = start[0]  # These begin empty.
    (fast,) = lloyd_cpu(x, start[None], max_iter, 1e-20, spherical)
    torch.testing.assert_close(fast, lloyd(x, start, max_iter, 1e-20, spherical))


@pytest.mark.parametrize("tol", [1e-1, 1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize("rows", [7, 700], ids=["too few distinct rows", "distinct rows"])
def test_the_torch_path_stops_at_the_step_where_it_has_settled(tol, rows):
    x = noise(rows, 3, dtype=torch.float64).repeat(700 // rows, 1)
    start = x[:9] / 2
    torch.testing.assert_close(
        lloyd_cpu(x, start[None], 300, tol, False)[0], lloyd(x, start, 300, tol, False)
    )


def test_a_fit_on_a_device_reads_it_only_every_fourth_step(monkeypatch):
    def reads(k, max_iter):
        with device_reads() as found:
            TorchKMeans(n_clusters=k, n_init=1, max_iter=max_iter, tol=0).fit_predict(x)
        return len(found)

    x = noise(3000, 3)  # It takes more than 15 steps to settle.
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    assert reads(9, 0) == reads(30, 3) <= 7
    assert reads(9, 15) == reads(9, 3) + 3


def test_refilling_reads_once_and_leaves_each_cluster_a_row():
    x, labels = torch.tensor([[0.0], [1], [10], [30]]), torch.tensor([0, 0, 1, 1])
    centers = torch.tensor([[0.25], [19], [50], [60], [70]])
    with device_reads() as found:
        assert refill(x, centers, labels, spherical=False)
    assert found == ["tolist"]
    assert labels.tolist() == [0, 3, 1, 2]
    assert centers.flatten().tolist() == [0.25, 19, 30, 1, 70]


def test_batched_seeding_is_greedy_k_means_plus_plus(monkeypatch):
    x = noise(60, 3, dtype=torch.float64)
    squared = torch.cdist(x, x).square().numpy()

    def plain(seed):
        draws = np.random.default_rng(seed).random((8, 4))
        chosen = [int(draws[0, 0] * 60)]
        for uniform in draws[1:]:
            mass = squared[chosen].min(0).cumsum()
            candidates = mass.searchsorted(uniform * mass[-1])
            chosen.append(min(candidates, key=lambda c: squared[[*chosen, c]].min(0).sum()))
        return chosen

    monkeypatch.setattr(first_centers, "_BLOCK", 500)
    rows = first_centers.greedy_plus_plus(x, 8, [np.random.default_rng(seed) for seed in range(3)])
    assert rows.tolist() == [plain(seed) for seed in range(3)]


def test_shifted_points_give_the_same_partition():
    x = blobs()[0] / 8
    near, far = TorchKMeans(n_clusters=4), TorchKMeans(n_clusters=4)
    labels = far.fit_predict(x + 1e4)
    assert agree(near.fit_predict(x), labels)
    assert torch.equal(far.predict(x + 1e4), labels)


def test_an_empty_cluster_moves_to_the_farthest_point():
    x = torch.tensor([[100.0], [101], [102], [110]])
    kmeans = TorchKMeans(init=torch.tensor([[101.0], [1e3]]), n_clusters=2)
    assert kmeans.fit_predict(x).tolist() == [0, 0, 0, 1]
    assert kmeans.cluster_centers_.flatten().tolist() == [101, 110]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_too_few_distinct_rows_warn(metric):
    kmeans = TorchKMeans(metric, n_clusters=4)
    with pytest.warns(PyagcWarning, match="only 2 of 4"):
        labels = kmeans.fit_predict(noise(2, 5).repeat(10, 1))
    assert agree([0, 1] * 10, labels)
    assert kmeans.cluster_centers_.isfinite().all()


def test_seeds_share_no_restart_and_none_means_zero():
    def starts(seed):
        kmeans = TorchKMeans(random_state=seed, max_iter=0)
        kmeans.fit_predict(noise(300, 2))
        assert torch.equal(kmeans.initialize(noise(300, 2), seed), kmeans.stats["state"][0])
        return {tuple(state.flatten().tolist()) for state in kmeans.stats["state"]}

    assert len(starts(0) | starts(1)) == 20
    assert starts(None) == starts(0)


def test_threads_do_not_change_the_result(monkeypatch):
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda count=threads: count)
        results.append(TorchKMeans().fit_predict(noise(500, 4)))
    assert torch.equal(*results)


@pytest.mark.parametrize("n_init", [1, 5])
def test_shares_of_ranks_add_up_to_one_process(n_init, monkeypatch):
    x, alone, sent = noise(200, 3), TorchKMeans(n_init=n_init), []
    alone.fit_predict(x)
    monkeypatch.setattr(torch_kmeans, "my_share", lambda n: range(n // 2, n))
    monkeypatch.setattr(torch_kmeans, "sum_over_ranks", lambda t: sent.append(t) or t + 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch_kmeans, "warn", lambda message: None)
        TorchKMeans(n_init=n_init, distributed=True).fit_predict(x)
    monkeypatch.setattr(torch_kmeans, "my_share", lambda n: range(n // 2))
    monkeypatch.setattr(torch_kmeans, "sum_over_ranks", lambda t: t + sent.pop(0))
    shared = TorchKMeans(n_init=n_init, distributed=True)
    assert torch.equal(shared.fit_predict(x), alone.labels_)
    torch.testing.assert_close(shared.stats, alone.stats)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
def test_distances_soft_assignments_and_inertia(metric):
    x = noise(80, 3, dtype=torch.float64)
    kmeans = TritonKMeans(metric, n_clusters=3, device="cpu")
    distances, centers = kmeans.fit_transform(x), kmeans.cluster_centers_
    expected = {
        "euclidean": torch.cdist(x, centers),
        "cosine": 1 - normalize(x) @ normalize(centers).T,
        "dot": -x @ centers.T,
    }[metric]
    inertia = float(expected.amin(1).pow(2 if metric == "euclidean" else 1).sum())
    torch.testing.assert_close(distances, expected)
    torch.testing.assert_close(kmeans.predict(x, soft=True), (-expected).softmax(1))
    assert torch.equal(kmeans.labels_, expected.argmin(1))
    assert [kmeans.compute_inertia(), -kmeans.score(x)] == pytest.approx([inertia] * 2)


def test_soft_assignments_are_finite_on_the_centres():
    kmeans = TorchKMeans(n_clusters=30)
    kmeans.fit_predict(100 * noise(30, 16))
    assert torch.allclose(kmeans.predict(kmeans.cluster_centers_, soft=True), torch.eye(30))


@pytest.mark.parametrize("cast", [torch.Tensor.long, torch.Tensor.bfloat16, torch.Tensor.to_sparse])
def test_other_types_equal_their_float32_copy(cast):
    x = blobs()[0].round()
    assert torch.equal(TorchKMeans().fit_predict(cast(x)), TorchKMeans().fit_predict(x))


@pytest.mark.parametrize(
    ("options", "x", "message"),
    [
        ({}, noise(5, 2), "8 clusters from only 5 rows"),
        ({}, noise(9), "needs a matrix"),
        ({}, noise(9, 2).log(), "NaN"),
        ({"metric": "dot"}, None, "Unknown metric"),
        ({"init": "kmeans++"}, None, "Did you mean"),
        ({"n_init": 0}, None, "at least 1"),
        ({"init": noise(3, 2)}, noise(9, 2), r"shape \[8, 2\]"),
    ],
)
def test_mistakes(options, x, message):
    with pytest.raises(ValueError, match=message):
        TorchKMeans(**options).fit_predict(x)


@pytest.mark.parametrize("backend", ["torch", "triton", "sklearn"])
def test_a_fitted_head_loads_into_a_fresh_one(backend):
    x, truth = blobs()
    head, fresh = KMeansClusterHead(4, backend), KMeansClusterHead(4, backend)
    labels = head.fit_predict(x.requires_grad_())
    assert agree(truth, labels)
    assert fresh.cluster_centers.numel() == 0
    fresh.load_state_dict(head.state_dict())
    assert torch.equal(fresh.predict(x), labels)
    assert not fresh.cluster(x, soft=True).requires_grad
    with pytest.raises(RuntimeError, match="size mismatch"):
        KMeansClusterHead(5).load_state_dict(head.state_dict())


def test_head_mistakes():
    with pytest.raises(RuntimeError, match="fit_predict"):
        KMeansClusterHead(2).cluster(noise(3, 2))
    with pytest.raises(NotImplementedError):
        KMeansClusterHead(2)(noise(3, 2))
    with pytest.raises(ValueError, match="backend"):
        KMeansClusterHead(2, "faiss")
