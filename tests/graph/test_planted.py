import numpy as np
import pytest

from pyagc.io.datasets import read_layout, write_planted


@pytest.mark.parametrize(("inside", "signal"), [(0.0, 2.0), (0.8, 0.0)])
def test_the_classes_show_as_much_as_asked(tmp_path, inside, signal):
    graph = read_layout(write_planted(tmp_path, 4000, 40_000, 10, inside=inside, signal=signal))
    within = graph.labels[graph.source] == graph.labels[graph.target]
    assert within.mean() == pytest.approx(inside + (1 - inside) / 10, abs=0.02)
    centres = [graph.matrix[graph.labels == label].mean(axis=0) for label in range(10)]
    assert np.std(centres) == pytest.approx(signal, abs=0.2)


def test_classes_are_equal_unless_asked(tmp_path):
    even = np.bincount(read_layout(write_planted(tmp_path / "even", n_classes=10)).labels)
    path = write_planted(tmp_path / "uneven", n_classes=10, evenness=1)
    uneven = np.bincount(read_layout(path).labels)
    assert even.max() < 1.5 * even.min()
    assert uneven.max() > 3 * uneven.min()
