from pyagc.cli.parameters import parse_pairs


def test_values_are_read_as_people_type_them():
    pairs = ["lr=1e-3", "fan_out=5,5", "patience=None", "act = elu", "cached=true", "K=2"]
    expected = [0.001, [5, 5], None, "elu", True, 2]
    assert list(parse_pairs(pairs).values()) == expected
