"""The figures of a sweep: quality against time, training curves and robustness."""

import math
from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import LogLocator

from pyagc.bench.tables import SCORES, main_score, short_names

History = list[dict[str, float]]

_MARGIN_INCHES = 0.7
_MOST_CURVES = 36
_MARKERS = "osD^v"
_COLOURS = 10  # In matplotlib's cycle.


def _panels(count: int, most_columns: int, width: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, most_columns)
    lines = math.ceil(count / columns)
    figure = Figure(figsize=(width * columns, 0.75 * width * lines))
    # Margins that matplotlib works out itself would take longer than a short run does.
    side, end = _MARGIN_INCHES / figure.get_size_inches()
    figure.subplots_adjust(side, end, 1 - side, 1 - end, wspace=0.4, hspace=0.4)
    panels = [figure.add_subplot(lines, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.grid(alpha=0.3)
    return figure, panels


def _as_plain_text(legend: Legend) -> None:
    for text in legend.get_texts():
        text.set_parse_math(False)


def quality_against_time(runs: pd.DataFrame) -> Figure:
    """A panel per dataset and a point per method: NMI, or modularity where there are no labels."""
    datasets, titles = runs.groupby("dataset", sort=False), short_names(runs["dataset"])
    figure, panels = _panels(len(datasets), 2, 6.5)
    for axes, (dataset, group) in zip(panels, datasets, strict=True):
        good = group[group["status"] == "ok"]
        score = main_score(good)
        for name, own in good.groupby("name", sort=False):
            point = own["seconds"].mean(), 100 * own[score].mean()
            spread = 100 * own[score].std() if len(own) > 1 else None
            axes.errorbar(*point, yerr=spread, fmt="o", color="#1f4e79", capsize=2)
            axes.annotate(name, point, (5, 3), textcoords="offset points", parse_math=False)
        if len(good):
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        axes.set(xlabel="Seconds", ylabel=f"{SCORES[score]} (%)")
        axes.set_title(
            titles[dataset] + ("" if len(good) else ": no run finished"), parse_math=False
        )
        axes.margins(0.15)
    return figure


def curves(runs: pd.DataFrame, histories: Mapping[str, History]) -> Figure | None:
    """A panel per dataset and method that trained: each loss term's mean over the seeds."""
    trained = runs[[bool(histories[record]) for record in runs["record"]]]
    groups = list(trained.groupby(["dataset", "name"], sort=False))
    if not groups:
        return None
    figure, panels = _panels(min(len(groups), _MOST_CURVES), 3, 4.5)
    if len(groups) > _MOST_CURVES:
        figure.suptitle(f"The first {_MOST_CURVES} of {len(groups)}")
    titles = short_names(runs["dataset"])
    for axes, ((dataset, name), group) in zip(panels, groups, strict=False):
        seeds = pd.concat(pd.DataFrame(histories[record]) for record in group["record"])
        means = seeds.groupby(level=0).mean()
        means.index += 1
        if "nmi" in means:
            scores, right = 100 * means.pop("nmi").dropna(), axes.twinx()
            right.plot(scores, ":", color="black")
            right.set_ylabel("NMI against the labels (%, dotted)")
        _as_plain_text(axes.legend(axes.plot(means), means.columns, fontsize="small"))
        axes.set(xlabel="Epoch", ylabel="Loss")
        axes.set_title(f"{name} on {titles[dataset]}", parse_math=False)
    return figure


def robustness(runs: pd.DataFrame) -> Figure | None:
    """A panel per dataset and perturbation, and a line per method from the sound graph on."""
    cases = runs[["dataset", "perturbation"]].dropna().drop_duplicates()
    if cases.empty:
        return None
    figure, panels = _panels(len(cases), cases["perturbation"].nunique(), 4.5)
    names, titles = list(runs["name"].unique()), short_names(runs["dataset"])
    for axes, (dataset, kind) in zip(panels, cases.to_numpy(), strict=True):
        chosen = runs[(runs["dataset"] == dataset) & (runs["perturbation"].fillna(kind) == kind)]
        score, lines = main_score(chosen), []
        for place, name in enumerate(names):
            levels = chosen[chosen["name"] == name].groupby("level")[score]
            mean, spread = 100 * levels.mean(), 100 * levels.std().fillna(0)
            marker = _MARKERS[place // _COLOURS % len(_MARKERS)]
            lines.append(axes.errorbar(mean.index, mean, spread, marker=marker, capsize=2))
        axes.set(xlabel=kind, ylabel=f"{SCORES[score]} (%)")
        axes.set_title(titles[dataset], parse_math=False)
    _as_plain_text(axes.legend(lines, names, fontsize="small"))
    return figure
