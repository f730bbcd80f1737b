from itertools import product
from math import log2

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

from pyagc import InputError
from pyagc.metrics import overlapping_nmi


def by_the_paper(x, y):
    def h(mask):
        return -mask.sum() * log2(mask.mean()) if mask.any() else 0

    def own(group):
        return h(group) + h(~group)

    def given_one(u, v):
        a, b, c, d = (h(p & q) for p, q in product((~u, u), (~v, v)))
        return a + b + c + d - own(v) if a + d >= b + c else own(u)

    def told(x, y):
        return sum(own(u) - min(given_one(u, v) for v in y.T) for u in x.T)

    return (told(x, y) + told(y, x)) / 2 / max(sum(map(own, x.T)), sum(map(own, y.T)))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 5))
def test_it_is_the_formula_of_the_paper(seed, k, m):
    rng = np.random.default_rng(seed)
    x = rng.random((41, k)) < 0.3
    y = x[:, rng.integers(k, size=m)] ^ (rng.random((41, m)) < 0.15)
    assert overlapping_nmi(sp.csr_array(0.4 * x), torch.tensor(y)) == pytest.approx(
        by_the_paper(x, y)
    )


def test_two_halves_score_as_in_scikit_learn():
    truth = np.arange(100) % 2
    found = np.where(np.arange(100) < 13, 1 - truth, truth)
    expected = normalized_mutual_info_score(truth, found, average_method="max")
    assert overlapping_nmi(truth, found) == pytest.approx(expected)


def test_no_groups_score_nothing_and_other_nodes_are_refused():
    assert overlapping_nmi([0, 0, 1], np.zeros((3, 2))) == overlapping_nmi([0, 0, 1], [-1] * 3) == 0
    with pytest.raises(InputError, match="of 3 and of 2 nodes"):
        overlapping_nmi([0, 0, 1], [0, 1])
