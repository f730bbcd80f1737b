import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from pyagc.methods.auto.information import entropy, mutual_information


def test_equals_scikit_learn():
    rng = np.random.default_rng(0)
    a = rng.integers(5, size=200)
    b = (a + rng.integers(3, size=200)) * 2
    assert mutual_information(a, b) == pytest.approx(mutual_info_score(a, b))
    assert entropy(a) == pytest.approx(mutual_info_score(a, a))
