"""What a run does between steps: log its losses, validate, and save itself."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mt_labels.errors import InputError
from mt_labels.inference.card import MODEL, Card
from mt_labels.inference.detector import Detector

from . import checkpoints
from .checkpoints import Learner, Row
from .config import Config
from .devices import on_arrays
from .sides import Photo
from .validation import validate

_LOG_STEPS = 20
_CHECKPOINT_SECONDS = 60


@dataclass
class Logbook:
    run: Path
    config: Config
    learner: Learner
    state: dict[str, Any]
    """The ``step``, the ``rows`` of the log, the ``best`` model, and the run's ``identity``."""
    val_photos: Sequence[Photo]
    writes: bool
    """Of several processes, only the first does."""
    log: Callable[[Row], None] | None
    _losses: list[dict[str, Tensor]] = field(default_factory=list)
    _logged: float = field(default_factory=time.monotonic)
    _saved: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        """Of training so far, over all starts."""
        return self.state["rows"][-1]["seconds"] if self.state["rows"] else 0.0

    def restore_model(self) -> None:
        """If the best model's file has been deleted, the checkpoint's weights take its place."""
        if self.writes and self.state["best"] and not (self.run / MODEL).exists():
            self.state["best"] = None
            self._keep_if_best(self.state["step"])
            checkpoints.save_checkpoint(self.run, self.learner, self.state)

    def record(self, step: int, rate: float, losses: dict[str, Tensor]) -> None:
        # Reading a loss would make the CPU wait for the GPU, so they are read in bulk.
        self._losses.append({name: loss.detach() for name, loss in losses.items()})
        validates = self._validates_at(step)
        if step % _LOG_STEPS and not validates:
            return
        row = self._row(step, rate)
        if not self.writes:
            return
        if validates:
            row |= self._keep_if_best(step)
        now = time.monotonic()
        row["seconds"], self._logged = self.seconds + now - self._logged, now
        self.state["rows"].append(row)
        if validates or now - self._saved > _CHECKPOINT_SECONDS:
            self.state["step"], self._saved = step, now
            checkpoints.save_metrics(self.run, self.state["rows"])
            checkpoints.save_checkpoint(self.run, self.learner, self.state)
        if self.log:
            self.log(row)

    def _validates_at(self, step: int) -> bool:
        steps, times = self.config.steps or 0, self.config.validations
        return any(step == steps * (i + 1) // times for i in range(times))

    def _row(self, step: int, rate: float) -> Row:
        recent, self._losses = self._losses, []
        means = {f"loss_{k}": torch.stack([r[k] for r in recent]).mean().item() for k in recent[0]}
        if not math.isfinite(means["loss_total"]):
            raise InputError(f"the loss is not finite at step {step}; lower the learning_rate")
        speed = len(recent) * self.config.batch / (time.monotonic() - self._logged)
        return {"step": step, "learning_rate": rate, "photos_per_second": speed, **means}

    def _keep_if_best(self, step: int) -> Row:
        """Validate, and save the model unless an earlier one did better."""
        network, card, scores = self.learner.network, Card(asdict(self.config), step=step), Row()
        if self.val_photos:
            detector = Detector(on_arrays(network, self.learner.device), card)
            with _evaluating(network):
                card, scores = validate(detector, self.val_photos)
        if (card.val_f_measure or 0) >= ((self.state["best"] or {}).get("val_f_measure") or 0):
            checkpoints.save_model(self.run, network, card)
            self.state["best"] = {
                k: v for k, v in asdict(card).items() if k not in ("config", "always_across")
            }
        return scores


@contextmanager
def _evaluating(network: nn.Module) -> Iterator[None]:
    """Photos of many sizes follow, and tuning cuDNN for each would cost more than it gains."""
    tuned, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, False
    network.eval()
    yield
    network.train()
    torch.backends.cudnn.benchmark = tuned
