"""What the examples in docstrings run in."""

import pytest


@pytest.fixture(autouse=True)
def _examples_leave_no_trace(request):
    """An example runs in an empty folder, and what it registers is forgotten."""
    if isinstance(request.node, pytest.DoctestItem):
        from pyagc.methods import encoders, registry

        patch = request.getfixturevalue("monkeypatch")
        patch.chdir(request.getfixturevalue("tmp_path"))
        patch.setattr(registry, "_METHODS", dict(registry._METHODS))
        patch.setattr(encoders, "_ENCODERS", dict(encoders._ENCODERS))
