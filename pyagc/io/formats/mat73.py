"""The variables of a MATLAB file of version 7.3, which is HDF5 with every array transposed."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.io import limits
from pyagc.io.formats.mat5 import cell_vector
from pyagc.io.formats.request import Request
from pyagc.io.formats.stored_edges import numeric_matrix
from pyagc.utils.errors import require


def read_variables(request: Request) -> dict[str, Any]:
    """The same as :func:`pyagc.io.formats.mat5.read_variables`."""
    request.record()
    h5py = require("h5py", "h5py", "Reading a MATLAB file saved with -v7.3")
    found: dict[str, Any] = {}

    def keep(name: str, item: Any) -> None:
        if not name.startswith("#") and (value := _value(request, item)) is not None:
            found[name.replace("/", ".")] = value

    remedy = "Save it again with save('graph.mat', '-v7')"
    with limits.damage(request.path, "it is damaged or is not a MATLAB file", remedy):
        limits.check_hdf5(request.path)
        with h5py.File(request.path, "r") as file:
            file.visititems(keep)
    return found


def _value(request: Request, item: Any, in_cell: bool = False) -> Any:
    """An array, a sparse matrix or a vector of text; None for what cannot be part of a graph."""
    attributes = item.attrs
    if "MATLAB_sparse" in attributes:
        shape = int(attributes["MATLAB_sparse"]), len(item["jc"]) - 1
        limits.check_declared(request.path, None, max(shape), "rows or columns")
        data, rows = (item[part][()] if part in item else np.zeros(0) for part in ("data", "ir"))
        starts = item["jc"][()].astype(np.int64)
        matrix = sp.csc_array((data, rows.astype(np.int64), starts), shape)
        return sp.coo_array(numeric_matrix(request, matrix, item.name))
    special = {"MATLAB_empty", "MATLAB_object_decode"} & set(attributes)
    if special or getattr(item, "ndim", 0) != 2:
        return None
    values, kind = item[()].T, attributes.get("MATLAB_class")
    if kind == b"char":
        lines = (row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in values)
        return np.array([line.rstrip(" \0") for line in lines], object)
    if kind == b"cell" and not in_cell:
        return cell_vector([_value(request, item.file[at], True) for at in values.ravel("F")])
    return values if values.dtype.kind in "biuf" else None
