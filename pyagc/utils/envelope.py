"""The version that every stored format carries, and the steps from older versions to today's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pyagc.utils.errors import InputError, quote

Content = TypeVar("Content")


@dataclass(frozen=True)
class Envelope(Generic[Content]):
    """The versions of one stored format, numbered from 1.

    To change a format, raise `version`, add the migration from the version before, and freeze a
    sample of the new one beside those that the tests hold.

    Attributes:
        version: The version that this release writes.
        migrations: For each older version, the function from its content to that of the next.

    Example:
        >>> notes = Envelope(2, {1: lambda old: {**old, "tags": []}})
        >>> notes.open({"text": "Hello"}, 1, "The note")
        {'text': 'Hello', 'tags': []}
    """

    version: int
    migrations: Mapping[int, Callable[[Content], Content]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if set(self.migrations) != set(range(1, self.version)):
            raise ValueError(f"Version {self.version} needs a migration from each version below.")

    def check(self, found: object, subject: str, release: str | None = None) -> int:
        """The stored version `found`, if this release reads it.

        Call it before looking at content, whose layout a newer version may have changed.

        Args:
            found: The version as it was stored.
            subject: What was stored, as the subject of a sentence.
            release: The release that stored it, if known.

        Raises:
            InputError: Of kind ``newer_version``, or ``damaged`` if `found` is no version.
        """
        if not isinstance(found, int) or found < 1:
            raise InputError(
                f"{subject} is damaged: its format version is {quote(found)}. Restore a copy.",
                kind="damaged",
            )
        if found > self.version:
            writer = f"a newer release (pyagc {release})" if release else "a newer release"
            raise InputError(
                f"{subject} has format version {found}, from {writer}; this one reads up to "
                f"version {self.version}. Upgrade pyagc.",
                kind="newer_version",
            )
        return found

    def migrate(self, content: Content, version: int) -> Content:
        """`content` of a checked `version`, as today's version holds it."""
        for older in range(version, self.version):
            content = self.migrations[older](content)
        return content

    def open(self, content: Content, found: object, subject: str) -> Content:
        """:meth:`check`, then :meth:`migrate`."""
        return self.migrate(content, self.check(found, subject))
