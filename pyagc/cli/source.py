"""The arguments that name a graph, shared by every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pyagc.utils.errors import InputError
from pyagc.utils.sizes import parse_size

if TYPE_CHECKING:
    from pyagc.features.transformer import FeatureTransformer
    from pyagc.graph import Graph
    from pyagc.io import ReadOptions

Text = str | None
_PATHS = ("root", "features")


@dataclass
class Source:
    """A graph as the command line names it. Each field is an argument or a flag."""

    source: Annotated[str, Argument(help="A file, a folder, a graph store or a dataset's name.")]
    nodes: Annotated[
        list[Path] | None, Option(help="A table with a row per node; repeat it for each type.")
    ] = None
    root: Annotated[Path | None, Option(help="Where datasets are looked for by name.")] = None
    label: Annotated[Text, Option(help="A column to score against; never a feature.")] = None
    format: Annotated[Text, Option(help="The file's format, if the guess is wrong.")] = None
    source_column: Annotated[Text, Option(help="The column of the edges' first ends.")] = None
    target_column: Annotated[Text, Option(help="The column of the edges' second ends.")] = None
    weight_column: Annotated[Text, Option(help="The column of weights, or 'none'.")] = None
    id_column: Annotated[Text, Option(help="The node table's column of ids.")] = None
    bipartite: Annotated[bool, Option("--bipartite", help="Keep the two ends' ids apart.")] = False
    delimiter: Annotated[Text, Option(help="What separates the fields.")] = None
    decimal: Annotated[Text, Option(help="The decimal mark: '.' or ','.")] = None
    encoding: Annotated[Text, Option(help="The text encoding, such as cp1252.")] = None
    comment: Annotated[Text, Option(help="What starts a comment line, or 'none'.")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row names columns.")
    ] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None
    sheet: Annotated[Text, Option(help="An Excel sheet, or one graph of a file of several.")] = None
    features: Annotated[Path | None, Option(help="A .npy file with a row per node.")] = None
    columns: Annotated[
        list[str] | None, Option("--columns", help="Use only this column; may be repeated.")
    ] = None
    drop: Annotated[list[str] | None, Option(help="Leave a column out; may be repeated.")] = None
    types: Annotated[
        list[str] | None, Option("--type", metavar="COLUMN=KIND", help="Retype a column.")
    ] = None
    text_model: Annotated[Text, Option(help="A sentence-transformers model for free text.")] = None
    neighbors: Annotated[
        int | None, Option(min=1, help="Neighbours per node, for a node table alone.")
    ] = None
    describe_only: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Explain clusters by a column that does not shape them."),
    ] = None
    column_weight: Annotated[
        list[str] | None, Option(metavar="COLUMN=W", help="Let a column count W times.")
    ] = None
    known: Annotated[
        Text, Option(metavar="COLUMN", help="A column with some nodes' groups, blank for the rest.")
    ] = None
    relation_column: Annotated[
        Text, Option(metavar="COLUMN", help="The column that names the kind of each edge.")
    ] = None

    def record(self) -> dict[str, Any]:
        """What was given, as JSON values, with paths that hold in any folder."""
        defaults = vars(Source(""))
        given = {name: value for name, value in vars(self).items() if value != defaults[name]}
        given |= {name: str(given[name].absolute()) for name in _PATHS if name in given}
        if files := [str(path.absolute()) for path in given.pop("nodes", ())]:
            given["nodes"] = files if len(files) > 1 else files[0]
        for name in ("source", "text_model"):  # Each may also be a name.
            if name in given and Path(given[name]).exists():
                given[name] = str(Path(given[name]).absolute())
        return given

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Source":
        """The source that gave `record`."""
        try:
            paths: dict[str, Any] = {name: Path(record[name]) for name in _PATHS if name in record}
            if files := record.get("nodes"):
                paths["nodes"] = list(map(Path, [files] if isinstance(files, str) else files))
            return cls(**record | paths)
        except TypeError as error:
            message = (
                f"The source in run.json cannot be read ({error}). Restore or delete the file."
            )
            raise InputError(message, kind="damaged") from error

    def options(self) -> "ReadOptions":
        """The flags that steer the readers."""
        from pyagc.io import ReadOptions

        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in ("source", "nodes", "root", "label"):
            given.pop(name, None)
        given["types"] = by_name(self.types, str, "--type", "COLUMN=KIND, such as zip=category")
        given["column_weight"] = by_name(
            self.column_weight, float, "--column-weight", "COLUMN=W, such as age=2"
        )
        return ReadOptions(**given)

    def open(
        self, memory_limit: int | str | None = None, transformer: "FeatureTransformer | None" = None
    ) -> "AbstractContextManager[Graph]":
        """The graph; mapped from a temporary store if it is large against `memory_limit`."""
        from pyagc.io import load_graph
        from pyagc.io.convert import spilled

        arguments = (self.source, self.nodes, self.root, self.label, self.options())
        if memory_limit is not None and transformer is None:
            return spilled(*arguments, memory_limit=parse_size(memory_limit))
        return nullcontext(load_graph(*arguments, transformer=transformer))

    def paths(self) -> list[Path]:
        """The named inputs that exist."""
        named = (Path(self.source), *(self.nodes or ()), self.features)
        return [path for path in named if path is not None and path.exists()]


def by_name(
    pairs: list[str] | None, convert: Callable[[str], Any], flag: str, form: str
) -> dict[str, Any]:
    """The ``COLUMN=VALUE`` texts of a repeated flag as a mapping."""
    found: dict[str, Any] = {}
    for pair in pairs or ():
        column, _, text = pair.rpartition("=")
        try:
            value = convert(text)
        except ValueError:
            value = None
        if not column or value is None:
            raise InputError(f"{flag} takes {form}; got {pair!r}.")
        if column in found and found[column] != value:
            raise InputError(f"{flag} gives {column!r} two values. Keep one.")
        found[column] = value
    return found


def reads_graph(command: Callable[..., None]) -> Callable[..., None]:
    """Spread a command's ``source: Source`` parameter into the argument and flags of Source."""
    argument, *flags = inspect.signature(Source).parameters.values()
    own = inspect.signature(command).parameters.values()
    parameters = [argument if parameter.name == "source" else parameter for parameter in own]

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        source = Source(**{field.name: values.pop(field.name) for field in (argument, *flags)})
        command(source=source, **values)

    spread.__signature__ = inspect.Signature(parameters + flags)  # type: ignore[attr-defined]
    spread.__annotations__ = {p.name: p.annotation for p in parameters + flags}
    return spread
