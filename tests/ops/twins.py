"""What the tests of the kernels share: awkward edges, and comparing with a slow twin."""

from contextlib import contextmanager

import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


def awkward_edges(n=20, count=70, seed=0):
    """Directed, unsorted, with repeats, a self loop and an isolated last node."""
    edges = torch.randint(n - 1, (2, count), generator=torch.Generator().manual_seed(seed))
    edges = edges[:, edges[0] != edges[1]]
    return torch.cat([edges, edges[:, :3], torch.tensor([[2], [2]])], dim=1)


def random(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def assert_twins(fast, slow, inputs, slow_inputs=None, **tolerance):
    """Equal values, and equal gradients of a random mixture of them."""
    assert_close(fast, slow, **tolerance)
    mixture = torch.randn_like(slow)
    ours = torch.autograd.grad(fast, inputs, mixture, retain_graph=True)
    theirs = torch.autograd.grad(slow, slow_inputs or inputs, mixture, retain_graph=True)
    assert_close(ours, theirs, **tolerance)


def as_if_large(monkeypatch, onednn=False):
    """Send tensors of any size down the paths for large ones."""
    limits = ["dense._MIN_MULTIPLICATIONS", "dense._MIN_WIDTH", "dense._MIN_TRANSPOSED"]
    for name in [*limits, "pages._LARGE", "pages._WORTH_KEEPING", "sums._MIN_BYTES"]:
        monkeypatch.setattr(f"pyagc.ops.{name}", 1)
    monkeypatch.setattr("pyagc.ops.pages._BLOCK", 100)
    monkeypatch.setattr("pyagc.ops.products.fills_registers", lambda channels: True)
    onednn = onednn and torch.backends.mkldnn.is_available()
    monkeypatch.setattr("pyagc.ops.dense._MAX_WIDTH", float("inf") if onednn else 0)


class LargestTensor(TorchDispatchMode):
    """Records the most values for which any one operation took new memory."""

    size = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        def memory(tree):
            return {
                t.untyped_storage().data_ptr(): t for t in tree_leaves(tree) if torch.is_tensor(t)
            }

        result = function(*args, **(kwargs or {}))
        if function is not torch.ops.aten.lift_fresh.default:
            old = memory([args, kwargs])
            new = [t.numel() for address, t in memory(result).items() if address not in old]
            self.size = max([self.size, *new])
        return result


@contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
