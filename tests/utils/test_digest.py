import hashlib

import numpy as np

from pyagc.utils.digest import digest, json_digest, row_digests


def test_it_is_the_sha256_of_the_parts_in_row_order():
    x = np.arange(6, dtype=np.int32).reshape(2, 3).T
    expected = hashlib.sha256("é".encode() + x.tobytes()).hexdigest()
    assert digest(["é", None, x, np.empty((0, 3))]) == expected


def test_the_fast_one_notices_an_edit():
    x = np.zeros(100)
    before = digest([x], fast=True)
    assert digest([x.copy()], fast=True) == before
    x[99] = 1
    assert digest([x], fast=True) != before


def test_json_counts_by_value_and_not_by_the_order_of_keys():
    assert json_digest({"a": 1, "b": 2}) == json_digest({"b": 2, "a": 1}) != json_digest({"a": 2})


def test_a_row_keeps_its_digest_in_any_subset():
    x = np.eye(5, dtype=np.float32)
    assert len(set(row_digests(x))) == 5
    np.testing.assert_array_equal(row_digests(x[[3, 1]]), row_digests(x)[[3, 1]])
