"""A message names an option as a flag on the command line, and as a keyword in Python."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from pyagc import GraphClusterer, InputError, read_graph
from pyagc.bench import Plan, run_sweep
from pyagc.cli import flags
from pyagc.cli.flags import as_flag
from pyagc.io import ReadOptions
from pyagc.io.store import convert
from tests.promises.surface import commands

PACKAGE = Path(flags.__file__).parents[1]
ARGUMENTS = {"source", "store", "plan"}
PYTHON_ONLY = {
    "options",
    "misspelt",
    "checkpoint_dir",
    "verbose",
    "normalize_features",
    "on_run",
    "fork",
}


def flags_of(*names):
    return {parameter.split()[0] for name in names for parameter in commands()[name]}


def library():
    """The name and the syntax nodes of each file outside cli/."""
    for path in PACKAGE.rglob("*.py"):
        if path.parent.name != "cli":
            yield path.relative_to(PACKAGE), list(ast.walk(ast.parse(path.read_bytes())))


@pytest.mark.parametrize(
    ("call", "command"),
    [
        (read_graph, "inspect"),
        (ReadOptions, "inspect"),
        (GraphClusterer, "cluster"),
        (convert, "convert"),
        (Plan, "bench"),
        (run_sweep, "bench"),
    ],
)
def test_every_keyword_is_spelt_as_a_flag_of_its_command(call, command):
    keywords = set(inspect.signature(call).parameters) - ARGUMENTS - PYTHON_ONLY
    assert {as_flag(keyword, ...) for keyword in keywords} <= flags_of(command)


def test_every_option_that_a_message_spells_is_a_flag():
    spelt = {
        as_flag(node.args[0].value, ...)
        for _, nodes in library()
        for node in nodes
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "spell"
        and isinstance(node.args[0], ast.Constant)
    }
    assert "--memory-limit" in spelt
    assert spelt <= flags_of(*commands())


def test_no_message_outside_the_command_line_holds_a_flag():
    known, found = flags_of(*commands()), []
    for name, nodes in library():
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                words = re.findall(r"(?<![\w-])--?[a-z][\w-]*", str(node.value))
                found += [f"{name}:{node.lineno} {flag}" for flag in known.intersection(words)]
    assert found == []


@pytest.mark.parametrize(
    ("option", "value", "typed"),
    [
        ("weight_column", "none", "--weight-column none"),
        ("n_clusters", 3, "-k 3"),
        ("bipartite", True, "--bipartite"),
        ("bipartite", False, "no --bipartite"),
        ("label", None, "no --label"),
        ("header", False, "--no-header"),
        ("day_first", False, "--month-first"),
        ("drop", ("a b", "c"), "--drop 'a b' --drop c"),
        ("types", {"zip": "category"}, "--type zip=category"),
    ],
)
def test_values_are_spelt_as_they_are_typed(option, value, typed):
    assert as_flag(option, value) == typed


def test_the_command_line_shows_flags_and_python_keywords(pyagc, people):
    assert "with --nodes or --features," in pyagc("cluster edges.csv --method ssgc").err
    with pytest.raises(InputError, match=r"with nodes=\.\.\. or features=\.\.\.,") as caught:
        GraphClusterer(method="ssgc").fit("edges.csv")
    assert (caught.value.kind, caught.value.option) == ("invalid", "features")


def test_no_flag_that_is_given_twice_drops_a_value_in_silence(pyagc, people):
    people[["id", "a"]].to_csv("again.csv", index=False)
    twice = pyagc("inspect edges.csv --nodes people.csv --nodes=again.csv")
    assert twice.status == 2
    assert "If the two tables are about the same nodes, join them first" in twice.err
    assert "--features takes one value" in pyagc("inspect e --features a --features b").err
    twice = pyagc("inspect edges.csv --nodes people.csv --label a --label team --drop b --drop c")
    assert (twice.status, twice.err.count("\n")) == (0, 1)
    assert "--label takes one value, but is given 2 times. Only the last counts." in twice.err


def test_cluster_says_how_it_read_its_tables(pyagc, people):
    run = pyagc("cluster edges.csv --nodes people.csv --drop b,c --method leiden --no-report")
    edges, columns = run.out.splitlines()[:2]
    assert edges.startswith("Read 120 nodes")
    assert "run from 'source' to 'target'" in edges
    assert "Not used as features: 'b' (dropped), 'c' (dropped)." in edges
    assert columns == "Features come from 'a' (number), 'team' (category)."
