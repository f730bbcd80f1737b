"""Made-up files stand in for the kernel's."""

import pytest

from pyagc.utils import containers
from pyagc.utils.errors import InputError
from pyagc.utils.memory import check_fits, check_loadable, free_memory

MIB = 2**20


def version_1(limit, usage):
    return {
        "memory.limit_in_bytes": limit * MIB if limit else 9223372036854771712,
        "memory.usage_in_bytes": usage * MIB,
        "memory.stat": f"active_file 0\ntotal_active_file {MIB}\ntotal_inactive_file {9 * MIB}",
    }


def version_2(limit, usage):
    return {
        "memory.max": limit * MIB if limit else "max",
        "memory.current": usage * MIB,
        "memory.stat": f"anon {MIB}\nshmem {MIB}\nactive_file {MIB}\ninactive_file {9 * MIB}",
    }


@pytest.fixture
def groups(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(containers, "_MOUNT", tmp_path)

    def make(membership, folders):
        (tmp_path / "membership").write_text(membership + "\n")
        for folder, files in folders.items():
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (tmp_path / folder / name).write_text(f"{content}\n")

    return make


@pytest.mark.parametrize(
    ("membership", "folders"),
    [
        ("0::/", {"": version_2(64, 40)}),
        ("0::/job/step:1", {"job": version_2(64, 40), "job/step:1": version_2(None, 20)}),
        ("0::/job/step", {"job": version_2(64, 40), "job/step": version_2(80, 20)}),
        ("5:cpu:/other\n4:memory:/docker/unseen\n0::/", {"memory": version_1(64, 40)}),
        ("4:cpu,memory:/job", {"memory": version_1(None, 900), "memory/job": version_1(64, 40)}),
    ],
)
def test_the_tightest_group_bounds_the_plan_and_its_cached_files_count_as_free(
    groups, membership, folders
):
    groups(membership, folders)
    assert free_memory() == 34 * MIB
    with pytest.raises(InputError, match="container"):
        check_fits("The job", 35 * MIB)
    check_loadable(64 * MIB, "The matrix")
    with pytest.raises(InputError, match="container"):
        check_loadable(65 * MIB, "The matrix")


def test_without_groups_or_limits_there_is_no_quota(groups):
    assert containers.memory_quotas() == []
    groups("4:memory:/\n0::/", {"memory": version_1(None, 40), "": version_2(None, 40)})
    assert containers.memory_quotas() == []
