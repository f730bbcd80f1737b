import runpy
from pathlib import Path

from pyagc.methods import registry

EXAMPLE = Path(__file__).parents[2] / "examples" / "bgrl.py"


def test_the_tutorial_gives_its_table(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(registry, "_METHODS", dict(registry._METHODS))
    monkeypatch.setattr("sys.argv", ["bgrl"])
    monkeypatch.chdir(tmp_path)
    runs = runpy.run_path(str(EXAMPLE), run_name="__main__")["runs"]
    assert runs["status"].tolist() == ["ok"] * 24
    nmi = runs.groupby("name")["nmi"].mean()
    assert nmi["bgrl"] > nmi["kmeans"]
    printed = capsys.readouterr().out
    assert "| Method | sparse | dense | Mean rank | Given |" in printed
    assert "| bgrl |" in printed
