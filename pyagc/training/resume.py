"""The checkpoint of a training run: one safetensors file, replaced atomically."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch
import scipy.sparse as sp
import torch
from torch import Tensor

from pyagc.graph import Graph
from pyagc.utils.atomic import atomic_file
from pyagc.utils.digest import digest
from pyagc.utils.distributed import broadcast, from_first_rank, rank, world_size
from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError, warn

# The header, and the tensors by name.
Content = tuple[dict[str, Any], dict[str, Tensor]]


def _with_terms(content: Content) -> Content:
    """Version 1 knew each epoch's total loss only, and not the settings that came later."""
    header, tensors = content
    history = header["position"]["history"]
    added = {"terms": [{"total": loss} for loss in history], "kept_epoch": len(history)}
    return {**header, "position": header["position"] | added, "first_release": True}, tensors


FORMAT = "pyagc-checkpoint"
ENVELOPE: Envelope[Content] = Envelope(version=2, migrations={1: _with_terms})
FILE = "training.safetensors"
_DRAFTS = f".{FILE}.partial-*"  # What a killed run leaves.
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its JSON description.
# The first release stored a method's class: `_S3GC` for s3gc, and so on, but for these.
_METHOD_OF_CLASS = {"Contrastive": "polynormer", "WithSelector": "selector"}


def graph_digest(graph: Graph) -> str:
    """A hash of the edges, weights and features."""
    edges, x = graph.adjacency, graph.features
    features = (x.indptr, x.indices, x.data) if isinstance(x, sp.csr_array) else (x,)
    parts = []
    for array in (edges.indptr, edges.indices, edges.weights, *features):
        parts += [repr(None if array is None else array.shape), array]
    return digest(parts)


def discard_checkpoint(folder: Path) -> None:
    """Delete the checkpoint in `folder`, and the folder if it holds nothing else."""
    with suppress(OSError):
        for file in (*folder.glob(_DRAFTS), folder / FILE):
            file.unlink(missing_ok=True)
        folder.rmdir()


def _qualified_name(thing: Any) -> str:
    return getattr(thing, "__qualname__", type(thing).__qualname__)


def _method_name(stored: str) -> str:
    return _METHOD_OF_CLASS.get(stored, stored.lstrip("_").lower())


class Checkpoint:
    """Saves a run's progress from time to time, and finds it again.

    Only rank 0 touches the file, so machines need no common disk.

    Args:
        folder: Where the file lies.
        identity: Gives the named values that the result depends on. It is called when the
            file is first read or written, so a short run never pays for it.
        seconds: The least time between two saves.
        method_names: Every name by which a file may know the identity's ``method``.
        assumed: What a file of the first release stands for in the values that it lacks.
    """

    def __init__(
        self,
        folder: Path,
        identity: Callable[[], Mapping[str, Any]],
        seconds: float = 60.0,
        method_names: Collection[str] = (),
        assumed: Mapping[str, Any] | None = None,
    ) -> None:
        self.path = Path(folder) / FILE
        self.seconds = seconds
        self.notes: dict[str, Any] = {}
        self.adopted: dict[str, Any] = {}
        self._started = False
        self._identify, self._assumed = identity, assumed or {}
        self._method_names = set(map(_method_name, method_names))
        self._next = time.monotonic() + seconds

    @cached_property
    def _identity(self) -> dict[str, Any]:
        """The identity as JSON holds it; an object stands as the name of its function or class."""
        return json.loads(json.dumps(self._identify(), default=_qualified_name))

    def due(self, last: bool = False) -> bool:
        """Whether to save now, by rank 0's clock. The `last` chance is taken if any other was."""
        due = (last and self._started) or time.monotonic() >= self._next
        return due if world_size() == 1 else bool(broadcast(torch.tensor([int(due)])))

    def save(self, position: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        """Replace the file. A failure is a warning: the run is worth more than its checkpoint."""
        if rank() > 0:
            return
        header = {"run": self._identity, "notes": self.notes, "position": position}
        metadata = {
            "format": FORMAT,
            "version": str(ENVELOPE.version),
            "header": json.dumps(header),
        }
        layout = torch.contiguous_format
        copies = {
            k: v.detach().to("cpu", copy=True, memory_format=layout) for k, v in tensors.items()
        }
        try:
            with atomic_file(self.path) as draft:
                draft.write_bytes(safetensors.torch.save(copies, metadata))
        except OSError as error:
            warn(f"Could not write the checkpoint {self.path}: {error.strerror}. Training goes on.")
        self._started = True
        self._next = time.monotonic() + self.seconds

    def load(
        self, former: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Tensor]] | None:
        """The saved position and tensors, on every rank, or None if nothing was saved.

        Args:
            former: Values that the file may hold in place of the identity's. Those that it does
                hold become the identity's, and are listed in ``adopted``.

        Raises:
            InputError: If the file is damaged, or belongs to another graph or other settings.
        """
        found = rank() == 0 and self.path.is_file()
        content = from_first_rank(self.path.read_bytes() if found else None)
        if content is None:
            warn(
                f"There is no checkpoint in {self.path.parent}; training starts from the beginning."
            )
            return None
        header, tensors = self._parse(content)
        assumed = self._assumed if header.get("first_release") else {}
        then = {**assumed, **header["run"]}
        self.adopted = {name: old for name, old in (former or {}).items() if then.get(name) == old}
        self._identity.update(self.adopted)
        self._check_same_run(then)
        self.notes, self._started = header["notes"], True
        return header["position"], tensors

    def _parse(self, content: bytes) -> Content:
        subject = f"The checkpoint {self.path}"
        try:
            tensors = safetensors.torch.load(content)
            end = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
            metadata = json.loads(content[_LENGTH_BYTES:end])["__metadata__"]
            if metadata["format"] != FORMAT:
                raise ValueError(f"its format is {metadata['format']}")
            version, header = int(metadata["version"]), json.loads(metadata["header"])
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise InputError(
                f"{subject} is damaged. Delete it, or run without resuming.",
                kind="damaged",
                option="resume",
            ) from error
        return ENVELOPE.open((header, tensors), version, subject)

    def _check_same_run(self, then: dict[str, Any]) -> None:
        now = self._identity
        if _method_name(then.get("method", "")) in self._method_names:
            then = {**then, "method": now["method"]}
        changes = [
            "the graph differs" if name == "graph" else f"{name} was {then.get(name)}, not {value}"
            for name, value in {**dict.fromkeys(then), **now}.items()
            if then.get(name) != value
        ]
        if changes:
            raise InputError(
                f"The checkpoint {self.path} belongs to another run: {'; '.join(changes)}. "
                "Repeat the first command, or run without resuming.",
                option="resume",
            )
