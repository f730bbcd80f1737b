"""What a reader is asked to read, and how it speaks to the user."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyagc.graph import ReadInfo
from pyagc.io import limits, text
from pyagc.io.options import ReadOptions
from pyagc.utils.errors import InputError, Kind, quote
from pyagc.utils.spelling import spell

_SAVE_AGAIN = "Save or download the file again"
CUT_SHORT = "Correct it, or check if the file is cut short"
_MOST_LISTED = 10


def listed(names: Sequence[str]) -> str:
    """The first few `names`, quoted, as they stand in a note."""
    more = ", ..." if len(names) > _MOST_LISTED else ""
    return ", ".join(quote(name, 30) for name in names[:_MOST_LISTED]) + more


@dataclass(frozen=True)
class Request:
    """One file to read. ``dataclasses.replace(request, path=...)`` gives that of a companion.

    Attributes:
        path: The file, or a description of an object in memory.
        options: How to read it.
        nodes: The user's node file, which a reader takes if it belongs to the format.
        label: The column that the user named as the labels.
        info: Collects the files and notes.
    """

    path: Path
    options: ReadOptions
    nodes: Path | None = None
    label: str | None = None
    info: ReadInfo = field(default_factory=ReadInfo)

    def error(
        self,
        line: int | None,
        problem: str,
        remedy: str,
        kind: Kind = "invalid",
        option: str | None = None,
    ) -> InputError:
        """The error for a fault at `line`."""
        return limits.file_error(self.path, line, problem, remedy, kind, option)

    def damaged(self, line: int | None, problem: str, remedy: str = _SAVE_AGAIN) -> InputError:
        """The error for a file that is cut short or garbled."""
        return self.error(line, problem, remedy, "damaged")

    def past_limit(self, line: int | None, problem: str) -> InputError:
        """The error for what no sound file holds."""
        return self.error(line, problem, _SAVE_AGAIN, "limit")

    def wrong_format(self, line: int | None, problem: str) -> InputError:
        """The error for a line that a file of another format might hold."""
        remedy = f"Correct it, or name the file's format with {spell('format')}"
        return self.error(line, problem, remedy, option="format")

    def record(self) -> None:
        """List the file as read, once it is known not to expand past the limit."""
        if self.path in self.info.files:
            return
        if not self.path.is_dir():
            # Expanding is far quicker than parsing, so the refusal comes at once.
            with text.open_bytes(self.path) as file:
                while not file.seekable() and file.read(2**22):
                    pass
        self.info.files.append(self.path)

    def lines(self, comments: tuple[str, ...] = ()) -> Iterator[tuple[int, str]]:
        """The numbered and stripped lines that are neither empty nor comments."""
        self.record()
        for number, line in text.lines(self.path, self.options.encoding, self.info):
            if (line := line.strip()) and not line.startswith(comments):
                yield number, line

    def json(self) -> Any:
        """What the file holds as JSON, which may be one line of any length."""
        self.record()
        with text.open_bytes(self.path) as file:
            content = file.read()
        try:
            encoding = self.options.encoding or json.detect_encoding(content)
            document = content.decode(encoding)
            found = json.loads(document)
            if "\\ud" in document or "\\uD" in document:  # Half of such a pair is no character.
                json.dumps(found, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            problem = f"it is cut short or is not JSON ({error.msg})"
            raise self.damaged(error.lineno, problem) from error
        except (UnicodeError, LookupError) as error:
            remedy = f"Save it in UTF-8, or name its encoding with {spell('encoding')}"
            problem = f"it is not text in {encoding} throughout"
            raise self.error(None, problem, remedy, option="encoding") from error
        except (ValueError, RecursionError) as error:
            raise self.past_limit(None, "it is nested too deeply, or has a huge number") from error
        return found

    @property
    def named_columns(self) -> set[str]:
        """The node columns that the user asked for by name, in lower case."""
        names = [self.label, *(self.options.columns or ()), *self.options.types]
        return {str(name).lower() for name in names if name is not None}

    def choose_graph(self, names: Sequence[str]) -> int:
        """The position of the only graph, or of the one that `sheet` names or numbers."""
        wanted = self.options.sheet
        if wanted is None and len(names) == 1:
            return 0
        numbers = [str(number) for number in range(1, len(names) + 1)]
        for choices in (names, numbers):
            if wanted is not None and str(wanted) in choices:
                return choices.index(str(wanted))
        graphs = "1 graph" if len(names) == 1 else f"{len(names)} graphs"
        missing = "" if wanted is None else f", and none is called {quote(wanted)}"
        raise self.error(
            None,
            f"it holds {graphs} ({listed(names)}){missing}",
            f"Pass {spell('sheet')} with the name or the number of one, or save it on its own",
            "ambiguous" if wanted is None else "unknown_name",
            "sheet",
        )
