from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as skm

from pyagc.metrics import label_metrics

ALL = ("NMI", "ARI", "Homo", "Comp", "ACC", "F1")
pairs = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4)), min_size=1, max_size=12)


@pytest.mark.parametrize("kind", [list, np.array, torch.tensor])
def test_more_clusters_than_classes(kind):
    scores = label_metrics(kind([0, 0, 0, 1, 1, 1]), kind([2, 2, 0, 3, 3, 1]))
    assert scores == pytest.approx({"NMI": 0.6853, "ARI": 0.375, "ACC": 2 / 3, "F1": 0.8}, abs=1e-4)
    assert all(type(value) is float for value in scores.values())


@given(pairs)
def test_scores_equal_scikit_learn_and_the_best_of_all_matchings(rows):
    true, pred = np.array(rows).T
    classes = np.unique(true)

    def matched(clusters):
        renamed = np.full(len(true), -1)
        for label, cluster in zip(classes, clusters, strict=True):
            renamed[pred == cluster] = label
        return renamed

    options = [matched(clusters) for clusters in permutations(range(5), len(classes))]
    accuracy = max(np.mean(option == true) for option in options)
    best = {tuple(option) for option in options if np.mean(option == true) == accuracy}
    expected = {
        "NMI": skm.normalized_mutual_info_score(true, pred),
        "ARI": skm.adjusted_rand_score(true, pred),
        "Homo": skm.homogeneity_score(true, pred),
        "Comp": skm.completeness_score(true, pred),
        "ACC": accuracy,
        "F1": max(skm.f1_score(true, o, labels=classes, average="macro") for o in best),
    }
    assert label_metrics(true, pred, ALL) == pytest.approx(expected)


@given(pairs, st.permutations([-3, 0, 1, 7, 10**9]))
def test_renaming_clusters_changes_nothing(rows, names):
    true, pred = np.array(rows).T
    renamed = np.array(names)[pred]
    assert label_metrics(true, renamed, ALL) == pytest.approx(label_metrics(true, pred, ALL))


@pytest.mark.parametrize("missing", [-1, float("nan"), None])
def test_unlabelled_nodes_are_left_out(missing):
    scores = label_metrics([0, 0, missing, 1, missing], [1, 1, 1, 0, 0], ALL)
    assert scores == pytest.approx(dict.fromkeys(ALL, 1))


def test_one_name_text_classes_and_column_vectors():
    assert label_metrics(["a", "b", "b"], torch.tensor([[1], [0], [0]]), "ACC") == {"ACC": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0], [0], "nmi"), r"^Invalid metric\(s\)"),
        (([0, 1], [0]), "2 labels, but y_pred has 1"),
        (([-1], [0]), "No node"),
        (([0, 1], np.eye(2)), "one label per node"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(ValueError, match=message):
        label_metrics(*arguments)


def test_purity_and_ami():
    classes, clusters = [0, 0, 0, 1, 1, 2, 2, -1], [5, 5, 6, 6, 6, 6, 7, 7]
    ami = skm.adjusted_mutual_info_score(classes[:-1], clusters[:-1])
    scores = label_metrics(classes, clusters, ["Purity", "AMI"])
    assert scores == pytest.approx({"Purity": (2 + 2 + 1) / 7, "AMI": ami})
