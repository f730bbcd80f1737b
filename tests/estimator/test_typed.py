import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from pyagc import GraphClusterer, InputError, PyagcWarning, read_graph
from pyagc.io import load_graph
from tests.graphs import planted
from tests.typed_graphs import shop


def graph_of(nodes, links):
    return load_graph(links, nodes, label="taste")


@pytest.fixture(scope="module")
def graph():
    return graph_of(*shop()[:2])


@pytest.fixture(scope="module")
def model(graph):
    return GraphClusterer(3, node_type="customer").fit(graph)


TASTE = shop()[2]


def test_one_type_is_clustered_and_a_relation_of_noise_weighs_little(model):
    weights = model.metrics_["choices"]["relation_weights"]
    assert ari(TASTE, model.labels_) > 0.95
    assert model.node_ids_.tolist() == shop()[0]["customer"]["id"].tolist()
    assert weights["customer_day"] < 0.3 < weights["customer_product"]


def test_labels_do_not_steer_and_hetero_data_gives_the_same(model):
    nodes, links, _ = shop()
    data = read_graph(links, nodes | {"customer": nodes["customer"].drop(columns="taste")})
    other = GraphClusterer(3, node_type="customer").fit(data)
    assert np.array_equal(other.embedding_, model.embedding_)
    assert np.array_equal(model.predict(data), model.labels_)


def test_all_types_are_clustered_by_community_and_not_by_type(graph):
    model = GraphClusterer(3).fit(graph)
    truth = np.r_[TASTE, np.arange(63) % 3]
    assert ari(truth, model.labels_[:213]) > 0.95
    assert "links to brand" in " ".join(model.describe()["attributes"])
    assert model.why("p4").cluster == model.labels_[154]


def test_clusters_and_nodes_are_explained_by_what_they_link_to(model):
    brands = model.describe().loc[model.labels_[:3], "attributes"]
    for brand, sentence in zip(["Ash", "Birch", "Cedar"], brands, strict=True):
        assert f"links by product to brand: {brand} " in sentence
    why = model.why("c1")
    assert "Birch" in [clue.value for clue in why.for_cluster]
    assert "no neighbours" not in repr(why)


def test_the_user_sets_and_drops_relations(graph):
    only_days = {"customer_product": 0, "product_brand": 0, "customer_day": 2}
    model = GraphClusterer(4, "leiden", node_type="customer", relation_weight=only_days).fit(graph)
    assert ari(shop()[1]["customer_day"]["target"], model.labels_) == 1
    assert "'customer_day' 2 (as set)" in model.metrics_["choices"]["summary"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"node_type": "customers"}, "customer"),
        ({"relation_weight": {"customer_days": 1}}, "customer_day"),
        ({"relation_weight": {"customer_day": -1}}, "from 0"),
        ({"relation_weight": dict.fromkeys(shop()[1], 0)}, "Keep one"),
    ],
)
def test_bad_options_are_refused(graph, options, words):
    with pytest.raises(InputError, match=words):
        GraphClusterer(**options).fit(graph)
    with pytest.raises(InputError, match="needs a typed graph"):
        GraphClusterer(**options).fit(planted())


def test_a_saved_model_predicts_a_grown_and_shuffled_graph_and_is_updated(model, graph, tmp_path):
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model", graph)
    assert (loaded.node_type, loaded.names_) == ("customer", model.names_)
    nodes, links, taste = shop(n=180, seed=1)
    nodes["product"] = nodes["product"][::-1].reset_index(drop=True)
    grown = graph_of(dict(reversed(nodes.items())), links)
    assert (loaded.predict(grown) == model.labels_[taste]).mean() > 0.95
    assert (loaded.update(grown).labels_ == model.labels_[taste]).mean() > 0.95
    with pytest.raises(InputError, match="no types"):
        loaded.predict(planted())
    del nodes["day"], links["customer_day"]
    with pytest.raises(InputError, match=r"'day'.*lacks"):
        loaded.predict(graph_of(nodes, links))


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("polynormer", {"epochs": 15, "hidden_channels": 32}),
        ("polynormer", {"epochs": 3, "hidden_channels": 32, "batch_size": 64}),
        ("polynormer", {"epochs": 15, "hidden_channels": 32, "encoder": "gcn"}),
        ("dmon", {"epochs": 60}),
    ],
)
def test_trained_methods_take_it(graph, method, settings, tmp_path):
    model, seen = GraphClusterer(3, method, settings=settings, node_type="customer"), []
    model.fit(graph, callbacks=[lambda event: event.epoch == 1 and seen.append(len(event.embed()))])
    assert (ari(TASTE, model.labels_) > 0.8, seen) == (True, [150])
    model.save(tmp_path / "model")
    assert np.array_equal(GraphClusterer.load(tmp_path / "model").predict(graph), model.labels_)


def test_kinds_of_link_within_one_type_are_weighed():
    plain, rng = planted(width=0), np.random.default_rng(0)
    real, noise = plain.adjacency.edge_index().T, rng.integers(120, size=(1500, 2))
    edges = pd.DataFrame(np.r_[real, noise], columns=["source", "target"])
    edges["kind"] = ["friend"] * len(real) + ["spam"] * len(noise)
    model = GraphClusterer(4).fit(read_graph(edges, relation_column="kind"))
    assert ari(plain.labels[model.node_ids_.astype(int)], model.labels_) > 0.95
    assert model.metrics_["choices"]["relation_weights"]["spam"] < 0.15


def test_next_months_files_may_have_other_names_and_nothing_is_warned_of():
    nodes, links, _ = shop()
    january = load_graph({"jan": links["customer_product"]}, {k: nodes[k] for k in list(nodes)[:2]})
    later = {"product": nodes["product"], "customer_feb": nodes["customer"]}
    february = load_graph({"feb": links["customer_product"]}, later)
    for node_type in "customer", None:
        model = GraphClusterer(3, node_type=node_type, effort="fast").fit(january)
        assert np.array_equal(model.predict(february), model.labels_)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Other columns")
            assert model.update(february).changes_.empty


def test_labels_of_a_type_that_is_not_clustered_are_warned_of(graph):
    with pytest.warns(PyagcWarning, match="Ignored 'taste'"):
        GraphClusterer(3, "leiden", node_type="product").fit(graph)
