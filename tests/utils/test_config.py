import pytest

from pyagc.utils.config import read_config
from pyagc.utils.errors import InputError
from pyagc.utils.sizes import parse_size


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_in_any_unicode_encoding(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text("lr: 5e-4\r\nname: é\r\n", encoding=encoding)
    assert read_config(tmp_path / "a.yaml") == {"lr": 0.0005, "name": "é"}


@pytest.mark.parametrize("text", ["a: [", "- 1", "a: !!python/object/apply:os.getcwd []"])
def test_a_bad_file_is_named(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=r"a\.yaml"):
        read_config(tmp_path / "a.yaml")


def test_sizes():
    sizes = ["3GiB", "1.5 gb", "512Mi", 4096, 3e9]
    assert list(map(parse_size, sizes)) == [3 << 30, 15 * 10**8, 512 << 20, 4096, 3 * 10**9]
    for bad in ("", "-1GiB", "0", "3 apples"):
        with pytest.raises(InputError):
            parse_size(bad)
