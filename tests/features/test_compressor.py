import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from pyagc.features.compressor import Compressor
from pyagc.utils.errors import InputError


def counts(width=60, n=200):
    rng = np.random.default_rng(0)
    topics = rng.gamma(0.2, 1.0, (4, width))
    return rng.poisson(topics[rng.integers(4, size=n)]).astype(np.float32) + np.eye(
        n, width, dtype="f"
    )


def compress(x, **options):
    return Compressor(**options).fit(x).transform(x)


def assert_same_geometry(a, b, atol=2e-3):
    np.testing.assert_allclose(a @ a.T, b @ b.T, atol=atol)


def test_counts_get_tfidf_then_pca_then_unit_rows():
    x = counts()
    twin = PCA(20).fit_transform(TfidfTransformer().fit_transform(x).toarray())
    assert_same_geometry(compress(x, width=20), normalize(twin))


def test_wide_features_keep_their_leading_axes():
    x = counts(width=900)
    twin = PCA(3).fit_transform(TfidfTransformer().fit_transform(x).toarray())
    assert_same_geometry(compress(x, width=3), twin / np.sqrt((twin**2).sum(1).mean()), 0.02)


def test_tfidf_values_are_not_weighted_twice_but_normalised_counts_are_weighted():
    x = counts()
    expected = compress(x)
    assert_same_geometry(compress(TfidfTransformer().fit_transform(x).toarray()), expected)
    binary = (x > 0).astype("f")
    assert_same_geometry(compress(normalize(binary, "l1")), compress(binary))


def test_balanced_features_are_not_reweighted():
    x = counts()
    assert_same_geometry(compress(x, width=20, reweight=False), normalize(PCA(20).fit_transform(x)))


def test_storage_and_type_do_not_matter(tmp_path):
    x = counts()
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for other in (sp.csr_array(x), mapped, x.astype(np.float64), x.astype(np.int64)):
        np.testing.assert_array_equal(compress(other), compress(x))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-20, 0), (1e20, 0), (1, 1e4)])
def test_one_column_keeps_its_spacing(scale, shift):
    x = np.array([[0], [1], [2], [5]], np.float32)
    z = compress(x * scale + shift)
    np.testing.assert_allclose(np.abs(z), np.abs(x - 2) / x.std(), atol=1e-3)


@pytest.mark.parametrize("x", [np.full((5, 3), 0.1, "f"), sp.csr_array((4, 900), dtype="f")])
def test_constant_features_become_zeros(x):
    compressor = Compressor().fit(x)
    assert compressor.constant
    np.testing.assert_array_equal(compressor.transform(x), np.zeros((x.shape[0], 1)))


def test_a_row_without_words_is_no_topic():
    x = counts()
    x[3] = 0
    assert not compress(x)[3].any()


def test_state_gives_the_same_rows_and_checks_the_width():
    x = counts()
    compressor = Compressor().fit(x)
    again = Compressor.from_state(compressor.state())
    np.testing.assert_allclose(again.transform(x[:7]), compressor.transform(x)[:7], atol=1e-6)
    with pytest.raises(InputError, match=r"60 features.*has 59"):
        again.transform(x[:, 1:])


def test_a_row_is_compressed_alike_whatever_rows_come_with_it():
    x = counts()
    x[0] = 0
    compressor = Compressor().fit(x)
    crowded = np.vstack([x[:2], np.ones((50, 60), "f")])
    np.testing.assert_allclose(
        compressor.transform(crowded)[:2], compressor.transform(x)[:2], atol=1e-6
    )
