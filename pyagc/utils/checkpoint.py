"""The best and the last state of a training run, on disk."""

import logging
import math
import os
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyagc.utils.atomic import atomic_file
from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError, unknown_name

if TYPE_CHECKING:
    import torch
    from torch.nn import Module
    from torch.optim import Optimizer

ENVELOPE: Envelope[dict[str, Any]] = Envelope(version=1, migrations={})


def _plain(value: Any) -> Any:
    """`value` with NumPy scalars as Python's own, which a safe load accepts."""
    import numpy as np

    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _write(checkpoint: dict[str, Any], path: Path) -> None:
    import torch

    with atomic_file(path) as draft:
        with open(draft, "wb") as file:
            torch.save(checkpoint, file)
        if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(draft):
            raise InputError(
                f"The checkpoint could not be loaded safely, as it holds {', '.join(unsafe)}. "
                "Save only tensors, numbers, text, lists and dictionaries."
            )


def _read(path: Path, device: "str | torch.device") -> dict[str, Any]:
    import torch

    try:
        checkpoint = torch.load(path, map_location=device, weights_only=True)
    except (pickle.UnpicklingError, EOFError, LookupError, OSError, RuntimeError) as error:
        raise InputError(
            f"{path} could not be loaded on {device}: it is damaged, or holds more than tensors "
            "and plain values. Remove it to train afresh.",
            kind="damaged",
        ) from error
    if not isinstance(checkpoint, dict) or "model_state_dict" not in checkpoint:
        raise InputError(
            f"{path} is not a checkpoint: it has no 'model_state_dict'.", kind="damaged"
        )
    # A file that a script wrote by itself has no version, and is laid out like the first.
    return ENVELOPE.open(checkpoint, checkpoint.get("format_version", 1), str(path))


class CheckpointManager:
    """Keeps the last and the best checkpoint of a run.

    A file is replaced whole or not at all, and loading never runs code from it.

    Args:
        ckpt_dir: The folder, which is made if need be.
        model_name: The files are ``{model_name}_best.pt`` and ``{model_name}_last.pt``.
        logger: Told of each new best checkpoint and each load.
    """

    def __init__(
        self,
        ckpt_dir: str | os.PathLike[str],
        model_name: str,
        logger: logging.Logger | None = None,
    ) -> None:
        os.makedirs(ckpt_dir, exist_ok=True)
        self.ckpt_dir = ckpt_dir
        self.model_name = model_name
        self.logger = logger
        self.best_path = os.path.join(ckpt_dir, f"{model_name}_best.pt")
        self.last_path = os.path.join(ckpt_dir, f"{model_name}_last.pt")
        self.best_loss = math.inf

    def save_checkpoint(
        self,
        model: "Module",
        optimizer: "Optimizer",
        epoch: int,
        loss: float,
        is_best: bool = False,
        batch_idx: int | None = None,
        additional_info: dict[str, Any] | None = None,
    ) -> None:
        """Write the last checkpoint, and with `is_best` also the best one.

        The entries of `additional_info` go to the checkpoint's top level.
        """
        best_loss = float(loss) if is_best else self.best_loss
        position = {} if batch_idx is None else {"batch_idx": int(batch_idx)}
        checkpoint = {
            "epoch": int(epoch),
            "model_state_dict": model.state_dict(),
            "optimizer_state_dict": _plain(optimizer.state_dict()),
            "loss": float(loss),
            "best_loss": best_loss,
            **position,
            **_plain(additional_info or {}),
            "format_version": ENVELOPE.version,
        }
        if is_best:
            _write(checkpoint, Path(self.best_path))
            self.best_loss = best_loss
            self._log(f"Saved the best checkpoint (epoch {epoch}) to {self.best_path}")
        _write(checkpoint, Path(self.last_path))

    def load_checkpoint(
        self,
        model: "Module",
        optimizer: "Optimizer | None" = None,
        load_best: bool = True,
        device: "str | torch.device" = "cpu",
    ) -> dict[str, Any] | None:
        """Restore the model, the optimiser if given, and `best_loss`.

        Returns:
            The checkpoint, or None if there is no such file.
        """
        path = self._path(load_best)
        if not path.is_file():
            return None
        checkpoint = _read(path, device)
        model.load_state_dict(checkpoint["model_state_dict"])
        if optimizer is not None:
            optimizer.load_state_dict(checkpoint["optimizer_state_dict"])
        self.best_loss = checkpoint.get("best_loss", math.inf)
        self._log(f"Loaded the checkpoint {path} (epoch {checkpoint.get('epoch')})")
        return checkpoint

    def has_checkpoint(self, load_best: bool = True) -> bool:
        """Whether the best checkpoint exists, or with ``load_best=False`` the last."""
        return self._path(load_best).is_file()

    def _path(self, best: bool) -> Path:
        return Path(self.best_path if best else self.last_path)

    def _log(self, message: str) -> None:
        if self.logger is not None:
            self.logger.info(message)


