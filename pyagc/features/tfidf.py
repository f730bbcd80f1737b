"""TF-IDF weights for counts of words."""

import numpy as np
import scipy.sparse as sp

from pyagc.utils.arrays import unit_rows


def inverse_frequency(counts: sp.csr_array) -> np.ndarray:
    """The smoothed inverse document frequency of each column."""
    documents = np.bincount(counts.indices[counts.data != 0], minlength=counts.shape[1])
    return (np.log((1 + counts.shape[0]) / (1 + documents)) + 1).astype(np.float32)


def tf_idf(counts: sp.csr_array, idf: np.ndarray, damped: bool = True) -> sp.csr_array:
    """Counts times `idf`, in rows of length 1. Saved models rely on both settings of `damped`."""
    if damped:
        terms, dtype = np.sign(counts.data) * np.log1p(np.abs(counts.data)), "float32"
    else:
        terms, dtype = counts.data, "float64"  # Their squares may be past float32.
    parts = terms * idf[counts.indices], counts.indices, counts.indptr
    unit = unit_rows(sp.csr_array(parts, counts.shape, dtype))
    unit.data = unit.data.astype(np.float32, copy=False)
    return unit
