"""What a sweep is to run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from importlib.resources import files
from numbers import Real
from pathlib import Path
from typing import Any

from pyagc.estimator.preflight import EFFORTS, check_k, check_seed, method_settings
from pyagc.methods import get_method
from pyagc.utils.config import read_config
from pyagc.utils.devices import resolve_device
from pyagc.utils.digest import json_digest
from pyagc.utils.errors import InputError, unknown_name
from pyagc.utils.sizes import parse_size
from pyagc.utils.spelling import spell

PRESETS = Path(str(files("pyagc.bench") / "presets"))


@dataclass(frozen=True)
class Run:
    """One fit: all that decides its result. `name` is its row in the tables."""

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

    @property
    def key(self) -> str:
        """The same for equal runs, so that a sweep knows which are done."""
        return json_digest(asdict(self))[:16]


@dataclass
class Plan:
    """A sweep. The fields are also the keys of its YAML file.

    Attributes:
        datasets: Names or paths, as ``pyagc cluster`` takes them.
        methods: Names, or a mapping from a name to its settings. With the key ``method`` among
            those, the name is free, so one method can be compared in several settings.
        seeds: Each is a whole retraining.
        settings: Given to every method that has them; a method's own come first.
        n_clusters: A number; ``classes`` for as many as there are classes (chosen, on a graph
            without labels); or ``auto`` to have it chosen.
        root: Where datasets are looked for by name.
        label: The column to score against.
        normalize_features: Whether rows are scaled to sum to one, as ``get_dataset`` does.
        device: Where the runs compute.
        time_limit: The seconds after which a run is ended.
        memory_limit: The memory above which a run is ended, such as ``4GiB``.
    """

    datasets: Sequence[str] = ()
    methods: Sequence[str] | Mapping[str, Mapping[str, Any] | None] = ("auto",)
    seeds: Sequence[int] = (0, 1, 2)
    settings: Mapping[str, Any] = field(default_factory=dict)
    n_clusters: int | str = "classes"
    root: str | os.PathLike[str] | None = None
    label: str | None = None
    normalize_features: bool = False
    device: str = "auto"
    time_limit: float | None = None
    memory_limit: int | str | None = None

    @classmethod
    def read(cls, source: str | os.PathLike[str]) -> "Plan":
        """The plan in a YAML file, or the preset of that name: ``cora`` or ``photo``."""
        presets = {path.stem: path for path in PRESETS.glob("*.yaml")}
        path = Path(source)
        if not path.is_file() and not path.suffix:
            if str(source).lower() not in presets:
                raise unknown_name("preset", str(source), presets)
            path = presets[str(source).lower()]
        content, known = read_config(path), [item.name for item in fields(cls)]
        for key in content:
            if key not in known:
                raise unknown_name(f"key in {source}:", key, known)
        return cls(**content)

    def method_entries(self) -> dict[str, dict[str, Any]]:
        """Each row's name with its own settings, however `methods` was written."""
        entries: dict[str, Any] = {}
        for item in _listed(self.methods):
            entries.update(item if isinstance(item, Mapping) else {item: None})
        for name, own in {**entries, "settings": self.settings}.items():
            if not isinstance(own, Mapping | None):
                raise InputError(
                    f"{name} must hold settings, such as {{epochs: 50}}; got {own!r}.",
                    option="settings" if name == "settings" else "methods",
                )
        return {str(name): dict(own or {}) for name, own in entries.items()}

    def runs(self) -> list[Run]:
        """Every run, checked, in the order in which they are made."""
        datasets = dict.fromkeys(map(str, _listed(self.datasets)))
        seeds = dict.fromkeys(map(check_seed, _listed(self.seeds)))
        methods = self._methods()
        for option, given in {"datasets": datasets, "methods": methods, "seeds": seeds}.items():
            if not given:
                raise InputError(
                    f"A sweep needs datasets, methods and seeds. Give {spell(option)}.",
                    option=option,
                )
        if self.n_clusters not in ("classes", "auto"):
            check_k(self.n_clusters, 2**63)
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise InputError(
                f"The time limit must be a number of seconds above 0; got {limit!r}.",
                option="time_limit",
            )
        if self.memory_limit is not None:
            parse_size(self.memory_limit)
        root = None if self.root is None else str(Path(self.root).resolve())
        normalize, device = bool(self.normalize_features), resolve_device(self.device)
        k, label = self.n_clusters, self.label
        return [
            Run(dataset, name, seed, method, settings, effort, k, root, label, normalize, device)
            for dataset in datasets
            for name, (method, settings, effort) in methods.items()
            for seed in seeds
        ]

    def _methods(self) -> dict[str, tuple[str, dict[str, Any], str]]:
        """Each row's method, whole settings and effort."""
        methods, offered, common = {}, {"effort"}, self.settings or {}
        for name, own in self.method_entries().items():
            method = get_method(own.pop("method", name))
            offered |= set(method.defaults)
            taken = {"effort", *method.defaults}
            given = {k: v for k, v in common.items() if k.partition(".")[0] in taken} | own
            effort = given.pop("effort", "default")
            if effort not in EFFORTS:
                raise unknown_name("effort", effort, EFFORTS, "effort")
            methods[name] = method.name, method_settings(method, None, given), effort
        for key in common:
            if key.partition(".")[0] not in offered:
                raise unknown_name("setting", key, offered, "settings")
        return methods


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]
