"""AnnData, in memory or as ``.h5ad`` or zarr."""

from pathlib import Path
from typing import Any

import numpy as np

from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request, listed
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import require, unknown_name
from pyagc.utils.spelling import spell


def read_anndata(request: Request) -> Parsed:
    """Read an ``.h5ad`` file or a zarr folder."""
    path = request.path
    request.record()
    require("zarr" if path.is_dir() else "h5py", "anndata", "Reading AnnData")
    with limits.damage(path, "it is damaged or is not AnnData", "Save it again with write_h5ad"):
        if path.is_dir():
            limits.check_expansion(path, *_zarr_sizes(path))
        else:
            limits.check_hdf5(path)
        anndata = require("anndata", "anndata", "Reading AnnData")
        data = anndata.read_zarr(path) if path.is_dir() else anndata.read_h5ad(path)
    return from_anndata(request, data)


def _zarr_sizes(path: Path) -> tuple[int, int]:
    zarr = require("zarr", "anndata", "Reading AnnData")
    groups, declared = [zarr.open_group(path, mode="r")], 0
    while groups:
        group = groups.pop()
        declared += sum(array.size * array.dtype.itemsize for _, array in group.arrays())
        groups += [child for _, child in group.groups()]
    return declared, sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def from_anndata(request: Request, data: Any) -> Parsed:
    """Take the graph from ``obsp``, and the features from ``X`` or else ``obsm["X_pca"]``."""
    data = data.to_memory() if data.isbacked else data
    keys = graphs = [key for key in data.obsp if not key.endswith("distances")]
    if request.options.sheet is None:
        usual = [key for key in keys if key.endswith("connectivities")]
        keys = ["connectivities"] if "connectivities" in keys else usual or keys
    if keys or request.options.sheet is not None:
        key = keys[request.choose_graph(keys)]
        parsed = stored_edges.matrix_graph(request, data.obsp[key], f"obsp[{key!r}]")
        others = [other for other in graphs if other != key]
        choices = f" (change with {spell('sheet')}: {listed(others)})" if others else ""
        is_guess = bool(others) and request.options.sheet is None
        request.info.note(f"The graph is obsp[{key!r}]{choices}.", warning=is_guess)
    else:
        if data.obsp:
            request.info.note(
                f"obsp holds only distances ({listed(list(data.obsp))}), which are no weights and "
                "are not used. Store the graph as obsp['connectivities'].",
                warning=True,
            )
        parsed = Parsed(data.n_obs, info=request.info, needs_edges=True)
    ids = [str(name) for name in data.obs_names]
    stored_edges.check_unique(request, ids)
    parsed.ids = np.array(ids, object)

    unused = [f"{part}.{key}" for part in ("obsm", "layers") for key in getattr(data, part)]
    if data.X is not None and data.n_vars:
        parsed.matrix = stored_edges.numeric_matrix(request, data.X, "X")
        parsed.matrix_names = [str(name) for name in data.var_names]
    elif "X_pca" in data.obsm:
        parsed.matrix = stored_edges.numeric_matrix(request, data.obsm["X_pca"], "obsm['X_pca']")
        request.info.note("The features are obsm['X_pca'].")
        unused.remove("obsm.X_pca")

    # obs holds cell types and earlier clusterings, which would give the answer away.
    known = {str(name).lower() for name in data.obs}
    if request.label is not None and request.nodes is None and request.label.lower() not in known:
        raise unknown_name("column of obs", request.label, data.obs, "label")
    named = [name for name in data.obs if str(name).lower() in request.named_columns]
    if named:
        parsed.table = data.obs[named].reset_index(drop=True)
    # Beside features, the rest was mostly computed from them.
    options = request.options
    has_features = parsed.matrix is not None or options.features is not None
    is_lost = not (has_features or options.columns or request.nodes)
    if others := [str(name) for name in data.obs if name not in named]:
        request.info.note(
            f"Columns of obs are features only if {spell('columns')} names them: {listed(others)}.",
            warning=is_lost,
        )
    if unused:
        sentence = f"Not used: {listed(unused)}. Features go in X or obsm['X_pca']."
        request.info.note(sentence, warning=is_lost)
    return parsed
