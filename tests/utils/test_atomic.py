import errno
import multiprocessing
import os
import time
from pathlib import Path

import pytest

from pyagc.utils import claims
from pyagc.utils.atomic import atomic_file, atomic_folder


def write(writer, target, text, error=None):
    with writer(target) as draft:
        (draft / "a" if writer is atomic_folder else draft).write_text(text)
        if error:
            raise error


def contents(folder):
    return [path.read_text() for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("writer", [atomic_file, atomic_folder])
def test_only_a_finished_draft_replaces_the_old(writer, tmp_path):
    write(writer, tmp_path / "out", "old")
    with pytest.raises(KeyboardInterrupt):
        write(writer, tmp_path / "out", "half", KeyboardInterrupt)
    assert contents(tmp_path) == ["old"]
    write(writer, tmp_path / "out", "new")
    assert contents(tmp_path) == ["new"]


def test_an_interruption_between_the_two_renames_restores_the_old(tmp_path, monkeypatch):
    write(atomic_folder, tmp_path / "out", "old")
    rename = Path.rename

    def interrupted(path, target):
        if "partial" in path.name:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(atomic_folder, tmp_path / "out", "new")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert contents(tmp_path) == ["old"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("writer", [atomic_file, atomic_folder])
def test_a_killed_writers_draft_is_cleared_and_a_live_ones_is_not(writer, tmp_path):
    forks = multiprocessing.get_context("fork")
    writing = forks.Event()

    def stall():
        with writer(tmp_path / "out") as draft:
            (draft / "a" if writer is atomic_folder else draft).write_text("half")
            writing.set()
            time.sleep(60)

    other = forks.Process(target=stall)
    other.start()
    try:
        assert writing.wait(60)
        write(writer, tmp_path / "out", "first")
        assert "half" in contents(tmp_path)
    finally:
        other.kill()
        other.join()
    write(writer, tmp_path / "out", "second")
    assert os.listdir(tmp_path) == ["out"]


def test_where_nothing_can_be_locked_writing_works_and_no_draft_is_cleared(tmp_path, monkeypatch):
    def unsupported(descriptor):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(claims, "_lock", unsupported)
    (tmp_path / ".out.partial-0123").write_text("half")
    write(atomic_file, tmp_path / "out", "new")
    assert sorted(contents(tmp_path)) == ["half", "new"]


def test_a_full_disk_names_the_target_and_not_the_draft(tmp_path):
    with pytest.raises(OSError, match="No space") as failure:
        write(atomic_file, tmp_path / "out", "half", OSError(errno.ENOSPC, "No space"))
    assert failure.value.filename == str(tmp_path / "out")
