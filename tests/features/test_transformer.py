import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pyagc.io import FeatureTransformer, ReadOptions, load_graph
from pyagc.utils import InputError, PyagcWarning
from pyagc.utils.state import State
from tests.io.tables.reading import load, roles_of

N = 120
RING = pd.DataFrame({"source": range(N), "target": np.roll(range(N), 1)})
GROUP = np.arange(N) % 2


def read(table, transformer=None, label=None, **options):
    nodes = pd.DataFrame({"id": range(N)} | dict(table))
    return load_graph(RING, nodes, None, label, ReadOptions(**options), transformer)


def sentences(rng, vocabulary, length=8):
    return [" ".join(f"w{w}" for w in rng.integers(vocabulary, size=length)) for _ in range(N)]


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    return pd.DataFrame({
        "income": np.where(rng.random(N) < 0.1, np.nan, rng.lognormal(10, 2, N).round(2)),
        "vip": rng.random(N) < 0.4,
        "city": rng.choice(["New York", "Oslo", "Lima"], N),
        "zip": rng.choice(["01234", "90210", "10001"], N),
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(999, size=N), "D"),
        "tags": [";".join(rng.choice(list("abcde"), 2, replace=False)) for _ in range(N)],
        "bio": sentences(rng, 300),
        "email": [f"p{i}@example.org" for i in range(N)],
        "account_id": rng.permutation(N) + 5000,
        "country": "NO",
        "notes": None,
    })  # fmt: skip


def test_each_column_gets_its_role_and_keeps_its_units(people):
    graph = read(people)
    assert list(roles_of(graph).values()) == [
        "id", "number", "boolean", "category", "category", "date", "tags", "text", "identifier",
        "identifier", "constant", "empty",
    ]  # fmt: skip
    assert graph.features.dtype == np.float32
    assert np.isfinite(graph.features).all()
    np.testing.assert_array_equal(graph.table["income"], people["income"])
    np.testing.assert_array_equal(graph.table["joined"], people["joined"])
    assert graph.table["tags"][0] == people["tags"][0].split(";")
    assert "log scale" in graph.transformer.columns[0].reason
    assert "'email' (identifier)" in graph.info.notes[-1]


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "na_rep": "#N/A"},
        {"sep": "\t", "date_format": "%m/%d/%Y", "na_rep": "NULL"},
        {"decimal": ",", "date_format": "%B %d, %Y", "na_rep": "-"},
    ],
)
def test_a_saved_table_gives_the_features_of_the_frame(tmp_path, people, style):
    graph = load(tmp_path, RING.to_csv(index=False), people.to_csv(index_label="id", **style))
    np.testing.assert_allclose(graph.features, read(people).features, atol=1e-5)


@pytest.mark.parametrize("name", ["income", "vip", "city", "joined", "tags", "bio"])
def test_every_column_has_about_unit_variance(people, name):
    assert 0.85 < read(people[[name]]).features.var(axis=0).sum() < 1.1


def test_units_do_not_matter_and_an_outlier_does_not_flatten_a_column(people):
    income = people["income"]
    expected = read({"x": income}).features
    for factor in (1e-200, 1e9, 1e290):
        np.testing.assert_allclose(read({"x": income * factor}).features, expected, atol=1e-5)
    ages = np.r_[1e12, 30 + 20 * GROUP[1:] + np.linspace(0, 1, N - 1)]
    assert np.ptp(read({"x": ages}).features[1:]) > 1.9


def test_wide_and_large_noise_does_not_drown_two_telling_columns():
    rng = np.random.default_rng(0)
    graph = read({
        "height": GROUP + rng.normal(0, 0.1, N),
        "plan": np.array(["free", "paid"])[GROUP],
        "spend": rng.normal(0, 1e9, N),
        "street": rng.choice([f"s{i}" for i in range(100)], N),
        "bio": sentences(rng, 500, 30),
    })  # fmt: skip
    found = KMeans(2, n_init=3, random_state=0).fit_predict(graph.features)
    assert adjusted_rand_score(GROUP, found) == 1


def test_word_counts_in_many_columns_are_one_sparse_block():
    counts = np.random.default_rng(0).poisson(0.1, (N, 80))
    graph = read({f"w{i}": column for i, column in enumerate(counts.T)})
    assert sp.issparse(graph.features)
    np.testing.assert_array_equal(graph.features.toarray() > 0, counts > 0)


def test_flags_choose_drop_and_retype(people):
    assert list(read(people, columns=["City", "vip"]).table) == ["vip", "city"]
    assert "bio" not in read(people, drop="bio").table
    assert roles_of(read(people, types={"zip": "number"}))["zip"] == "number"
    for options, message in [
        ({"drop": ["ctiy"]}, "Did you mean 'city'"),
        ({"types": {"zip": "nubmer"}}, "Did you mean 'number'"),
        ({"types": {"city": "number"}}, "are not a number"),
    ]:
        with pytest.raises(InputError, match=message):
            read(people, **options)


