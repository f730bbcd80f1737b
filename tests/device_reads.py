"""Finding, on the CPU, the operations that would make the host wait for an accelerator."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
#: Torch's own marks on operations whose result, or its shape, depends on the values.
READING_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
#: For a tensor that is on the host already, these never reach the dispatcher.
COPIES_TO_HOST = {"tolist", "numpy", "cpu", "__array__"}


def waits(op, args, kwargs):
    if op.overloadpacket in INDEXING:
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    if op.overloadpacket is aten.repeat_interleave and kwargs.get("output_size") is not None:
        return False
    return not READING_TAGS.isdisjoint(op.tags)


@contextmanager
def device_reads():
    """A list that gathers the names of such operations, as in ``["bincount", "tolist"]``.

    ``item()``, ``bool()``, ``int()`` and ``float()`` of a tensor appear as
    ``_local_scalar_dense``. Every tensor counts as being on the device.
    """
    reads = []

    class Operations(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            if waits(op, args, kwargs or {}):
                reads.append(op.overloadpacket.__name__)
            return op(*args, **kwargs or {})

    class Copies(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if getattr(function, "__name__", None) in COPIES_TO_HOST:
                reads.append(function.__name__)
            return function(*args, **kwargs or {})

    with Copies(), Operations():
        yield reads
