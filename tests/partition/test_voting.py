import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score as ari

from pyagc.partition.candidates import Candidate
from pyagc.partition.voting import Vote, voted_count


def candidates(rows):
    coded = [np.unique(labels, return_inverse=True)[1] for labels in rows]
    return [Candidate(labels, labels.max() + 1, 1.0, False, 0) for labels in coded]


@pytest.mark.parametrize("count", [2, 3, 5])
def test_merging_is_average_linkage_on_the_share_of_votes(count):
    rng = np.random.default_rng(0)
    voters = candidates([rng.integers(width, size=14) for width in rng.integers(2, 8, 40)])
    weights = np.exp(-(np.log([each.count / count for each in voters]) ** 2) / (2 * 0.3**2))
    rows = np.array([each.labels for each in voters])
    apart = np.average(rows[:, :, None] != rows[:, None], 0, weights * (weights > 0.02))
    expected = fcluster(linkage(squareform(apart), "average"), count, "maxclust")
    assert ari(expected, Vote(voters, count).merge(np.arange(14))) == 1


def test_the_count_is_the_median_of_the_good_candidates_and_not_the_best():
    def voters(*pairs):
        return [
            Candidate(np.arange(count), count, score * count**0.42, False, 0)
            for count, score in pairs
        ]

    assert voted_count(voters((2, 0.1), (4, 1), (6, 1), (8, 1), (9, 1), (40, 1.05))) == 8
    assert voted_count(voters((2, 0.1), (4, 1), (6, 1), (8, 1), (40, 2))) == 40
    assert voted_count(voters((4, 1), (6, 1), (8, 1), (40, 1)), around=35) == 40


def test_noisy_candidates_vote_their_way_to_the_truth():
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    rows = np.where(rng.random((21, 90)) < 0.2, rng.integers(3, size=(21, 90)), truth)
    assert max(ari(truth, labels) for labels in rows) < 0.9
    assert ari(truth, Vote(candidates(rows), 3).decide(np.arange(90))) == 1
    assert ari(truth, Vote(candidates(rows), 5, exact=False).decide(np.arange(90))) == 1
