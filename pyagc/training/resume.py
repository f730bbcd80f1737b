"""The checkpoint of a training run: one safetensors file, replaced atomically."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import scipy.sparse as sp
import torch
from torch import Tensor

from pyagc.graph import Graph
from pyagc.utils.atomic import atomic_file
from pyagc.utils.distributed import broadcast, from_first_rank, rank
from pyagc.utils.errors import InputError, warn
from pyagc.utils.memory import blocks

FORMAT, VERSION = "pyagc-checkpoint", 1
FILE = "training.safetensors"
_DRAFTS = f".{FILE}.partial-*"  # What a killed run leaves.


def graph_digest(graph: Graph) -> str:
    """A hash of the edges, weights and features."""
    edges, x = graph.adjacency, graph.features
    features = (x.indptr, x.indices, x.data) if isinstance(x, sp.csr_array) else (x,)
    digest = hashlib.sha256()
    for array in (edges.indptr, edges.indices, edges.weights, *features):
        digest.update(repr(None if array is None else array.shape).encode())
        if array is not None:
            for rows in blocks(len(array)):
                digest.update(np.ascontiguousarray(array[rows]).data)
    return digest.hexdigest()


def discard_checkpoint(folder: Path) -> None:
    """Delete the checkpoint in `folder`, and the folder if it holds nothing else."""
    with suppress(OSError):
        for file in (*folder.glob(_DRAFTS), folder / FILE):
            file.unlink(missing_ok=True)
        folder.rmdir()


def _as_json(value: Any) -> Any:
    """`value` as JSON holds it; an object stands as the name of its function or class."""
    name = lambda thing: getattr(thing, "__qualname__", type(thing).__qualname__)  # noqa: E731
    return json.loads(json.dumps(value, default=name))


class Checkpoint:
    """Saves a run's progress from time to time, and finds it again.

    Only rank 0 touches the file, so machines need no common disk.

    Args:
        folder: Where the file lies.
        identity: Gives the named values that the result depends on. It is called when the
            file is first read or written, so a short run never pays for it.
        seconds: The least time between two saves.
    """

    def __init__(
        self, folder: Path, identity: Callable[[], Mapping[str, Any]], seconds: float = 60.0
    ) -> None:
        self.path = Path(folder) / FILE
        self.seconds = seconds
        self.notes: dict[str, Any] = {}
        self._started = False
        self._identify = identity
        self._next = time.monotonic() + seconds

    @cached_property
    def _identity(self) -> dict[str, Any]:
        return _as_json(self._identify())

    def due(self, last: bool = False) -> bool:
        """Whether to save now, by rank 0's clock. The `last` chance is taken if any other was."""
        due = (last and self._started) or time.monotonic() >= self._next
        return bool(broadcast(torch.tensor([int(due)])))

    def save(self, position: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        """Replace the file. A failure is a warning: the run is worth more than its checkpoint."""
        if rank() > 0:
            return
        header = {"run": self._identity, "notes": self.notes, "position": position}
        metadata = {"format": FORMAT, "version": str(VERSION), "header": json.dumps(header)}
        layout = torch.contiguous_format
        copies = {
            k: v.detach().to("cpu", copy=True, memory_format=layout) for k, v in tensors.items()
        }
        try:
            for stale in self.path.parent.glob(_DRAFTS):
                stale.unlink()
            with atomic_file(self.path) as draft:
                draft.write_bytes(safetensors.torch.save(copies, metadata))
        except OSError as error:
            warn(f"Could not write the checkpoint {self.path}: {error.strerror}. Training goes on.")
        self._started = True
        self._next = time.monotonic() + self.seconds

    def load(self) -> tuple[dict[str, Any], dict[str, Tensor]] | None:
        """The saved position and tensors, on every rank, or None if nothing was saved.

        Raises:
            InputError: If the file is damaged, or belongs to another graph or other settings.
        """
        remedy = "Delete it, or run without resuming."
        content = from_first_rank(self.path.read_bytes() if self._found() else None)
        if content is None:
            warn(
                f"There is no checkpoint in {self.path.parent}; training starts from the beginning."
            )
            return None
        try:
            tensors = safetensors.torch.load(content)
            metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            kind, version = (metadata["__metadata__"][key] for key in ("format", "version"))
            header = json.loads(metadata["__metadata__"]["header"])
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"The checkpoint {self.path} is damaged. {remedy}") from error
        if (kind, version) != (FORMAT, str(VERSION)):
            raise InputError(
                f"The checkpoint {self.path} has format version {version}; this pyagc reads "
                f"version {VERSION}. {remedy}"
            )
        then, now = header["run"], self._identity
        changes = [
            "the graph differs" if name == "graph" else f"{name} was {then.get(name)}, not {value}"
            for name, value in {**dict.fromkeys(then), **now}.items()
            if then.get(name) != value
        ]
        if changes:
            raise InputError(
                f"The checkpoint {self.path} belongs to another run: {'; '.join(changes)}. "
                "Repeat the first command, or run without resuming."
            )
        self.notes, self._started = header["notes"], True
        return header["position"], tensors

    def _found(self) -> bool:
        return rank() == 0 and self.path.is_file()
