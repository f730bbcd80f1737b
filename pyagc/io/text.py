"""Read a file's bytes or text, whatever its compression, encoding and line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from pyagc.graph import ReadInfo
from pyagc.io import limits
from pyagc.io.limits import file_error
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zip")
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
BLOCK_BYTES = 2**22
HEAD_BYTES = 2**16
# A file that expands by this much is expanded to its end before any of it is parsed.
_SUSPECT_EXPANSION = limits.MAX_EXPANSION // 50
_NARROW = ["ascii", "utf_8", "cp1252", "utf_16", "utf_32"]  # the last two only after their mark
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_SAMPLED_LETTERS = 512
_MID_CHARACTER = re.compile(rb"(?:[\x80-\xff]|[\xd8-\xdb].)\Z", re.DOTALL)
# No Western word has four accented letters in a row; Cyrillic, Greek and Chinese ones seem to.
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{4}")
_DOS_END_OF_FILE = b"\x1a"


def plain_name(path: Path) -> str:
    """The file's name in lower case, without the suffix of its compression."""
    return (path.stem if path.suffix.lower() in COMPRESSED_SUFFIXES else path.name).lower()


def _unreadable(path: Path, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return file_error(path, None, error.strerror, "Check the path and its permissions")
    problem = f"the compressed data is damaged or cut short ({error})"
    return file_error(path, None, problem, "Download or save the file again", "damaged")


class _Expanded(io.RawIOBase):
    """A decompressing stream that stops at the limit and whose faults are InputErrors."""

    def __init__(self, path: Path, stream: Any, stored: IO[bytes]) -> None:
        self._path, self._stream, self.stored, self.count = path, stream, stored, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(min(len(buffer), BLOCK_BYTES))
        except READ_ERRORS as error:
            raise _unreadable(self._path, error) from error
        self.count += len(data)
        limits.check_expansion(self._path, self.count, self.stored.tell())
        buffer[: len(data)] = data
        return len(data)


def zipped_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files in a zip, without the hidden ones that macOS adds."""
    names = ((member, member.filename.rpartition("/")[2]) for member in archive.infolist())
    return [member for member, name in names if name[:1] not in ("", ".")]


def _decompress(path: Path, file: IO[bytes], stack: ExitStack) -> Any:
    magic = file.read(10)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return stack.enter_context(gzip.GzipFile(fileobj=file))
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        return stack.enter_context(bz2.BZ2File(file))
    if magic.startswith(b"\xfd7zXZ\0"):
        return stack.enter_context(lzma.LZMAFile(file))
    if magic.startswith(b"PK\3\4") and path.suffix.lower() == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(file))
        members = zipped_files(archive)
        if len(members) != 1:
            problem = f"the archive holds {len(members)} files"
            raise file_error(path, None, problem, "Unpack it and pass the file")
        return stack.enter_context(archive.open(members[0]))
    return None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading forwards, expanding gzip, bzip2, xz or a zip of one file."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "rb"))
            stream = _decompress(path, file, stack)
        except InputError:
            raise
        except (*READ_ERRORS, ValueError) as error:
            raise _unreadable(path, error) from error
        yield file if stream is None else io.BufferedReader(_Expanded(path, stream, file))


def head(path: Path, size: int = HEAD_BYTES) -> bytes:
    """The first `size` bytes, decompressed."""
    with open_bytes(path) as file:
        return file.read(size)


def _whole_characters(file: IO[bytes], start: bytes) -> bytes:
    """`start` and as much more of the file as ends its last character, in any of the encodings."""
    data = bytearray(start + file.read(-len(start) % 4))
    while _MID_CHARACTER.search(data[-2:]) and len(data) < limits.MAX_LINE_BYTES:
        if not (more := file.read(4)):
            break
        data += more
    return bytes(data)


def _encoding_of(data: bytes) -> str | None:
    """The first of the documented encodings that `data` is valid in, if any."""
    # Judged by its letters, a short Western file passes for UTF-16, and "€" in UTF-8 for "â‚¬".
    # So letters are sampled only to tell the byte order of text that starts with a zero byte.
    candidates, sampled = (_WIDE, _SAMPLED_LETTERS) if b"\0" in data[:4] else (_NARROW, 0)
    match = from_bytes(
        data,
        steps=1,
        chunk_size=sampled,
        threshold=math.inf,
        cp_isolation=candidates,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else match.encoding


def _check_encoding(encoding: str) -> None:
    try:
        b"    ".decode(encoding, "ignore")
    except (LookupError, UnicodeError):
        message = f"Unknown {spell('encoding', encoding)}. Use a name such as utf-8 or cp1252."
        raise InputError(message, kind="unknown_name", option="encoding") from None


def head_text(path: Path, size: int = HEAD_BYTES) -> str:
    """The start of a file as text, for telling its format. Binary content raises no error."""
    with open_bytes(path) as file:
        data = _whole_characters(file, file.read(size))
    text = io.TextIOWrapper(io.BytesIO(data), _encoding_of(data) or "utf-8", "replace").read()
    return text.lstrip("\ufeff")


def _refuse_bomb(path: Path) -> None:
    """Expand a file for as long as it nears the limit, so that no time is spent on parsing it."""
    with open_bytes(path) as file:
        stream = getattr(file, "raw", None)
        while isinstance(stream, _Expanded) and file.read(BLOCK_BYTES // 2):
            if stream.count < _SUSPECT_EXPANSION * stream.stored.tell():
                return


def _not_text(path: Path, line: int | None, problem: str) -> InputError:
    remedy = (
        f"Save it as CSV in UTF-8, or name its encoding with {spell('encoding')} or its format "
        f"with {spell('format')}"
    )
    return file_error(path, line, problem, remedy, option="encoding")


def _note_windows(path: Path, data: bytes, info: ReadInfo) -> None:
    note = f"{path.name} was read as Windows-1252 (change with {spell('encoding')})."
    if odd := _NOT_WESTERN.search(data):
        note += f" It may be in another encoding, since it holds {quote(odd[0].decode('cp1252'))}."
    info.note(note, warning=bool(odd))


def _decoded(path: Path, encoding: str | None, info: ReadInfo | None, size: int) -> Iterator[str]:
    """Pieces of the file's text. The first piece that is not ASCII settles the encoding."""
    codec = encoding or "ascii"
    decoder = codecs.getincrementaldecoder(codec)()
    with open_bytes(path) as file:
        while data := file.read(size):
            if encoding is None and codec == "ascii":
                data = _whole_characters(file, data)
                codec = _encoding_of(data) or "ascii"
                decoder = codecs.getincrementaldecoder(codec)()
                if codec == "cp1252" and info is not None:
                    _note_windows(path, data, info)
            yield decoder.decode(data)
    yield decoder.decode(b"", final=True)


def _recoded(path: Path, encoding: str | None, info: ReadInfo | None, size: int) -> Iterator[bytes]:
    """Pieces of the file as UTF-8, with LF for every line end."""
    if encoding is not None:
        _check_encoding(encoding)
    _refuse_bomb(path)
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for piece in _decoded(path, encoding, info, size):
            yield line_ends.decode(piece).encode()
    except UnicodeError as error:
        expected = encoding or "one of UTF-8, UTF-16 and Windows-1252"
        problem = f"it is binary, cut short, or not in {expected} throughout"
        raise _not_text(path, None, problem) from error
    yield line_ends.decode("", final=True).encode()


def blocks(
    path: Path,
    encoding: str | None = None,
    info: ReadInfo | None = None,
    size: int = BLOCK_BYTES,
) -> Iterator[tuple[int, bytes]]:
    """Yield the number of a block's first line, and its whole lines as UTF-8 ending in LF.

    Args:
        path: A text file, perhaps compressed.
        encoding: Its encoding. By default UTF-8, UTF-16 or Windows-1252, as found.
        info: Receives a sentence if the encoding had to be guessed.
        size: The rough length of a block in bytes.
    """
    number, unfinished = 1, bytearray()
    # A block waits for the next, so that a last line without a line end can join it.
    waiting_number, waiting = 1, b""
    for piece in _recoded(path, encoding, info, size):
        if number == 1 and not unfinished:
            piece = piece.removeprefix(codecs.BOM_UTF8)
        if (at := piece.find(b"\0")) >= 0:
            line = number + piece.count(b"\n", 0, at)
            raise _not_text(path, line, "it holds binary data where text was expected")
        end = piece.rfind(b"\n") + 1
        limits.check_line(
            path, number, len(unfinished) + (piece.find(b"\n") if end else len(piece))
        )
        if end:
            if waiting:
                yield waiting_number, waiting
            waiting_number, waiting = number, b"".join([unfinished, piece[:end]])
            number += piece.count(b"\n")
            unfinished.clear()
        unfinished += piece[end:]
    if last := bytes(unfinished).rstrip(_DOS_END_OF_FILE):
        waiting += last + b"\n"
    if waiting:
        yield waiting_number, waiting


def lines(
    path: Path, encoding: str | None = None, info: ReadInfo | None = None
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text without the line end. See :func:`blocks`."""
    for number, block in blocks(path, encoding, info):
        yield from enumerate(block[:-1].decode().split("\n"), number)


def read_text(path: Path, encoding: str | None = None, info: ReadInfo | None = None) -> str:
    """The whole file as text with LF line ends. See :func:`blocks`."""
    return "".join(block.decode() for _, block in blocks(path, encoding, info))
