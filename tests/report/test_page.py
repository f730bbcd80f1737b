import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import NearestNeighbors

from pyagc import GraphClusterer, InputError
from pyagc.io import ReadOptions, load_graph
from pyagc.report import payload, write_report
from pyagc.report.charts import BOTTOM, TOP, line_chart
from pyagc.report.node_map import NodeMap
from pyagc.report.packing import size_of
from pyagc.report.result import Confusion, cluster_links
from tests.explain.people import embedding_of, graph_of, people
from tests.graphs import planted
from tests.report.results import bare, fitted


def written(model, folder, **options):
    write_report(model, folder / "report.html", **options)
    return (folder / "report.html").read_text(encoding="utf-8")


def data_of(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


def test_the_page_says_what_was_read_chosen_and_doubted(tmp_path):
    table, group = people()
    model = fitted(
        graph_of(table, group), group, None, ["No real groups."], [3, 2, 1], {2: 0.1, 3: 0.5}
    )
    page = written(model, tmp_path)
    for part in (
        "300 nodes and 302 edges", "The attributes are salary, office", "The labels (team)",
        "Clustered as the test wished.", "among cuts into 2 to 3", "2 of the 3 clusters are stable",
        "Treat cluster 2 with caution", "No real groups.", "3, chosen", "Training curve",
        "Against the labels", "secret-a", "Lima", "Person",
    ):  # fmt: skip
        assert part in page
    assert "holds a sample" not in page
    assert not re.search(r"https?:|src=|@import", page)
    assert page == written(model, tmp_path)


def test_a_real_fit_is_reported_under_the_users_own_names(tmp_path):
    model = GraphClusterer(4, effort="fast").fit(planted())
    page = written(model, tmp_path, description=model.describe().assign(name=[*"wxyz"]))
    data = data_of(page)
    clusters = data["levels"][data["level"]]["clusters"]
    assert {each["number"]: each["name"] for each in clusters} == dict(enumerate("wxyz"))
    with pytest.raises(InputError, match="other clusters"):
        written(model, tmp_path, description=model.describe().head(2))
    model.save(tmp_path / "model")
    with pytest.raises(InputError, match="does not hold its graph"):
        written(GraphClusterer.load(tmp_path / "model"), tmp_path)
    with pytest.raises(NotFittedError):
        written(GraphClusterer(), tmp_path)


def test_long_ids_and_many_clusters_stay_under_five_megabytes(tmp_path):
    n = 20_000
    ids = np.array([f"{'<語' * 150}{i}" for i in range(n)], object)
    page = written(bare(n, 2_000, ids=ids, labels=np.arange(n) % 300), tmp_path)
    assert len(page.encode()) < 5e6
    assert f"holds a sample of {len(data_of(page)['ids']):,} of the 20,000 nodes" in page


def test_long_text_many_columns_and_many_edges_are_cut_to_fit_and_it_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "_BYTES", ((1, 2), (120_000, 120_000)))
    rng, group = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame(rng.integers(9, size=(300, 70))).add_prefix("count ")
    table["about"] = [" ".join(f"word{w}" for w in rng.integers(99, size=200)) for _ in group]
    edges = pd.DataFrame(rng.integers(300, size=(30_000, 2)), columns=["source", "target"])
    page = written(fitted(load_graph(edges, table.reset_index(names="id")), group), tmp_path)
    assert size_of(data_of(page)) < 121_000
    assert len(data_of(page)["ids"]) == 300
    assert re.search(r"Only \d+ neighbours.*cut to \d+ characters. It lacks 11 columns", page)


