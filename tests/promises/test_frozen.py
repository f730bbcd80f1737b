"""The frozen samples and the records of releases keep their bytes.

A new one gets a line in ``frozen.sha256``, as ``sha256sum`` prints it in ``tests/``. No line of
that file is ever changed or removed.
"""

import hashlib
from pathlib import Path

TESTS = Path(__file__).parents[1]
FROZEN = ["**/format_[0-9]*/**/*", "promises/surfaces/*", "promises/interfaces/*"]


def test_no_frozen_file_is_changed_lost_or_unlisted():
    lines = (TESTS / "promises" / "frozen.sha256").read_text().splitlines()
    listed = {name: digest for digest, name in map(str.split, lines)}
    found = {
        path.relative_to(TESTS).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for pattern in FROZEN
        for path in TESTS.glob(pattern)
        if path.is_file() and not path.name.startswith(".")
    }
    assert found == listed
