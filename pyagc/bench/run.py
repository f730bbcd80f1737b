"""One fit of a sweep, and what tells it from the others."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from pyagc.methods import Method, get_method
from pyagc.utils.digest import json_digest


@dataclass(frozen=True)
class Run:
    """One fit: all that decides its result, and the `name` of its row in the tables."""

    dataset: str
    name: str
    seed: int
    method: str
    settings: dict[str, Any]
    effort: str
    n_clusters: int | str
    root: str | None
    label: str | None
    normalize_features: bool
    device: str
    perturbation: str | None = None
    level: float = 0.0
    scored_every: int = 0

    @property
    def row(self) -> dict[str, Any]:
        """The columns of ``runs.csv`` that are known before the fit."""
        row = {**asdict(self), "settings": json.dumps(self.settings, default=repr)}
        row["n_clusters_asked"] = row.pop("n_clusters")
        row["given"] = given(get_method(self.method), self.settings, self.normalize_features)
        return row

    @property
    def key(self) -> str:
        """The same for runs that differ at most in name, so that a sweep knows which are done."""
        return key_of(self.row)


_DECIDING = {field.name for field in fields(Run)} - {"name", "n_clusters"} | {"n_clusters_asked"}


def key_of(row: Mapping[str, Any]) -> str:
    """The key of the run that gave `row`."""
    deciding = {name: row[name] for name in _DECIDING}
    return json_digest({**deciding, "settings": json.loads(row["settings"])})[:16]


def given(
    method: Method, settings: Mapping[str, Any], normalized: bool, identity: bool = False
) -> str:
    """In a few words, the inputs and the help that make one row hard to compare with another."""
    rows = "identity " if identity else "row-normalised " if normalized else ""
    if not method.uses_features:
        parts = ["no features"]
    elif method.name == "auto":
        parts = [f"{rows}features compressed by the method"]
    elif settings.get("compress"):
        parts = [f"{rows}features compressed to {settings['compress']}"]
        if settings.get("adapt"):
            parts.append("adapted to the graph")
    else:
        parts = [f"{rows or 'raw '}features"]
    extras = {"warm_start": "warm start", "keep_best": "lowest-loss epoch"}
    return ", ".join(parts + [words for name, words in extras.items() if settings.get(name)])