def test_the_page_holds_rows_unless_told_not_to_and_never_a_dropped_column(tmp_path):
    table, group = people(10)
    edges = pd.DataFrame({"source": table["id"], "target": np.roll(table["id"], 1)})
    table["secret"] = [f"hush{i}" for i in range(30)]
    model = fitted(load_graph(edges, table, options=ReadOptions(drop=["secret"])), group)
    page, bare_page = written(model, tmp_path), written(model, tmp_path, rows=False)
    assert ("holds your rows" in page, table["bio"][7] in page, "hush" in page) == (
        True,
        True,
        False,
    )
    assert ("holds your rows" in bare_page, table["bio"][7] in bare_page) == (False, False)
    assert data_of(bare_page)["columns"] == []


def test_a_failed_write_leaves_the_earlier_page_and_the_input(tmp_path, monkeypatch):
    model = bare(20, 2)
    before = written(model, tmp_path)

    def full_disk(path, text, **_):
        path.write_bytes(text[:99].encode())
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_text", full_disk)
    with pytest.raises(OSError, match="No space"):
        written(bare(30, 3), tmp_path)
    model.graph_.info.files.append(tmp_path / "report.html")
    with pytest.raises(InputError, match="was read from"):
        written(model, tmp_path)
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("n", [1, 2, 7, 300])
@pytest.mark.parametrize("embedding", ["apart", "constant", "one column"])
def test_any_embedding_gives_each_node_a_place_of_its_own(n, embedding):
    labels = np.arange(n) % 7
    z = embedding_of(labels, 1 if embedding == "one column" else 8) * (embedding != "constant")
    points = NodeMap.draw(z, bare(n, 1).graph_.adjacency, labels).points
    assert 0 <= points.view(float).min() <= points.view(float).max() <= 1
    assert len(np.unique(points.round(4))) == n


def purity(points, labels):
    nearest = (
        NearestNeighbors(n_neighbors=10).fit(points.view(float).reshape(-1, 2)).kneighbors()[1]
    )
    return (labels[nearest] == labels[:, None]).mean()


def test_the_map_shows_the_groups_in_the_data_whatever_the_clusters_are():
    true, poor = np.arange(600) % 12, np.arange(600) // 200
    z, edges = embedding_of(true, 32), bare(600, 12).graph_.adjacency
    points = NodeMap.draw(z, edges, poor).points
    assert np.array_equal(points, NodeMap.draw(z, edges, true).points)
    assert purity(points, true) > 0.9 > 0.5 > purity(points, poor)
    assert purity(NodeMap.draw(z, edges, true, 200).all_points(z), true) > 0.9


def test_confusion_counts_labelled_nodes_and_sums_the_smallest():
    rng = np.random.default_rng(0)
    truth, labels = rng.integers(-1, 4, 900), np.arange(900) % 3
    table = Confusion.count(bare(900, 3, labels=truth, label_names=[*"abcd"]).graph_, labels)
    expected = contingency_matrix(labels[truth >= 0], truth[truth >= 0])
    assert (table.counts == expected[:, ["abcd".index(name) for name in table.classes]]).all()
    table = Confusion.count(bare(900, 3, labels=np.arange(900) % 70).graph_, np.arange(900) % 60)
    assert (table.counts.sum(), table.clusters[-1], table.classes[-1]) == (900, "others", "others")


def test_links_count_the_edges_between_clusters():
    table, group = people(10)
    links = cluster_links(graph_of(table[["id"]], group, None), group)
    assert [(link.source, link.target, link.weight) for link in links] == [(0, 1, 1), (1, 2, 1)]


@pytest.mark.parametrize("ys", [[0, 0], [5, 5], [-3, np.nan, 1e9], np.linspace(1, 1.001, 9999)])
def test_a_chart_holds_any_curve(ys):
    chart = line_chart(range(1, len(ys) + 1), ys)
    assert 2 <= len(chart.points) <= 500
    assert len({text for _, text in chart.y_ticks}) == len(chart.y_ticks) > 1
    low, high = (float(chart.y_ticks[i][1]) for i in (0, -1))
    for _, y, _, value in chart.points:
        assert y == pytest.approx(BOTTOM + (TOP - BOTTOM) * (value - low) / (high - low), abs=0.1)
