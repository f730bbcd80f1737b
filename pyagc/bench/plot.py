"""Quality against time."""

import math

import pandas as pd
from matplotlib.figure import Figure


def quality_against_time(runs: pd.DataFrame) -> Figure:
    """A panel per dataset and a point per method: NMI, or modularity where there are no labels."""
    datasets = runs.groupby("dataset", sort=False)
    columns = min(len(datasets), 2)
    lines = math.ceil(len(datasets) / columns)
    figure = Figure(figsize=(6.5 * columns, 4.5 * lines), layout="constrained")
    for place, (dataset, group) in enumerate(datasets, start=1):
        axes = figure.add_subplot(lines, columns, place)
        good = group[group["status"] == "ok"]
        score, title = ("nmi", "NMI") if good["nmi"].notna().any() else ("modularity", "Modularity")
        for name, own in good.groupby("name", sort=False):
            point = own["seconds"].mean(), 100 * own[score].mean()
            spread = 100 * own[score].std() if len(own) > 1 else None
            axes.errorbar(*point, yerr=spread, fmt="o", color="#1f4e79", capsize=2)
            axes.annotate(name, point, (5, 3), textcoords="offset points", parse_math=False)
        if len(good):
            axes.set_xscale("log")
        axes.set(xlabel="Seconds", ylabel=f"{title} (%)")
        axes.set_title(dataset if len(good) else f"{dataset}: no run finished", parse_math=False)
        axes.margins(0.15)
        axes.grid(alpha=0.3)
    return figure
