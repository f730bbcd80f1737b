from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from pyagc import GraphClusterer, InputError, track
from pyagc.graph.windows import Width
from pyagc.io import ReadOptions
from pyagc.io.dated import read_dated
from tests.typed_graphs import sequence

NODES = np.arange(200)
FOUR = np.where(NODES < 160, NODES % 4, -1)


def events_of(groups, **options):
    found = track(sequence(groups), "time", 1, effort="fast", **options)
    return found, list(zip(found.events["window"], found.events["event"], strict=True))


def test_a_split_a_merge_a_birth_and_an_end_are_reported_when_they_happen():
    split = np.where((FOUR == 0) & (NODES % 8 == 0), 4, FOUR)
    merged = np.where(split == 2, 1, split)
    born = np.where(NODES >= 160, 2, merged)
    ended = np.where(born == 3, -1, born)
    found, events = events_of([FOUR, split, split, merged, merged, born, ended])
    assert events == [(1, "split"), (3, "merge"), (5, "birth"), (6, "end")]
    assert found.events["size"].tolist() == [20, 40, 40, 40]
    last = found.timeline.query("window == 6").set_index("node")["cluster"]
    assert last[found.model.node_ids_].tolist() == found.model.labels_.tolist()
    assert set(found.names) == set(found.timeline["cluster"])


def test_a_group_that_draws_on_all_the_others_is_born():
    drawn = np.where(NODES < 36, 4, FOUR)
    assert events_of([FOUR, drawn, drawn])[1] == [(1, "birth")]


def test_a_passing_change_or_absence_is_no_event_unless_memory_is_off():
    lunch, trip = np.where(FOUR >= 0, NODES // 40, -1), np.where(FOUR == 2, -1, FOUR)
    found, events = events_of([FOUR, lunch, FOUR, trip, FOUR])
    assert events == []
    assert found.timeline.groupby("node")["cluster"].nunique().max() == 1
    assert events_of([FOUR, lunch, FOUR], memory=0)[1]


def test_sparse_windows_lean_on_the_past_and_the_last_is_saved(tmp_path):
    edges = sequence([FOUR] * 4, degree=4)
    nodes = pd.DataFrame({"id": NODES[:160], "team": FOUR[:160], "age": NODES[:160] % 7})
    found = track(edges, "time", 1, nodes, 4, label="team", effort="fast")
    assert found.memory > 0.5
    assert found.windows["nmi"].iloc[-1] > 0.85
    found.model.save(tmp_path / "model")
    assert np.array_equal(GraphClusterer.load(tmp_path / "model").labels_, found.model.labels_)


def windows_of(times, window, **options):
    edges = pd.DataFrame({"when": times, "a": "ann", "b": [f"n{i}" for i in range(len(times))]})
    width = Width.parse(window)
    dated = read_dated(edges, "when", width, None, None, None, ReadOptions(**options))
    assert dated.weights is None
    return [
        (each.number, str(each.start)[:10], len(each.nodes) - 1) for each in dated.windows(width)
    ]


DAYS = ["2024-01-31", "2024-02-06", "2024-02-07", "2024-04-01"]
WEEKS = [(0, "2024-01-31", 2), (1, "2024-02-07", 1), (8, "2024-03-27", 1)]


@pytest.mark.parametrize(
    ("times", "window", "expected"),
    [
        (DAYS, "7D", WEEKS),
        (pd.to_datetime(DAYS), timedelta(weeks=1), WEEKS),
        (pd.to_datetime(DAYS).strftime("%d.%m.%Y"), "168 hours", WEEKS),
        ([int(day.replace("-", "")) for day in DAYS], "1w", WEEKS),
        ([int(pd.Timestamp(day).timestamp()) for day in DAYS], np.timedelta64(7, "D"), WEEKS),
        (DAYS, "1M", [(0, "2024-01-01", 1), (1, "2024-02-01", 2), (3, "2024-04-01", 1)]),
        ([0.3, 0.0, 0.35], "0.1", [(0, "0", 1), (3, "0.3", 2)]),
    ],
)
def test_windows_count_from_the_earliest_time_and_skip_empty_ones(times, window, expected):
    assert windows_of(times, window) == expected


@pytest.mark.parametrize(
    ("times", "window", "words"),
    [
        ([*DAYS, "soon"], "7D", "row 5: 1 of the times.*'soon'"),
        ([1, None, 3], 1, "row 2: 1 of the times"),
        (DAYS, 7, "holds dates.*7D"),
        ([1, 2], "7D", "as a number"),
        (["01/02/2024", "03/02/2024"], "1D", "day_first"),
        (DAYS, "7m", "30min"),
        (DAYS, 0, "positive"),
        (range(1001), 1, "1,001 windows"),
    ],
)
def test_bad_times_name_the_cause_and_the_remedy(times, window, words):
    with pytest.raises(InputError, match=words):
        windows_of(times, window)


def test_a_thin_first_or_last_window_is_no_event():
    edges = sequence([FOUR] * 5)
    is_kept = edges["time"].between(1, 3) | (edges.index % 40 == 0) & (edges["time"] == 0)
    found = track(pd.concat([edges[is_kept], edges.tail(1)]), "time", 1, effort="fast")
    assert (found.events.empty, len(found.names), len(found.model.labels_)) == (True, 4, 160)


def test_neither_a_fixed_column_nor_a_given_k_hides_what_happens():
    merged, born = np.where(FOUR == 2, 1, FOUR), np.where(FOUR < 0, 4, FOUR)
    nodes = pd.DataFrame({"id": NODES[:160], "team": [f"team {group}" for group in FOUR[:160]]})
    assert events_of([FOUR, merged, merged], nodes=nodes)[1] == [(1, "merge")]
    assert events_of([FOUR, born, born], n_clusters=4)[1] == [(1, "birth")]
    with pytest.raises(InputError, match="takes no known"):
        events_of([FOUR], nodes=nodes, known="team")
