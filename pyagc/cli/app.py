"""The commands, and how errors and warnings reach the terminal."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer

from pyagc._version import __version__
from pyagc.cli.bench import bench
from pyagc.cli.cluster import cluster
from pyagc.cli.convert import convert
from pyagc.cli.flags import as_flag
from pyagc.cli.inspect import inspect
from pyagc.cli.methods import methods
from pyagc.cli.predict import predict
from pyagc.cli.printing import tell
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spelling

app = typer.Typer(
    help="Find and explain groups in graphs whose nodes carry attributes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (cluster, inspect, predict, convert, methods, bench):
    app.command()(command)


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
    # Huge pages spare torch's large tensors most of their page faults; torch reads this once.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # Leaving by an exception lets half-written folders be removed.
    previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with warnings.catch_warnings(), spelling(as_flag):
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            app(args=arguments, prog_name="pyagc")
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        _fail(f"{error.strerror or error}{place}. Earlier results were left as they were.", 2)
    except MemoryError:
        _fail("Memory ran out. Pass --memory-limit, or --set batch_size=N to train in batches.", 2)
    finally:
        signal.signal(signal.SIGTERM, previous)
