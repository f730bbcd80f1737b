"""``pyagc bench``: datasets × methods × seeds into tables."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pyagc.cli.parameters import parse_pairs
from pyagc.cli.plugins import Plugins, load_plugins
from pyagc.cli.printing import show, show_table, tell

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
    plugins: Plugins = None,
) -> None:
    """Compare methods over datasets and seeds, each run in its own process."""
    from pyagc.bench import Plan, run_sweep
    from pyagc.bench.tables import summary

    load_plugins(plugins)
    plan = Plan() if plan_file is None else Plan.read(plan_file)
    entries, common = plan.method_entries(), parse_pairs(pairs or [])
    chosen = {}
    for name in _split(methods) or entries:
        # --set wins over the file, a method's own settings included.
        own = entries.get(name, {})
        chosen[name] = {key: value for key, value in own.items() if key not in common}
    flags: dict[str, Any] = {
        "datasets": _split(datasets) or None,
        "seeds": [_number(seed) for seed in _split(seeds)] or None,
        "n_clusters": k and _number(k),
        "root": root,
        "label": label,
        "device": device,
        "time_limit": time_limit,
        "memory_limit": memory_limit,
    }
    plan = replace(
        plan,
        methods=chosen,
        settings={**(plan.settings or {}), **common},
        **{name: value for name, value in flags.items() if value is not None},
    )
    show_table(*summary(run_sweep(plan, out, retry_failed, _report)))
    show(f"Results are in {out}.")


def _split(values: Names) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _number(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _report(row: dict[str, Any]) -> None:
    run = f"{row['dataset']}, {row['name']}, seed {row['seed']}"
    tell(f"{run}: {row['status']}. {row['message']}".rstrip())
