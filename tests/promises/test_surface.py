"""A program written against a release keeps working: no name, parameter or flag is lost."""

import json
from pathlib import Path

import pytest

from tests.promises.surface import breaks, commands, losses, parameters

RELEASES = sorted((Path(__file__).parent / "surfaces").glob("*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def release(request):
    return json.loads(request.param.read_text())


def test_the_first_release_is_recorded():
    assert "9f8fea7" in [path.stem for path in RELEASES]


def test_names_keep_their_paths_and_parameters(release):
    names = release["names"].items()
    assert [f"{path} {loss}" for path, entry in names for loss in losses(path, entry)] == []


def test_commands_keep_their_arguments_and_flags(release):
    current = commands()
    faults = [
        f"{name} {fault}"
        for name, released in release["commands"].items()
        for fault in breaks(released, current[name])
    ]
    assert faults == []


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (lambda a, b=1, d=2, *, c=3, e=4, **rest: None, []),
        (lambda a=0, b=1, c=3, **rest: None, []),
        (lambda a, *, c=3, **rest: None, ["lost b"]),
        (lambda a, bee=1, *, c=3, **rest: None, ["lost b"]),
        (lambda b=1, a=0, *, c=3, **rest: None, ["moved a", "moved b"]),
        (lambda a, *, b=1, c=3, **rest: None, ["moved b"]),
        (lambda a, b, *, c=3, **rest: None, ["now requires b"]),
        (lambda a, b=1, *, c=3, d, **rest: None, ["now requires d"]),
        (lambda a, b=1, *, c=3: None, ["no longer takes *rest"]),
    ],
)
def test_each_kind_of_break_is_seen(later, expected):
    released = parameters(lambda a, b=1, *, c=3, **rest: None)
    assert list(breaks(released, parameters(later))) == expected
