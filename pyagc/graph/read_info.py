"""What a graph remembers of how it was read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyagc.utils.errors import warn

KINDS = ("number", "boolean", "category", "date", "tags", "text")
DESCRIBE_ONLY = "describe-only"
NODE_TABLE = "node table"


@dataclass(frozen=True)
class Column:
    """How one column of a node table was read.

    Attributes:
        name: The user's name for it.
        role: One of ``number``, ``boolean``, ``category``, ``date``, ``tags`` and ``text`` if it
            gives features; else ``describe-only``, ``id``, ``label``, ``identifier``,
            ``constant``, ``empty`` or ``dropped``.
        reason: Why, in a few words.
        reading: What it takes to read it again: its decimal mark, day order or tag separator,
            and its kind if it only describes.
    """

    name: str
    role: str
    reason: str = ""
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def used(self) -> bool:
        """Whether the column gives features."""
        return self.role in KINDS

    @property
    def kind(self) -> str | None:
        """What the column is typed as, whether it gives features or only describes."""
        return self.role if self.used else self.reading.get("kind")


@dataclass
class ReadInfo:
    """What was read, for ``inspect`` and the report.

    Attributes:
        format: The format's name.
        files: Every file that was read.
        notes: Sentences on what was guessed, merged or dropped.
        counts: The same in numbers, such as ``self_loops``.
        columns: Every column of the node table, used or not.
        warned: Those of the notes that were issued as warnings too.
    """

    format: str = "memory"
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    warned: tuple[str, ...] = ()

    @property
    def made_edges(self) -> bool:
        """Whether the source, or that of its store, was a node table without edges."""
        return NODE_TABLE in self.format

    def note(self, sentence: str, warning: bool = False) -> None:
        """Record a sentence once. Everything that a reader drops or guesses is told here.

        Args:
            sentence: What was done, and the option that changes it.
            warning: Whether data that should count is lost, or a guess could well be wrong.
        """
        if sentence not in self.notes:
            self.notes.append(sentence)
            if warning:
                self.warned += (sentence,)
                warn(sentence)

    def copy(self) -> "ReadInfo":
        """A copy that can be added to."""
        files, notes, columns = [*self.files], [*self.notes], [*self.columns]
        return ReadInfo(self.format, files, notes, {**self.counts}, columns, self.warned)


class Trial(ReadInfo):
    """Stands in while a file is only looked at: what is noted then is not for the user."""

    def note(self, sentence: str, warning: bool = False) -> None:
        """Say nothing."""
