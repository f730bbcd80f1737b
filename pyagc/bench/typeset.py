"""A table of text as Markdown, and as LaTeX that needs no package."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_LATEX = str.maketrans({
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$",
    "[": "{[}", "*": "{*}", "†": r"$\dagger$",
})  # fmt: skip


class Bold(str):
    """A cell that is set in bold."""


@dataclass
class Table:
    """Cells of text.

    Attributes:
        header: The columns' titles.
        rows: The cells.
        alignment: ``l`` or ``r`` for each column.
        caption: What a reader must know to read them.
    """

    header: list[str]
    rows: list[list[str]]
    alignment: str
    caption: str


def _lines(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    def set_cell(cell: str) -> str:
        text = escape(" ".join(cell.split()))
        return bold % text if isinstance(cell, Bold) else text

    return [list(map(set_cell, row)) for row in (table.header, *table.rows)]


def markdown(table: Table) -> str:
    """`table`, with its caption below."""
    top, *body = _lines(table, lambda cell: re.sub(r"([\\|<>*`\[\]&])", r"\\\1", cell), "**%s**")
    rule = ["---" if side == "l" else "--:" for side in table.alignment]
    return (
        "".join(f"| {' | '.join(row)} |\n" for row in (top, rule, *body)) + f"\n{table.caption}\n"
    )


def latex(table: Table) -> str:
    """`table` as a float."""
    cells = _lines(table, lambda cell: cell.translate(_LATEX), r"\textbf{%s}")
    top, *body = (" & ".join(row) + r" \\" for row in cells)
    lines = [
        r"\begin{table}",
        rf"\caption{{{table.caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{table.alignment}}}",
        r"\hline", top, r"\hline", *body, r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]  # fmt: skip
    return "\n".join(lines) + "\n"