def test_ambiguous_dates_and_numbers_are_settled_by_a_flag_or_by_the_table():
    dates = ["01/02/2024", "03/04/2024"] * (N // 2)
    with pytest.raises(InputError, match=r"'01/02/2024'.*day_first=True"):
        read({"when": dates})
    assert read({"when": dates}, day_first=False).table["when"][0].month == 1
    assert read({"when": dates, "end": ["13/02/2024"] * N}).table["when"][0].month == 2
    amounts = ["1,234", "950"] * (N // 2)
    with pytest.raises(InputError, match=r"'1,234'.*decimal="):
        read({"sum": amounts})
    assert read({"sum": amounts, "rate": ["0.5"] * N}).table["sum"][0] == 1234


def test_a_few_cells_that_are_no_numbers_are_reported():
    with pytest.warns(PyagcWarning, match="1 of the cells in column 'age', such as 'forty'"):
        assert read({"age": ["forty", *map(str, range(20, 19 + N))]}).features[0, 0] == 0


@pytest.mark.parametrize(
    ("cells", "codes", "names"),
    [
        (["b", "a", None, "n/a"], [1, 0, -1, -1], ["a", "b"]),
        (["10", "9.0", "-1", ""], [1, 0, -1, -1], [9, 10]),
        ([3.0, np.nan, 1.0, -1.0], [1, -1, 0, -1], [1, 3]),
        ([True, False, True, False], [1, 0, 1, 0], ["False", "True"]),
    ],
)
def test_a_label_is_scored_and_is_never_a_feature(people, cells, codes, names):
    graph = read(people.assign(truth=cells * (N // 4)), label="Truth")
    assert (graph.labels[:4].tolist(), graph.label_names) == (codes, names)
    np.testing.assert_array_equal(graph.features, read(people).features)
    assert "truth" not in graph.raw_table


def reloaded(transformer):
    state = transformer.state()
    assert all(a.flags.c_contiguous and a.dtype.kind in "if" for a in state.arrays.values())
    meta = json.loads(json.dumps(state.meta, allow_nan=False))
    return FeatureTransformer.from_state(State(meta, state.arrays))


def test_a_reloaded_transformer_matches_columns_by_name(people):
    embedding = np.random.default_rng(0).normal(size=(N, 5))
    graph = read(people, features=embedding)
    transformer = reloaded(graph.transformer)
    shuffled = people.iloc[:, ::-1].rename(columns=str.upper).drop(columns="EMAIL").assign(new=1)
    np.testing.assert_array_equal(
        read(shuffled, transformer, features=embedding).features, graph.features
    )
    with pytest.raises(InputError, match="needs the column 'city'"):
        read(people.drop(columns="city"), transformer, features=embedding)
    with pytest.raises(InputError, match="features="):
        read(people, transformer)


def test_new_nodes_are_read_as_the_model_read_its_own():
    old = {
        "city": ["a", "b"],
        "when": ["13/01/2024", "20/05/2024"],
        "bio": ["tea " * 4, "ale " * 4],
    }
    model = read({name: cells * (N // 2) for name, cells in old.items()}).transformer
    with pytest.warns(PyagcWarning, match="'city'.*new to the model"):
        new = read({"city": ["z"] * N, "when": ["01/02/2024"] * N, "bio": ["new words"] * N}, model)
    assert new.table["when"][0].month == 2
    assert np.flatnonzero(new.features[0]).tolist() == [2]


def test_a_newer_stored_version_is_refused(people):
    state = read(people).transformer.state()
    state.meta["version"] += 1
    with pytest.raises(InputError, match="Upgrade"):
        FeatureTransformer.from_state(state)


def test_a_text_model_joins_texts_that_share_no_word():
    pytest.importorskip("sentence_transformers")
    texts = [
        "my puppy barks at night", "stocks fell sharply this morning",
        "a small dog was howling", "the share market dropped today",
    ]  # fmt: skip
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        graph = read({"bio": texts * (N // 4)}, text_model=name)
    except InputError as error:
        pytest.skip(str(error))
    similar = graph.features[:4] @ graph.features[:4].T - 9 * np.eye(4)
    assert similar.argmax(axis=1).tolist() == [2, 3, 0, 1]
    again = read({"bio": texts * (N // 4)}, reloaded(graph.transformer))
    np.testing.assert_allclose(again.features, graph.features, atol=1e-4)


def test_a_category_is_one_however_it_was_typed():
    model = read({"city": ["Malmö", "Malmö", "MALMO\u0308.", "Aa", "AA", "Malmö"] * (N // 6)})
    assert list(model.table["city"].cat.categories) == ["Malmö", "Aa", "AA"]
    new = read({"city": ["malmö"] * N}, model.transformer)
    np.testing.assert_array_equal(new.features[0], model.features[0])


def test_points_between_semicolons_may_mark_thousands(tmp_path):
    edges = "from;to\na;b\n"
    with pytest.raises(InputError, match="decimal="):
        load(tmp_path, edges, "id;pay\na;1.638\nb;950\n")
    with pytest.warns(PyagcWarning, match="read as 1.638"):
        load(tmp_path, edges, "id;pay\na;1.638\nb;2.950\n")


def test_a_frames_own_types_are_honoured():
    vectors = np.random.default_rng(0).normal(size=(N, 3))
    graph = read({"floor": pd.Categorical(np.arange(N) % 3 + 1), "embedding": list(vectors)})
    assert roles_of(graph) == {"id": "id", "floor": "category"}
    assert read({"band": pd.cut(range(N), 2)}).table["band"][N - 1] == "(59.5, 119.0]"
    np.testing.assert_array_equal(graph.matrix, vectors.astype(np.float32))


def test_a_column_of_integers_with_many_gaps_is_a_number():
    assert roles_of(read({"born": ["1964", None, "1961", None] * (N // 4)}))["born"] == "number"


@pytest.mark.parametrize("separator", [";", ","])
def test_tags_are_not_split_inside_html_entities(separator):
    tags = ["R&amp;D", "new&nbsp;york", "it&#39;s", "rock&roll", "jazz"]
    cells = [[a, b] for a in tags for b in tags if a != b]
    nodes = pd.DataFrame({"id": range(20), "likes": [separator.join(cell) for cell in cells]})
    edges = pd.DataFrame({"source": range(19), "target": range(1, 20)})
    assert list(load_graph(edges, nodes).table["likes"]) == cells
