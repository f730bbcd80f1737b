"""Small helpers for training scripts."""

import inspect
import logging
import os
import random
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyagc.utils.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

_LOG_LEVELS = {0: logging.DEBUG, 1: logging.INFO, 2: logging.WARNING}


def deep_update_dict(base: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `overrides` over `base` in place, merging nested dictionaries, and return `base`."""
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            below = base.get(key)
            value = deep_update_dict(below if isinstance(below, dict) else {}, value)
        base[key] = value
    return base


def get_training_config(
    dataset: str, config_path: str | os.PathLike[str] = "train.conf.yaml"
) -> dict[str, Any]:
    """Read a YAML file's ``default`` section, overlaid with the section named `dataset`.

    Either section may be absent.
    """
    import yaml

    with open(config_path, encoding="utf-8") as file:
        try:
            sections = yaml.safe_load(file) or {}
        except yaml.YAMLError as error:
            raise InputError(
                f"{config_path} is not valid YAML: {error}", option="config_path"
            ) from error
    config: dict[str, Any] = {}
    for name in ("default", dataset):
        section = (sections.get(name) or {}) if isinstance(sections, dict) else None
        if not isinstance(section, dict):
            raise InputError(f"In {config_path}, {name!r} must be a section of 'key: value' lines.")
        deep_update_dict(config, section)
    return config


def get_logger(
    filename: str | os.PathLike[str], log_level: int = 1, name: str | None = None, mode: str = "a"
) -> logging.Logger:
    """The logger `name`, with its handlers replaced by a file and the console.

    Args:
        filename: The log file. Its folder is made if need be.
        log_level: 0 for DEBUG, 1 for INFO, 2 for WARNING.
        name: The logger's name, or None for the root logger.
        mode: ``a`` to append to the file, ``w`` to start it afresh.
    """
    if log_level not in _LOG_LEVELS:
        raise InputError(
            f"log_level must be 0 (debug), 1 (info) or 2 (warning), not {log_level}.",
            option="log_level",
        )
    Path(filename).parent.mkdir(parents=True, exist_ok=True)
    handlers = (logging.FileHandler(filename, mode, encoding="utf-8"), logging.StreamHandler())
    logger = logging.getLogger(name)
    logger.setLevel(_LOG_LEVELS[log_level])
    for old in list(logger.handlers):
        logger.removeHandler(old)
        old.close()
    formatter = logging.Formatter("%(asctime)s - %(filename)s - %(levelname)s - %(message)s")
    for handler in handlers:
        handler.setFormatter(formatter)
        logger.addHandler(handler)
    return logger


def set_seed(seed: int) -> None:
    """Seed Python, NumPy and torch on all devices, and make cuDNN deterministic."""
    import numpy as np
    import torch

    random.seed(int(seed))
    np.random.seed(int(seed) % 2**32)
    torch.manual_seed(seed)
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.benchmark = False


def filter_kwargs(func: Callable[..., Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of `kwargs` that `func` names as parameters."""
    named = {
        parameter.name
        for parameter in inspect.signature(func).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    return {key: value for key, value in kwargs.items() if key in named}


def off_diagonal(x: "Tensor") -> "Tensor":
    """The ``n(n - 1)`` entries of a square matrix that lie off its diagonal, in row order."""
    if x.dim() != 2 or x.size(0) != x.size(1):
        raise InputError(f"off_diagonal needs a square matrix, not shape {list(x.shape)}.")
    n = x.size(0)
    return x.flatten()[1:].view(max(n - 1, 0), n + 1)[:, :-1].flatten()


def pairwise_squared_distance(x: "Tensor", y: "Tensor") -> "Tensor":
    """Squared distances ``[a, b]`` between the rows of `x` and of `y`, never negative."""
    if len(y):
        # Far from the origin, the expansion below would cancel all its digits.
        origin = y.detach().median(dim=0).values
        x, y = x - origin, y - origin
    return (x.square().sum(1, keepdim=True) + y.square().sum(1) - x @ (2 * y).T).clamp(min=0)
