"""Every name that researchers import exists, with its released parameters and their defaults."""

import json
from pathlib import Path

import pytest

from tests.promises.interface import PACKAGES, entry, parameters
from tests.promises.surface import resolve

RELEASES = sorted((Path(__file__).parent / "promises" / "interfaces").glob("*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def names(request):
    return json.loads(request.param.read_text())


def signature_faults(ours, released):
    now, then = [name for name, *_ in ours], [name for name, *_ in released]
    if now[: len(then)] != then:
        yield f"takes {now}, not {then}"
        return
    for (name, *default), (_, *promised) in zip(ours, released, strict=False):
        if promised and default != promised:
            yield f"{name} defaults to {default}, not {promised}"
    yield from (f"also requires {name}" for name, *default in ours[len(then) :] if not default)


def faults(path, released):
    found = resolve(path)
    current = entry(found)
    if current["kind"] != released["kind"]:
        yield f"is not a {released['kind']}"
    if found is not resolve(released["home"]):
        yield f"is not {released['home']}"
    for name, promised in released["calls"].items():
        if name in current["calls"]:
            yield from (f"{name} {f}" for f in signature_faults(current["calls"][name], promised))
        else:
            yield f"lacks {name}"


def test_the_first_release_is_recorded():
    assert "9f8fea7" in [path.stem for path in RELEASES]


def test_every_name_belongs_to_a_checked_package(names):
    assert {path.split(".")[1] for path in names} == set(PACKAGES)


@pytest.mark.parametrize("package", PACKAGES)
def test_names_and_signatures(names, package):
    entries = {path: entry for path, entry in names.items() if path.split(".")[1] == package}
    found = [f"{path} {fault}" for path, entry in entries.items() for fault in faults(path, entry)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (lambda a=0, b=1, c=2: None, []),
        (lambda a, b=2: None, ["b defaults to [2], not [1]"]),
        (lambda a, b: None, ["b defaults to [], not [1]"]),
        (lambda b=1, a=0: None, ["takes ['b', 'a'], not ['a', 'b']"]),
        (lambda a, b=1, *, c: None, ["also requires c"]),
    ],
)
def test_each_kind_of_fault_is_seen(later, expected):
    assert list(signature_faults(parameters(later), parameters(lambda a, b=1: None))) == expected
