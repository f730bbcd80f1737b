"""Any number of edges to CSR files, in bounded memory.

The edges go to disk as they come. They are then dealt into buckets of consecutive rows, each of
which is small enough to merge in memory.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np

from pyagc.graph.merging import Entries, count_dropped, index_type, merge_counts, merge_rows
from pyagc.io.store.npy_writer import appending
from pyagc.utils.arrays import save_array
from pyagc.utils.memory import blocks
from pyagc.utils.progress import progress

CHUNK = 2**20
BUCKET = 2**22
_BIN_BITS = 16
# Merging takes up to 64 bytes an entry, and may have a quarter of the limit.
_LIMIT_PER_ENTRY = 256


class EdgeSpool:
    """Edges on their way into a store.

    Args:
        scratch: An empty folder for temporary files.
        memory_limit: The bytes that the process may hold, if limited.
    """

    def __init__(self, scratch: Path, memory_limit: int | None = None) -> None:
        self.scratch = scratch
        self.bucket = BUCKET
        if memory_limit is not None:
            self.bucket = min(BUCKET, max(2**16, memory_limit // _LIMIT_PER_ENTRY))
        self.n_chunks = self.n_rows = 0
        self.dropped = np.zeros(2, np.int64)
        self.weighted = False
        (scratch / "edges").touch()

    def add(self, source: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> None:
        """Take more edges. Either every call gives weights, or none does."""
        self.weighted = weights is not None
        self.n_rows += len(source)
        path = self.scratch / "edges"
        for part in blocks(len(source), CHUNK):
            ends = np.stack([source[part], target[part]])
            values = None if weights is None else weights[part]
            self.dropped += count_dropped(ends[0], ends[1], values)
            save_array(path, ends.astype(index_type(int(ends.max()) + 1), copy=False), append=True)
            if values is not None:
                save_array(path, values, append=True)
            self.n_chunks += 1

    def _chunks(self, positions: np.ndarray | None) -> Iterator[Entries]:
        with open(self.scratch / "edges", "rb") as file:
            for _ in range(self.n_chunks):
                source, target = np.load(file) if positions is None else positions[np.load(file)]
                yield Entries(source, target, np.load(file) if self.weighted else None)

    def _deal(self, n_nodes: int, positions: np.ndarray | None, record: np.dtype) -> list[range]:
        """Copy each edge into the bucket of each of its ends. Returns the buckets' rows."""
        shift = max(0, n_nodes.bit_length() - _BIN_BITS)
        load = np.zeros(((n_nodes - 1) >> shift) + 1, np.int64)
        for chunk in self._chunks(positions):
            for ends in chunk[:2]:
                load += np.bincount(ends >> shift, minlength=len(load))
        _, first, bucket_of = np.unique(
            (load.cumsum() - load) // self.bucket, return_index=True, return_inverse=True
        )
        # On keys this narrow, NumPy's stable sort is a counting sort.
        bucket_of = bucket_of.astype(np.min_scalar_type(len(first) - 1))

        with progress("Sorting edges", self.n_rows) as advance:
            for source, target, weights in self._chunks(positions):
                for side, (rows, columns) in enumerate([(source, target), (target, source)]):
                    records = np.empty(len(rows), record)
                    records["row"], records["column"] = rows, columns
                    if weights is not None:
                        records["weight"] = weights
                    buckets = bucket_of[rows >> shift]
                    records = records.take(buckets.argsort(kind="stable"))
                    for number, part in enumerate(np.split(records, np.bincount(buckets).cumsum())):
                        if len(part):
                            with open(self.scratch / f"{number}.{side}", "ab") as file:
                                file.write(part.data)
                advance(len(source))
        (self.scratch / "edges").unlink()
        return [range(*ends) for ends in pairwise([*(first << shift).tolist(), n_nodes])]

    def _take(self, name: str, record: np.dtype) -> Entries:
        path = self.scratch / name
        records = np.fromfile(path, record) if path.exists() else np.empty(0, record)
        path.unlink(missing_ok=True)
        weights = records["weight"] if self.weighted else None
        return Entries(records["row"], records["column"], weights)

    def write(
        self, folder: Path, n_nodes: int, positions: np.ndarray | None = None
    ) -> dict[str, int]:
        """Write the merged adjacency, and return the counts that ``Adjacency.merged`` gives.

        Args:
            folder: The store being written.
            n_nodes: The number of nodes.
            positions: The final position of each node number that was added, if they differ.
        """
        narrow = index_type(n_nodes)
        fields = [("row", narrow), ("column", narrow)]
        record = np.dtype([*fields, ("weight", np.float64)] if self.weighted else fields)
        buckets, size = self._deal(n_nodes, positions, record), 0
        kinds: dict[str, type] = {"indptr": np.int64, "indices": narrow, "weights": np.float32}
        with ExitStack() as stack:
            append = {
                name: stack.enter_context(appending(folder / f"adjacency.{name}.npy", kind))
                for name, kind in kinds.items()
                if self.weighted or name != "weights"
            }
            advance = stack.enter_context(progress("Merging edges", len(buckets)))
            append["indptr"](np.zeros(1))
            for number, rows in enumerate(buckets):
                forward, backward = (self._take(f"{number}.{side}", record) for side in (0, 1))
                indptr, indices, weights = merge_rows(forward, backward, rows, n_nodes)
                append["indptr"](indptr[1:] + size)
                append["indices"](indices)
                if weights is not None:
                    append["weights"](weights)
                size += len(indices)
                advance(1)
        return merge_counts(self.n_rows, size // 2, *self.dropped.tolist())
