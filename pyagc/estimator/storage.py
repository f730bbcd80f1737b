"""A model's folder: arrays as safetensors and a versioned JSON description."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from pyagc._version import __version__
from pyagc.estimator.migrations import add_curation, add_levels, add_types
from pyagc.utils.atomic import atomic_folder
from pyagc.utils.digest import file_digest, json_digest
from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError
from pyagc.utils.state import State

FORMAT = "pyagc-model"
ENVELOPE: Envelope[State] = Envelope(
    version=4, migrations={1: add_levels, 2: add_curation, 3: add_types}
)
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"


def write_model(path: str | os.PathLike[str], state: State) -> None:
    """Write `state` to a folder that is new, empty or an earlier model."""
    folder = Path(path)
    held = set(os.listdir(folder)) if folder.is_dir() else set()
    if folder.is_file() or held - {DESCRIPTION, WEIGHTS} or folder.resolve() == Path.cwd():
        raise InputError(f"{folder} holds something other than a model. Save to a new folder.")
    content = json.loads(json.dumps(state.meta, default=_plain))
    with atomic_folder(folder) as draft:
        arrays = {name: np.require(array, requirements="C") for name, array in state.arrays.items()}
        try:
            save_file(arrays, draft / WEIGHTS)
        except SafetensorError as error:
            raise OSError(f"Cannot write the model's weights ({error})") from error
        description = {
            "format": FORMAT,
            "format_version": ENVELOPE.version,
            "pyagc_version": __version__,
            "weights_sha256": file_digest(draft / WEIGHTS),
            "content_sha256": json_digest(content),
            **content,
        }
        (draft / DESCRIPTION).write_text(json.dumps(description, indent=1), encoding="utf-8")
        # safetensors makes its file private, which would hide the model from colleagues.
        (draft / WEIGHTS).chmod((draft / DESCRIPTION).stat().st_mode)


def model_folder(path: str | os.PathLike[str]) -> Path:
    """The model at `path`, which may also be a folder of results that holds one."""
    for folder in (Path(path), Path(path, "model")):
        if (folder / DESCRIPTION).is_file():
            return folder
    raise InputError(
        f"{path} is not a saved model: it has no {DESCRIPTION}. Name the folder that save wrote, "
        "or the folder of results of pyagc cluster.",
        kind="not_found",
    )


def read_model(path: str | os.PathLike[str]) -> State:
    """The state that :func:`write_model` wrote, in today's version."""
    folder = model_folder(path)
    try:
        content = json.loads((folder / DESCRIPTION).read_bytes())
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{DESCRIPTION} is not valid JSON") from error
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise _damaged(folder, f"{DESCRIPTION} does not describe a pyagc model")
    found, release = content.pop("format_version", None), content.pop("pyagc_version", None)
    version = ENVELOPE.check(found, f"The model in {folder}", release)
    weights_digest = content.pop("weights_sha256", None)
    if content.pop("content_sha256", None) != json_digest(content):
        raise _damaged(folder, f"{DESCRIPTION} has changed since it was saved")
    if not (folder / WEIGHTS).is_file():
        raise _damaged(folder, f"{WEIGHTS} is missing")
    if weights_digest != file_digest(folder / WEIGHTS):
        raise _damaged(folder, f"{WEIGHTS} is cut short or has changed since it was saved")
    return ENVELOPE.migrate(State(content, load_file(folder / WEIGHTS)), version)


def _damaged(folder: Path, cause: str) -> InputError:
    message = f"The model in {folder} is damaged: {cause}. Restore a copy, or fit again."
    return InputError(message, kind="damaged")


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(
        f"Cannot save {value!r}: a model stores only numbers, text and lists. Give that setting "
        "by name instead of as an object.",
        option="settings",
    )
