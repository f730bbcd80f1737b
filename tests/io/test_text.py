import bz2
import gzip
import itertools
import lzma
import zipfile

import pytest

from pyagc.graph import ReadInfo
from pyagc.io import limits, text
from pyagc.utils import InputError, PyagcWarning
from tests.io.tables.reading import write

LINES = ["Zoë,„Groß“", "", "b,€"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends_give_the_same_lines(tmp_path, encoding, end):
    path = write(tmp_path, "a", end.join(LINES).encode(encoding))
    assert list(text.lines(path)) == list(enumerate(LINES, 1))


@pytest.mark.parametrize("size", range(4, 12))
def test_blocks_split_neither_a_character_nor_a_line_end(tmp_path, size):
    path = write(tmp_path, "a", "\r\n".join(LINES * 3).encode("utf-16"))
    blocks = list(text.blocks(path, size=size))
    assert b"".join(block for _, block in blocks).decode() == "\n".join(LINES * 3) + "\n"
    assert blocks[-1][0] + blocks[-1][1].count(b"\n") == 10


WESTERN = ["é", "Zoë", "José,Müller", "€", "€5", "“a”", "l’été", "ß", "ñ,ø", "£½", "a–b…", "™", "Ã"]
SHORT = ["{}", "{}\n", "a,{}\n", "{},b\nb,cd\n", "source,target\nann,{}\n", "coding: latin1,{}\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_western_files(tmp_path, encoding):
    for word, form in itertools.product(WESTERN, SHORT):
        content, info = form.format(word), ReadInfo()
        path = write(tmp_path, "a", content.encode(encoding))
        assert text.read_text(path, info=info) == content.rstrip("\n") + "\n"
        assert (bool(info.notes), info.warned) == (encoding == "cp1252", ())


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1251", "Иван"), ("cp1253", "Αθήνα"), ("gbk", "北京")]
)
def test_another_script_read_as_western_is_a_warning(tmp_path, encoding, word):
    path = write(tmp_path, "a", f"ann,{word}\n".encode(encoding))
    with pytest.warns(PyagcWarning, match="Windows-1252.*another encoding"):
        text.read_text(path, info=ReadInfo())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_utf16_in_either_byte_order(tmp_path, encoding, mark):
    for content in [
        "1,2\n2,3\n",
        "0 1\n1 2\n",
        "a\tb\n",
        "from,to\nann,bo\n",
        "id,name\n1,Zoë €\n",
    ]:
        assert text.read_text(write(tmp_path, "a", (mark + content).encode(encoding))) == content


@pytest.mark.parametrize(
    ("encoding", "late"),
    [("cp1252", "é€"), ("utf-8", "é€😀"), ("utf-16-le", "é😀"), ("utf-16-be", "é😀")],
)
def test_a_late_accent_wherever_the_blocks_are_cut(tmp_path, encoding, late):
    mark = "\ufeff" if encoding.startswith("utf-16") else ""
    content = "a,b\n" * 20 + f"{late},{late}\n" * 3
    path = write(tmp_path, "a", (mark + content).encode(encoding))
    for size in range(4, 200):
        blocks = text.blocks(path, size=size)
        assert b"".join(block for _, block in blocks).decode() == content


def test_another_encoding_is_an_error_until_it_is_named(tmp_path):
    path = write(tmp_path, "a", "東京、大阪\n".encode("shift_jis"))
    with pytest.raises(InputError, match="encoding=") as caught:
        text.read_text(path)
    assert caught.value.option == "encoding"
    assert text.read_text(path, "shift_jis") == "東京、大阪\n"


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_told_by_content_and_a_cut_is_an_error(tmp_path, compress):
    data = compress(b"a,b\n")
    assert text.read_text(write(tmp_path, "a", data)) == "a,b\n"
    with pytest.raises(InputError, match="cut short"):
        text.read_text(write(tmp_path, "a", data[:-6]))


def test_a_zip_of_one_file_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a,b")
    assert text.read_text(tmp_path / "a.zip") == "a,b\n"


def test_limits_stop_a_long_line_a_bomb_and_a_declared_size(tmp_path):
    path = write(tmp_path, "a", b"a,b\n" + b"x" * (limits.MAX_LINE_BYTES + 1))
    with pytest.raises(InputError, match=r"line 2: .*16 MiB"):
        text.read_text(path)
    bomb = write(tmp_path, "b.gz", gzip.compress(b"1,2\n" * 2**21) * 100)
    with pytest.raises(InputError, match="expands past"):
        next(text.blocks(bomb))
    with pytest.raises(InputError, match="declares 1000000000000 nodes"):
        limits.check_declared(bomb, 1, 10**12, "nodes")
