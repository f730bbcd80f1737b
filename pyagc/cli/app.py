"""The commands, and how errors and warnings reach the terminal."""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer

from pyagc._version import __version__
from pyagc.cli.bench import bench
from pyagc.cli.cluster import cluster
from pyagc.cli.convert import convert
from pyagc.cli.edit import edit
from pyagc.cli.flags import Command, as_flag
from pyagc.cli.inspect import inspect
from pyagc.cli.methods import methods
from pyagc.cli.predict import predict
from pyagc.cli.printing import tell
from pyagc.cli.startup import command_process
from pyagc.cli.track import track
from pyagc.cli.update import update
from pyagc.cli.why import why
from pyagc.utils.atomic import NO_ROOM
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spelling

_NO_MEMORY = (
    "Memory ran out. Pass --memory-limit to keep large arrays on disk. A method that trains needs "
    "less with a smaller --set batch_size=N or --set hidden_channels=N; on a GPU, --device cpu "
    "may have more room."
)

app = typer.Typer(
    help="Find and explain groups in graphs whose nodes carry attributes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (cluster, edit, why, update, track, inspect, predict, convert, methods, bench):
    app.command(cls=Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"pyagc {__version__}")
        raise typer.Exit


@app.callback()
def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    tell(f"warning: {message}")


def _fail(message: str, status: int) -> NoReturn:
    tell(f"error: {message}", every_rank=True)
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. A user's mistake exits with 2 and a message."""
    try:
        with command_process(arguments is None), warnings.catch_warnings(), spelling(as_flag):
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            # Its remarks are on styles and other parts of a workbook that are not read.
            warnings.filterwarnings("ignore", module="openpyxl")
            app(args=arguments, prog_name="pyagc")
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        remedy = " Make room there, or write elsewhere." if error.errno in NO_ROOM else ""
        cause = error.strerror or error
        _fail(f"{cause}{place}.{remedy} Earlier results were left as they were.", 2)
    except MemoryError:
        _fail(_NO_MEMORY, 2)
    except RuntimeError as error:
        from pyagc.ops.torch_internals import is_out_of_memory

        if not is_out_of_memory(error):
            raise
        _fail(_NO_MEMORY, 2)
