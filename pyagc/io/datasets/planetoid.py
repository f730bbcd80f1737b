"""The raw files of Cora, CiteSeer and PubMed, read without running their pickles."""

import codecs
import pickle
import pickletools
from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import scipy.sparse as sp

from pyagc.graph import ReadInfo
from pyagc.graph.labels import positions
from pyagc.io.datasets.verification import checked, csr, reading
from pyagc.io.limits import check_declared
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError

PARTS = ("graph", "x", "tx", "allx", "y", "ty", "ally", "test.index")
_VALIDATION_SIZE = 500


class _Recorded:
    """Stands in for a pickled object and only notes what it was given.

    NumPy's own constructors are not safe to expose: ``ndarray`` can read bytes as pointers.
    """

    args: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state


_GLOBALS: dict[tuple[str, str], Any] = {
    ("numpy", "dtype"): _Recorded,
    ("numpy", "ndarray"): _Recorded,
    ("numpy.core.multiarray", "_reconstruct"): _Recorded,
    ("numpy._core.multiarray", "_reconstruct"): _Recorded,
    ("scipy.sparse.csr", "csr_matrix"): _Recorded,
    ("scipy.sparse._csr", "csr_matrix"): _Recorded,
    ("collections", "defaultdict"): defaultdict,
    ("__builtin__", "list"): list,
    ("builtins", "list"): list,
    # How Python 3 writes bytes in protocol 2.
    ("_codecs", "encode"): lambda text, _: codecs.latin_1_encode(text)[0],
}


class _Unpickler(pickle.Unpickler):
    path: Path

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _GLOBALS:
            raise InputError(
                f"{self.path} asks for {module}.{name}, which no Planetoid file needs. "
                "It was refused, since a pickle can run code. Download the dataset again."
            )
        return _GLOBALS[module, name]


def _array(recorded: _Recorded) -> np.ndarray:
    _, shape, kind, fortran, data = recorded.state
    dtype = np.dtype(str(kind.args[0])).newbyteorder(kind.state[1])
    if dtype.kind not in "biuf":
        raise ValueError(f"it holds {dtype} in place of numbers")
    raw = data.encode("latin1") if isinstance(data, str) else data
    return np.frombuffer(raw, dtype).reshape(shape, order="F" if fortran else "C").copy()


def _check_memo(file: IO[bytes], size: int) -> None:
    """Refuse a huge number for an object: the unpickler would fill a table of that length."""
    for code, number, _ in pickletools.genops(file):
        if code.name.endswith("PUT") and cast(int, number) > size:
            raise ValueError("it numbers more objects than it has bytes")
    file.seek(0)


def _load(path: Path) -> Any:
    """The array, CSR matrix or dictionary that `path` holds."""
    with reading(path), open(path, "rb") as file:
        _check_memo(file, path.stat().st_size)
        unpickler = _Unpickler(file, encoding="latin1")
        unpickler.path = path
        found = unpickler.load()
        if isinstance(found, dict):
            return found
        if isinstance(found.state, dict):
            data, indices, indptr = (_array(found.state[k]) for k in ("data", "indices", "indptr"))
            return csr(data, indices, indptr, found.state["_shape"])
        return _array(found)


def is_part(name: str) -> bool:
    """Whether a file is named ``ind.NAME.PART``."""
    words = name.split(".", 2)
    return len(words) == 3 and words[0] == "ind" and words[2] in PARTS


def read_planetoid(path: Path) -> Parsed:
    """Read the dataset to which `path`, any of its ``ind.NAME.*`` files, belongs."""
    prefix = ".".join(path.name.split(".")[:2])
    files = {part: path.with_name(f"{prefix}.{part}") for part in PARTS if part != "x"}
    with reading(files["test.index"]):
        test = np.array(files["test.index"].read_text().split(), np.int64)
    found = {part: _load(file) for part, file in files.items() if part != "test.index"}

    graph, n_known = found["graph"], found["allx"].shape[0]
    n = max(n_known, int(test.max(initial=-1)) + 1)
    check_declared(files["test.index"], None, n, "nodes")
    # Nodes that the test index skips have edges, but neither features nor a label.
    nodes = np.concatenate([np.arange(n_known), positions(test, n, "the test index")])
    if len(np.unique(nodes)) < len(nodes):
        raise ValueError("the test index names a node twice")
    place = sp.csr_array(
        (np.ones(len(nodes), np.float32), (nodes, np.arange(len(nodes)))), (n, len(nodes))
    )
    rows = sp.vstack([sp.csr_array(found[part], dtype=np.float32) for part in ("allx", "tx")])
    check_declared(files["allx"], None, rows.shape[1], "features")
    one_hot = np.vstack([found["ally"], found["ty"]])
    labels = np.full(n, -1)
    labels[nodes] = np.where(one_hot.any(axis=1), one_hot.argmax(axis=1), -1)

    check_declared(files["graph"], None, sum(map(len, graph.values())), "edges")
    n_train = len(found["y"])
    valid = np.arange(n_train, min(n_train + _VALIDATION_SIZE, n_known))
    parsed = Parsed(
        n,
        np.repeat(np.array(list(graph), np.int64), [len(ends) for ends in graph.values()]),
        np.fromiter(chain.from_iterable(graph.values()), np.float64),
        matrix=sp.csr_array(place @ rows).sorted_indices(),
        labels=labels,
        splits={"train": np.arange(n_train), "valid": valid, "test": np.sort(test)},
        info=ReadInfo("Planetoid", list(files.values())),
    )
    if skipped := n - len(nodes):
        parsed.info.note(f"{skipped:,} of the nodes have neither features nor a label.")
    return checked(parsed)
