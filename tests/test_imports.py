"""What the contracts of import-linter leave out. Local and TYPE_CHECKING imports count."""

import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("pyagc", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_modules_import_each_other_in_a_circle(imports):
    TopologicalSorter(imports).prepare()  # A CycleError lists the circle.


def test_the_package_itself_never_takes_a_released_import_path(imports):
    kept = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for file in ROOT.glob("pyagc/**/*.py")
        if file.read_text(encoding="utf-8").startswith('"""A released import path')
    }
    assert "pyagc.io.graph" in kept & set(imports)
    assert [module for module in imports if imports[module] & kept and module not in kept] == []


def test_the_default_command_imports_neither_pyg_nor_the_compiler(tmp_path):
    script = """
import contextlib, sys
from pyagc.cli import main
with contextlib.suppress(SystemExit):
    main(["cluster", *sys.argv[1:], "--set", "learned=0.7", "--effort", "fast"])
assert not {"torch_geometric", "torch._dynamo", "matplotlib"} & set(sys.modules)
import pyagc.methods
assert pyagc.methods.trained and "register_model" in dir(pyagc.methods)
from pyagc.methods import get_method, register_method
try:
    register_method(type(get_method("auto"))("dgi", None))
except ValueError as error:
    print(error)
"""
    arguments = [ROOT / "examples" / "own_data", "--out", tmp_path / "run"]
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert "A method named 'dgi' exists" in run.stdout, run.stderr
    assert (tmp_path / "run" / "report.html").exists()
