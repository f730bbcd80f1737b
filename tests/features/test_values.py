import numpy as np
import pyarrow as pa
import pytest

from pyagc.features import dates, values


@pytest.mark.parametrize(
    ("cell", "decimal", "number"),
    [
        (" 1.5 ", ".", 1.5), ("1,5", ",", 1.5), ("1,234.5", ".", 1234.5), ("1.234,5", ",", 1234.5),
        ("1\u00a0234,5", ",", 1234.5), ("1'234.5", ".", 1234.5), ("$1,200", ".", 1200),
        ("12,5 €", ",", 12.5), ("−3", ".", -3), ("(3.5)", ".", -3.5), ("12%", ".", 12),
        (".5", ".", 0.5), ("+1,5E-1", ",", 0.15), ("1,00,000", ".", 1e5), ("1,5", ".", np.nan),
        ("1.5", ",", np.nan), ("12 kg", ".", np.nan), ("", ".", np.nan),
    ],
)  # fmt: skip
def test_spellings_of_numbers(cell, decimal, number):
    np.testing.assert_equal(values.to_numbers([cell], decimal), [number])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14", "2024/3/14", "14.03.2024", "14/03/24", "3/14/2024", "14 Mar 2024", "20240314",
        "14-Mar-24", "March 14, 2024", "Thu, 14 Mar 2024 00:00:00 GMT", "14th March 2024",
        "2024-03-14T01:00:00+01:00", "3/14/2024 12:00 AM", "2024-03-14 00:00:00.000",
    ],
)  # fmt: skip
def test_spellings_of_dates(cell):
    day_first, doubt = dates.day_order(pa.array([cell]))
    assert doubt is None
    assert dates.to_dates([cell], bool(day_first))[0] == np.datetime64("2024-03-14")


def test_dates_before_1677_and_impossible_dates():
    found = dates.to_dates(["3 May 1638", "April 31, 2004", "n/a"])
    assert found.astype(str).tolist() == ["1638-05-03T00:00:00", "NaT", "NaT"]


def test_lists_in_their_spellings():
    cells = ["a, b", "['a', 'b']", '["a"]', "[]", None, "n/a"]
    assert values.to_lists(cells, ",").to_pylist() == [["a", "b"], ["a", "b"], ["a"], [], [], []]
