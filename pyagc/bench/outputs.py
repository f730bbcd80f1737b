"""The tables and figures that a sweep leaves in its folder."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import pandas as pd

from pyagc.bench import plot
from pyagc.bench.paired import paired_table, paired_tests
from pyagc.bench.tables import paper_tables, summary
from pyagc.bench.typeset import latex, markdown
from pyagc.io.export import as_text_cell
from pyagc.utils.atomic import atomic_file

_DOTS_PER_INCH = 120
# runs.csv is written after every run, and most of its text repeats.
_as_text = lru_cache(maxsize=2**14)(as_text_cell)


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Write `frame` so that a spreadsheet takes its text as text."""
    cells = frame.astype(object).map(lambda cell: _as_text(cell) if isinstance(cell, str) else cell)
    _write_text(path, cells.to_csv(index=False))


def write_outputs(folder: Path, runs: pd.DataFrame, histories: Mapping[str, plot.History]) -> None:
    """Write all that `runs` give. A figure that only an earlier plan gave is removed."""
    sound = runs[runs["perturbation"].isna()]
    tests = paired_tests(sound)
    write_csv(folder / "paired.csv", tests)
    tables = {
        "table": [summary(runs)],
        "paper": paper_tables(sound),
        "paired": [paired_table(tests)],
    }
    for name, group in tables.items():
        _write_text(folder / f"{name}.md", "\n".join(map(markdown, group)))
        _write_text(folder / f"{name}.tex", "\n".join(map(latex, group)))
    figures = {
        "quality_time": plot.quality_against_time(sound),
        "curves": plot.curves(sound, histories),
        "robustness": plot.robustness(runs),
    }
    for name, figure in figures.items():
        if figure is None:
            (folder / f"{name}.png").unlink(missing_ok=True)
            continue
        with atomic_file(folder / f"{name}.png") as draft:
            figure.savefig(draft, format="png", dpi=_DOTS_PER_INCH)


def _write_text(path: Path, text: str) -> None:
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
