"""``pyagc bench``: datasets × methods × seeds into tables."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pyagc.cli.parameters import parse_pairs
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show, show_table, tell
from pyagc.cli.startup import import_estimator
from pyagc.utils.spelling import number_or_name

Names = list[str] | None


def bench(
    plan_file: Annotated[
        str | None, Argument(metavar="[PLAN]", help="A YAML file, or the preset cora or photo.")
    ] = None,
    datasets: Annotated[
        Names, Option("--datasets", "--dataset", help="Names or paths, with commas between.")
    ] = None,
    methods: Annotated[Names, Option("--methods", "--method", help="Such as auto,dmon.")] = None,
    seeds: Annotated[Names, Option("--seeds", "--seed", help="[default: 0,1,2]")] = None,
    pairs: Annotated[
        Names, Option("--set", metavar="KEY=VALUE", help="For every method that has the setting.")
    ] = None,
    k: Annotated[
        str | None, Option("-k", "--n-clusters", help="A number, auto or classes (the default).")
    ] = None,
    root: Annotated[Path | None, Option(help="Where datasets are looked for by name.")] = None,
    label: Annotated[str | None, Option(help="The column to score against.")] = None,
    device: Annotated[str | None, Option(help="auto, cpu, cuda or mps.")] = None,
    time_limit: Annotated[float | None, Option(help="Seconds for each run.")] = None,
    memory_limit: Annotated[str | None, Option(help="For each run, such as 4GiB.")] = None,
    out: Annotated[Path, Option(help="The sweep's folder; one begun goes on.")] = Path("bench"),
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Make the runs that failed again.")
    ] = False,
    protocol: Annotated[
        str | None, Option(help="plain: raw features and no warm start, as in the papers.")
    ] = None,
    robustness: Annotated[
        Names,
        Option(
            metavar="KIND=LEVELS",
            help="Repeat with drop_edges, add_edges, mask_features or blur_features at these "
            "levels, such as drop_edges=0.2,0.4.",
        ),
    ] = None,
    best_epoch: Annotated[
        bool, Option("--best-epoch", help="Add the epoch that scores best against the labels.")
    ] = False,
    jobs: Annotated[int, Option(help="The runs at a time.")] = 1,
    isolate: Annotated[bool, Option("--isolate", help="Give each run a new process.")] = False,
    plugins: Plugins = None,
) -> None:
    """Compare methods over datasets and seeds, into tables and figures."""
    # A process that has only just loaded torch holds nothing that a worker should not.
    fresh = "torch" not in sys.modules
    import_estimator()
    from pyagc.bench import Plan, run_sweep
    from pyagc.bench.overrides import overridden
    from pyagc.bench.tables import summary

    load_plugins(plugins)
    plan = Plan() if plan_file is None else Plan.read(plan_file)
    flags: dict[str, Any] = {
        "seeds": [number_or_name(seed) for seed in _split(seeds)] or None,
        "n_clusters": k and number_or_name(k),
        "root": root,
        "label": label,
        "device": device,
        "time_limit": time_limit,
        "memory_limit": memory_limit,
        "protocol": protocol,
        "robustness": parse_pairs(robustness or [], "--robustness", "drop_edges=0.2,0.4") or None,
        "best_epoch": best_epoch or None,
    }
    flags = {name: value for name, value in flags.items() if value is not None}
    plan = overridden(plan, _split(datasets), _split(methods), parse_pairs(pairs or []), flags)
    runs = run_sweep(plan, out, retry_failed, _report, jobs=jobs, isolate=isolate, fork=fresh)
    table = summary(runs)
    show_table(table.header, table.rows)
    show(table.caption)
    show(f"Results are in {out}.")


def _split(values: Names) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _report(row: dict[str, Any]) -> None:
    run = f"{row['dataset']}, {row['name']}, seed {row['seed']}"
    if row["perturbation"]:
        run += f", {row['perturbation']} {row['level']:g}"
    tell(f"{run}: {row['status']}. {row['message']}".rstrip())
