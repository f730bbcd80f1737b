"""Columns that the user chooses, weighs or keeps only to describe."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pyagc.cli.source import Source
from pyagc.explain.attributes import find_traits
from pyagc.graph import Span
from pyagc.io import FeatureTransformer, ReadOptions
from pyagc.io.store import convert, open_store
from pyagc.utils import InputError, PyagcWarning
from tests.features.test_transformer import GROUP, RING, N, read

PEOPLE = {
    "age": np.arange(N) % 7 + 20,
    "city": np.array(["Oslo", "Lima", "Rome"])[np.arange(N) % 3],
    "spend": GROUP * 100.5 + np.arange(N) % 5,
    "email": [f"p{i}@example.org" for i in range(N)],
}


@pytest.mark.parametrize("described", [["spend"], ["age", "city", "spend"]])
@pytest.mark.parametrize("features", [None, np.arange(2.0 * N).reshape(N, 2)])
def test_a_column_that_only_describes_explains_but_gives_no_features(described, features):
    graph = read(PEOPLE, describe_only=described, features=features)
    np.testing.assert_array_equal(
        graph.features, read(PEOPLE, drop=described, features=features).features
    )
    assert graph.table["spend"].dtype == float
    assert [traits[0]["column"] for traits in find_traits(graph, GROUP)] == ["spend", "spend"]


def test_new_nodes_need_no_column_that_only_describes():
    graph = read(PEOPLE, describe_only="spend", columns=["age"])
    without = read({"age": PEOPLE["age"]}, graph.transformer)
    np.testing.assert_array_equal(without.features, graph.features)
    assert list(read(PEOPLE, graph.transformer).table) == ["age", "spend"]


def test_a_store_keeps_columns_that_only_describe(tmp_path):
    nodes = pd.DataFrame({"id": range(N), "spend": PEOPLE["spend"]})
    convert(RING, tmp_path / "store", nodes, options=ReadOptions(describe_only="spend"))
    assert find_traits(open_store(tmp_path / "store"), GROUP)[0][0]["column"] == "spend"


def test_an_identifier_cannot_describe():
    with pytest.warns(PyagcWarning, match="'email' cannot describe"):
        read(PEOPLE, describe_only="email")


def test_a_weight_scales_its_block_and_is_saved():
    matrix = np.arange(2.0 * N).reshape(N, 2)
    graph = read(PEOPLE, column_weight={"CITY": 4, "age": 0}, features=matrix)
    expected = read(PEOPLE, features=matrix).features * [0, 2, 2, 2, 1, 1, 1]
    saved = FeatureTransformer.from_state(graph.transformer.state())
    np.testing.assert_allclose(graph.features, expected)
    np.testing.assert_allclose(read(PEOPLE, saved, features=matrix).features, expected)
    assert saved.spans() == [
        Span("age", "number", slice(0, 1), 0.0),
        Span("city", "category", slice(1, 4), 4.0),
        Span("spend", "number", slice(4, 5)),
        Span("ready-made features", "matrix", slice(5, 7)),
    ]


def test_a_weighted_column_leaves_the_bag_of_words():
    words = {f"w{i}": (np.arange(N) % 60 == i).astype(int) for i in range(60)}
    assert read(words, column_weight={"w3": 2}).transformer.spans() == [
        Span("w3", "boolean", slice(0, 1), 2.0),
        Span("word counts", "counts", slice(1, 60)),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column_weight": {"agee": 2}}, "Did you mean 'age'"),
        ({"column_weight": {"email": 2}}, "gives no features"),
        ({"column_weight": {"age": 2}, "describe_only": "age"}, "gives no features"),
        ({"column_weight": {"age": -1}}, "a number from 0"),
        ({"column_weight": {"age": np.nan}}, "a number from 0"),
        ({"column_weight": {"age": np.inf}}, "a number from 0"),
        ({"column_weight": "age=2"}, "go by column"),
        ({"describe_only": "agee"}, "Did you mean 'age'"),
        ({"describe_only": "age", "drop": "age"}, "Keep one"),
    ],
)
def test_mistakes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(PEOPLE, **options)


def test_names_between_commas_are_several_unless_a_column_is_called_so():
    assert list(read(PEOPLE, columns="age, city").table) == ["age", "city"]
    assert list(read(PEOPLE, drop=["age,city"]).table) == ["spend"]
    assert list(read(PEOPLE | {"age,city": GROUP}, columns="age,city").table) == ["age,city"]


def test_flags_give_weights_by_column():
    assert Source("g", column_weight=["a=b=0.5"]).options().column_weight == {"a=b": 0.5}
    for wrong in (["age"], ["age=much"], ["age=1", "age=2"]):
        with pytest.raises(InputError, match="--column-weight"):
            Source("g", column_weight=wrong).options()


@pytest.mark.parametrize("options", [{"drop": "email"}, {"columns": ["age", "city", "spend"]}])
def test_a_column_that_is_left_out_is_gone(tmp_path, options):
    graph = read(PEOPLE, **options)
    again = read(PEOPLE, graph.transformer)
    assert list(graph.raw_table) == list(again.raw_table) == ["age", "city", "spend"]
    assert b"example.org" not in pickle.dumps(graph)
    nodes = pd.DataFrame({"id": range(N)} | PEOPLE)
    convert(RING, tmp_path / "store", nodes, options=ReadOptions(**options))
    assert not any(b"example.org" in file.read_bytes() for file in (tmp_path / "store").iterdir())


def test_new_nodes_may_leave_out_a_column_that_the_model_does_not_need():
    transformer = read(PEOPLE).transformer
    graph = read(PEOPLE | {"Note": GROUP}, transformer, drop=["note", "email", "age"])
    assert list(graph.raw_table) == ["age", "city", "spend"]
