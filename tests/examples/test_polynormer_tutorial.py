import re
import runpy
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "polynormer-tutorial.md"


def test_the_model_learns_is_explained_and_runs_in_onnxruntime(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    Path("tutorial.py").write_text("\n".join(blocks), encoding="utf-8")
    result = runpy.run_path("tutorial.py")
    assert result["accuracy"] > 0.9
    assert result["work"] > result["chance"] + 0.1
    assert result["difference"] < 1e-4
