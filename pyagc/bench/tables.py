"""The runs of a sweep as Markdown and LaTeX tables: a row per dataset and method."""

import re

import pandas as pd

_SCORES = {"nmi": "NMI", "ari": "ARI", "acc": "ACC", "f1": "F1", "modularity": "Modularity"}
_CAPTION = (
    "Scores are percentages, mean ± sample deviation over whole retrainings. Seconds are the mean "
    "of fit; MiB is the highest peak of a process."
)
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$",
    "[": "{[}", "*": "{*}",
}  # fmt: skip


def summary(runs: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A header and the rows, as text."""
    scores = [name for name in _SCORES if runs[name].notna().any()]
    rows = []
    for (dataset, name), group in runs.groupby(["dataset", "name"], sort=False):
        good = group[group["status"] == "ok"]
        count = f"{len(good)}/{len(group)}"
        if troubles := sorted(set(group["status"]) - {"ok"}):
            count += f" ({', '.join(troubles)})"
        costs = ["-", "-"]
        if len(good):
            costs = [f"{good['seconds'].mean():.1f}", f"{good['peak_mib'].max():.0f}"]
        cells = [_spread(100 * good[score].dropna()) for score in scores]
        rows.append([dataset, name, *cells, *costs, count])
    titles = [_SCORES[score] for score in scores]
    return ["Dataset", "Method", *titles, "Seconds", "MiB", "Runs"], rows


def _spread(values: pd.Series) -> str:
    if len(values) < 2:
        return f"{values.iloc[0]:.1f}" if len(values) else "-"
    return f"{values.mean():.1f} ± {values.std():.1f}"


def markdown(runs: pd.DataFrame) -> str:
    """The summary as a Markdown table."""
    header, rows = summary(runs)
    escaped = [[re.sub(r"([\\|<>*`\[\]&])", r"\\\1", cell) for cell in row] for row in rows]
    lines = [header, ["---", "---", *["--:"] * (len(header) - 2)], *escaped]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_CAPTION}\n"


def latex(runs: pd.DataFrame) -> str:
    """The summary as a LaTeX table that needs no package."""
    header, rows = summary(runs)
    escapes = str.maketrans(_LATEX)
    top, *body = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in (header, *rows)
    )
    lines = [
        r"\begin{table}",
        rf"\caption{{{_CAPTION.translate(escapes)}}}",
        rf"\begin{{tabular}}{{ll{'r' * (len(header) - 2)}}}",
        r"\hline", top, r"\hline", *body, r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]  # fmt: skip
    return "\n".join(lines) + "\n"
