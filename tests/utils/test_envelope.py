import pytest

from pyagc.utils import InputError
from pyagc.utils.envelope import Envelope

STEPS = Envelope(3, {2: lambda steps: [*steps, "2 to 3"], 1: lambda steps: [*steps, "1 to 2"]})


@pytest.mark.parametrize(("found", "steps"), [(1, ["1 to 2", "2 to 3"]), (2, ["2 to 3"]), (3, [])])
def test_older_content_passes_through_each_later_migration_in_order(found, steps):
    assert STEPS.open([], found, "The file") == steps


def test_a_newer_version_is_refused_with_its_release():
    with pytest.raises(InputError, match=r"The file .* 4.*pyagc 9\.0.* 3\. Upgrade") as caught:
        STEPS.check(4, "The file", "9.0")
    assert caught.value.kind == "newer_version"


@pytest.mark.parametrize("found", [None, 0, -1, "1", 1.5, [1]])
def test_what_is_no_version_is_damage(found):
    with pytest.raises(InputError) as caught:
        STEPS.open([], found, "The file")
    assert caught.value.kind == "damaged"


@pytest.mark.parametrize("migrations", [{}, {2: list}, {1: list, 2: list, 3: list}])
def test_a_version_cannot_be_raised_without_its_migration(migrations):
    with pytest.raises(ValueError, match="needs a migration"):
        Envelope(3, migrations)
