"""What a sweep keeps of each run: a JSON file, and beside it the clusters and the log."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pyagc.bench.run import given, key_of
from pyagc.methods import get_method
from pyagc.methods.trained_settings import as_first_released
from pyagc.utils.atomic import atomic_file
from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError

FOLDER = "records"


def _from_first_release(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no history, and lacks the settings that its method has gained since."""
    row = content["row"] | {"perturbation": None, "level": 0.0, "scored_every": 0, "given": ""}
    with suppress(InputError):  # A method that is not registered is in no plan either.
        method = get_method(row["method"])
        fixed = as_first_released(method.name, method.defaults)
        settings = {**method.defaults, **fixed, **json.loads(row["settings"])}
        row["settings"] = json.dumps(settings, default=repr)
        if method.uses_fields and not method.needs_k:  # A user's model, and it had no choice.
            settings["keep_best"] = True
        row["given"] = given(method, settings, row["normalize_features"])
    return {"row": row, "history": []}


ENVELOPE: Envelope[dict[str, Any]] = Envelope(version=2, migrations={1: _from_first_release})


@dataclass
class Record:
    """The outcome of a run.

    Attributes:
        row: Its columns of ``runs.csv``.
        history: The losses of each epoch, and its ``nmi`` where that was scored.
        labels: The ``clusters``, and the ``classes`` if there are any. Reading leaves them out.
    """

    row: dict[str, Any]
    history: list[dict[str, float]] = field(default_factory=list)
    labels: dict[str, Any] = field(default_factory=dict)


def write_record(path: Path, record: Record) -> None:
    """Write `record`. The JSON file comes last, since it says that the run is finished."""
    if record.labels:
        with atomic_file(path.with_suffix(".npz")) as draft, open(draft, "wb") as file:
            np.savez_compressed(file, **record.labels)
    content = {"format_version": ENVELOPE.version, "row": record.row, "history": record.history}
    with atomic_file(path) as draft:
        draft.write_text(json.dumps(content, indent=1), encoding="utf-8")


def read_records(folder: Path) -> dict[str, Record]:
    """The finished runs in a sweep's `folder`, by key. A damaged record counts as none.

    A row's ``record`` names its files, which an older release may have named by another key.
    """
    records: dict[str, Record] = {}
    for path in sorted((folder / FOLDER).glob("[!.]*.json")):
        try:
            stored = json.loads(path.read_bytes())
            content = ENVELOPE.open(stored, stored["format_version"], str(path))
            row = {**content["row"], "record": path.stem}
            key = key_of(row)
            # The first release made a run once for each of its names, and one may have failed.
            if row["status"] == "ok" or key not in records:
                records[key] = Record(row, content["history"])
        except InputError as error:
            if error.kind == "newer_version":
                raise
        except (ValueError, KeyError, TypeError):
            continue
    return records
