"""Labels as numbers."""

from typing import Any

import numpy as np
import pandas as pd

from pyagc.features import values


def encode_labels(labels: Any) -> tuple[np.ndarray, list[Any]]:
    """Labels of any type as int64 codes, -1 where missing or negative, and each code's name."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf":
        numbers = labels
    else:
        text = values.present(labels)
        cells = text.dictionary_encode()
        distinct = values.to_numbers(cells.dictionary)
        # "1" and "1.0" are one class, but "01" and "1", or 19-digit codes, are kept apart.
        spelt = [cell.removesuffix(".0") for cell in cells.dictionary.to_pylist()]
        if spelt != [values.cell_text(number) for number in distinct]:
            named = sorted(set(cells.dictionary.to_pylist()) - {"-1"})
            codes = pd.Index(named).get_indexer(text.to_numpy(zero_copy_only=False))
            return codes.astype(np.int64), named
        numbers = values.to_numbers(text)
    known = np.isfinite(numbers) & (numbers >= 0)
    classes = np.unique(numbers[known])
    codes = np.where(known, np.searchsorted(classes, numbers), -1).astype(np.int64)
    return codes, [int(name) if name % 1 == 0 else name for name in classes.tolist()]
