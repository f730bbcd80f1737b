"""A plan under the command line's choices, which win over all that its file says."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pyagc.bench.entries import as_settings, named_entries
from pyagc.bench.plan import Plan


def overridden(
    plan: Plan,
    datasets: list[str],
    methods: list[str],
    settings: dict[str, Any],
    keys: dict[str, Any],
) -> Plan:
    """`plan` with other `settings` and `keys`, and with only the `datasets` and `methods` named.

    Those that the plan has keep their entries. If none is named, all stay.
    """
    graphs = plan.dataset_entries()
    chosen = {name: _without(graphs.get(name, {}), settings | keys) for name in datasets or graphs}
    entries = list(named_entries(plan.methods, "methods"))
    if methods:
        written = {name for name, _ in entries}
        entries += [(name, {}) for name in methods if name not in written]
        entries = [entry for name in methods for entry in entries if entry[0] == name]
    rows = []
    for name, own in entries:
        own = _without(own, settings)
        if isinstance(own.get("grid"), dict):
            own["grid"] = _without(own["grid"], settings)
        if own.get("per_dataset"):
            own["per_dataset"] = {
                dataset: _without(here, settings)
                for dataset, here in named_entries(own["per_dataset"], "methods")
                if dataset in chosen or dataset not in graphs
            }
        rows.append({name: own})
    settings = as_settings(plan.settings, "settings", "settings") | settings
    return replace(plan, datasets=chosen, methods=rows, settings=settings, **keys)


def _without(entry: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in names}