class MultiStageCheckpointManager(CheckpointManager):
    """Keeps the last and the best checkpoint of each stage of a run.

    Args:
        ckpt_dir: The folder, which is made if need be.
        model_name: The files are ``{model_name}_{stage}_best.pt`` and ``..._last.pt``.
        stages: Their names; ``pretrain`` and ``finetune`` by default.
        logger: Told of each new best checkpoint and each load.
    """

    def __init__(
        self,
        ckpt_dir: str | os.PathLike[str],
        model_name: str,
        stages: Sequence[str] | None = None,
        logger: logging.Logger | None = None,
    ) -> None:
        super().__init__(ckpt_dir, model_name, logger)
        self.stages = list(stages or ("pretrain", "finetune"))
        self.best_losses = dict.fromkeys(self.stages, math.inf)
        self.stage_paths = {
            stage: {
                kind: os.path.join(ckpt_dir, f"{model_name}_{stage}_{kind}.pt")
                for kind in ("best", "last")
            }
            for stage in self.stages
        }

    def save_checkpoint(  # type: ignore[override]
        self,
        model: "Module",
        optimizer: "Optimizer",
        epoch: int,
        loss: float,
        stage: str = "pretrain",
        is_best: bool = False,
        batch_idx: int | None = None,
        additional_info: dict[str, Any] | None = None,
    ) -> None:
        """Write the last checkpoint of `stage`, and with `is_best` also its best one."""
        manager = self._manager(stage)
        info = {**(additional_info or {}), "stage": stage}
        manager.save_checkpoint(model, optimizer, epoch, loss, is_best, batch_idx, info)
        self.best_losses[stage] = manager.best_loss

    def load_checkpoint(  # type: ignore[override]
        self,
        model: "Module",
        optimizer: "Optimizer | None" = None,
        stage: str = "pretrain",
        load_best: bool = True,
        device: "str | torch.device" = "cpu",
    ) -> dict[str, Any] | None:
        """Restore the model, the optimiser if given, and the best loss of `stage`.

        Returns:
            The checkpoint, or None if there is no such file.
        """
        manager = self._manager(stage)
        checkpoint = manager.load_checkpoint(model, optimizer, load_best, device)
        self.best_losses[stage] = manager.best_loss
        return checkpoint

    def has_checkpoint(  # type: ignore[override]
        self, stage: str = "pretrain", load_best: bool = True
    ) -> bool:
        """Whether `stage` is known and has its best (or else its last) checkpoint."""
        return stage in self.stages and self._manager(stage).has_checkpoint(load_best)

    def _manager(self, stage: str) -> CheckpointManager:
        if stage not in self.stages:
            raise unknown_name("stage", stage, self.stages, "stage")
        manager = CheckpointManager(self.ckpt_dir, f"{self.model_name}_{stage}", self.logger)
        manager.best_loss = self.best_losses[stage]
        return manager
