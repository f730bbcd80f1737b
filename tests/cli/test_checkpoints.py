from pathlib import Path

import pytest

from pyagc.training.resume import FILE
from pyagc.utils.claims import claim

JOB = "cluster edges.csv --nodes people.csv --label team -k 4 --no-report --out run"
TRAINED = f"{JOB} --method dmon --set epochs=2 --set checkpoint_seconds=0"
CHECKPOINT = Path("run.checkpoint", FILE)


@pytest.mark.parametrize("line", [JOB, f"{JOB} --resume", TRAINED, f"{TRAINED} --overwrite"])
def test_another_runs_checkpoint_stays_as_it_is(pyagc, people, line):
    CHECKPOINT.parent.mkdir()
    CHECKPOINT.write_text("hours of work")
    result = pyagc(line)
    assert result.status == 0
    assert CHECKPOINT.read_text() == "hours of work"
    assert ("Pass --resume" in result.err) == ("dmon" in line)


def test_a_live_run_keeps_its_folder_before_it_has_saved(pyagc, people):
    CHECKPOINT.parent.mkdir()
    with claim(CHECKPOINT.parent.resolve()):
        assert "still going" in pyagc(f"{TRAINED} --resume").err
        assert "saves none" in pyagc(TRAINED).err
    assert list(CHECKPOINT.parent.iterdir()) == []


def test_a_run_removes_its_own_checkpoint_and_nothing_beside_it(pyagc, people):
    CHECKPOINT.parent.mkdir()
    notes = CHECKPOINT.with_name("notes.txt")
    notes.touch()
    assert pyagc(TRAINED).status == 0
    assert list(CHECKPOINT.parent.iterdir()) == [notes]
    assert not list(Path().glob(".*"))
