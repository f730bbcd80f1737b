import io
import os

import pytest
import scipy.io

from pyagc.utils import isolated


def test_one_child_serves_every_file_and_a_dead_one_is_replaced():
    file = io.BytesIO()
    scipy.io.savemat(file, {"A": [[1, 2]]})
    content = file.getvalue()
    assert isolated.load_matlab(content, len(content))["A"].tolist() == [[1, 2]]
    child = isolated._children[os.getpid()]
    with pytest.raises(OSError, match="read"):
        isolated.load_matlab(content[:-4], len(content))
    assert isolated._children[os.getpid()] is child
    child.kill()
    assert isolated.load_matlab(content, len(content))["A"].tolist() == [[1, 2]]
