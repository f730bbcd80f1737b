"""Points around random centres."""

import numpy as np


def blobs(sizes, spread=0.1, width=12, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = rng.standard_normal((len(sizes), width))[truth]
    return (x + spread * rng.standard_normal(x.shape)).astype(np.float32), truth
