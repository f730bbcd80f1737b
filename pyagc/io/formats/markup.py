"""Stream an XML graph through expat, within limits and without expanding entities."""

from collections.abc import Iterator
from typing import Any, Self
from xml.parsers import expat

from pyagc.io import limits, text
from pyagc.io.formats.collecting import Records
from pyagc.io.formats.request import Request
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_ENCODING_FAULTS = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_INVALID_TOKEN,
        expat.errors.XML_ERROR_INCORRECT_ENCODING,
        expat.errors.XML_ERROR_UNKNOWN_ENCODING,
        expat.errors.XML_ERROR_MISPLACED_XML_PI,
    )
}


def typed(value: str, kind: str) -> Any:
    """`value` as the type that its attribute declares, or as text if it is not of that type."""
    try:
        if kind in ("int", "integer", "long", "short", "byte"):
            return int(value)
        if kind in ("float", "double", "bigdecimal"):
            return float(value)
    except ValueError:
        return value
    return _BOOLEANS.get(value.strip().lower(), value) if kind == "boolean" else value


class Document:
    """Receives the elements of one file. Tags come without their namespace prefix.

    Attributes:
        root: The tag that the file must start with.
        open: The tags around the current element.
        chunks: Collects character data while it is a list.
        graphs: The name and the records of each top-level graph.
    """

    root = ""

    def __init__(self, request: Request, encoding: str | None) -> None:
        self.request = request
        self.open: list[str] = []
        self.chunks: list[str] | None = None
        self.graphs: list[tuple[str, Records]] = []
        self._parser = parser = expat.ParserCreate(encoding)
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """Handle the start of an element below the root."""
        raise NotImplementedError

    def end(self, tag: str) -> None:
        """Handle the end of an element."""
        raise NotImplementedError

    @property
    def line(self) -> int:
        """The line that is being read."""
        return self._parser.CurrentLineNumber

    def required(self, tag: str, attributes: dict[str, str], name: str) -> str:
        """An XML attribute that the format demands."""
        if name not in attributes:
            raise self.request.error(self.line, f"<{tag}> has no {name}", "Add one")
        return attributes[name]

    def add_graph(self, name: str | None) -> None:
        """Start a top-level graph."""
        self.graphs.append((name or str(len(self.graphs) + 1), Records(self.request)))

    def chosen_graph(self) -> Records:
        """The graph to read."""
        if not self.graphs:
            raise self.request.damaged(None, "it has no <graph> element")
        return self.graphs[self.request.choose_graph([name for name, _ in self.graphs])][1]

    def feed(self, pieces: Iterator[bytes]) -> Self:
        """Parse the whole file."""
        fed = 0
        for piece in pieces:
            self._parser.Parse(piece if fed else piece.lstrip(b" \t\r\n"), False)
            fed += len(piece)
            if fed - self._parser.CurrentByteIndex > limits.MAX_LINE_BYTES:
                problem = f"a tag is longer than the limit of {limits.MAX_LINE_BYTES >> 20} MiB"
                raise self.request.past_limit(self.line, problem)
        self._parser.Parse(b"", True)
        return self

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if len(self.open) >= limits.MAX_NESTING:
            problem = f"elements are nested deeper than the limit of {limits.MAX_NESTING}"
            raise self.request.past_limit(self.line, problem)
        if self.open:
            self.start(tag, attributes)
        elif tag != self.root:
            problem = f"it starts with the element {quote(tag)}, not <{self.root}>"
            raise self.request.error(self.line, problem, "Export the graph as GraphML or GEXF")
        self.open.append(tag)

    def _end(self, _: str) -> None:
        self.end(self.open.pop())

    def _text(self, data: str) -> None:
        if self.chunks is not None:
            self.chunks.append(data)

    def _entity(self, name: str, *_: Any) -> None:
        problem = f"it uses the XML entity {quote(name)}, and entities are not expanded"
        raise self.request.error(self.line, problem, "Write the text out and remove the DOCTYPE")

    @classmethod
    def read(cls, request: Request) -> Self:
        """Parse the file as it declares itself, or else as the text that it turns out to be."""
        request.record()
        encoding = request.options.encoding
        try:
            if encoding is None:
                try:
                    return cls(request, None).feed(_raw(request))
                except expat.ExpatError as error:
                    if error.code not in _ENCODING_FAULTS:
                        raise
            blocks = text.blocks(request.path, encoding, request.info)
            return cls(request, "utf-8").feed(block for _, block in blocks)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            problem = f"it is empty, cut short or not well-formed XML ({reason})"
            raise request.damaged(error.lineno, problem) from error
        except InputError:
            raise
        except (LookupError, ValueError) as error:  # How expat refuses an encoding.
            problem = f"its declared encoding cannot be read ({quote(error)})"
            remedy = f"Name it with {spell('encoding')}"
            raise request.error(1, problem, remedy, option="encoding") from error


def _raw(request: Request) -> Iterator[bytes]:
    with text.open_bytes(request.path) as file:
        while piece := file.read(2**20):
            yield piece
