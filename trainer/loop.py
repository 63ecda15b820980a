"""The training loop, for both detectors."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import filelock
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from mt_labels.cache import open_cache
from mt_labels.errors import InputError
from mt_labels.memory import keep_freed_memory

from . import runs
from .card import CHECKPOINT, MODEL, Card, find_model
from .config import Config
from .data import Batch, batch_keys, collate
from .detector import Detector
from .devices import choose_device, choose_precision, on_arrays, process_group
from .validation import fill_in, fingerprint, split_photos, validate

_LOG_STEPS = 20
_CHECKPOINT_SECONDS = 60


def learning_rate(step: int, steps: int, config: Config) -> float:
    """The schedule, after an optional linear rise."""
    rise = min((step + 1) / max(config.warmup * steps, 1), 1)
    if config.schedule == "step":
        return config.learning_rate * rise * (1 if step < steps / 2 else 0.1)
    return config.learning_rate * rise * (1 - step / steps) ** 0.9


def train(
    caches: Sequence[str | Path] | str | Path,
    out: str | Path,
    config: Config,
    *,
    init: str | Path | None = None,
    device: str | None = None,
    precision: str | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    log: Callable[[runs.Row], None] | None = None,
) -> dict[str, Any]:
    """Train into the folder ``out``, or resume the same run there, and return a summary.

    ``init`` is an earlier run to fine-tune. ``log`` gets each row of the metrics log.
    The model that is kept is the one with the best F-measure on the validation photos.
    """
    run, where = Path(out), choose_device(device)
    dtype = choose_precision(precision, where)
    keep_freed_memory()
    opened = [open_cache(c) for c in ([caches] if isinstance(caches, str | Path) else caches)]
    train_photos, val_photos = split_photos(opened, config.val_share)
    config = fill_in(config, opened, len(train_photos))
    steps = config.steps or 0

    with ExitStack() as stack:
        rank, world = stack.enter_context(process_group(where))
        if config.batch % world:
            raise InputError(f"a batch of {config.batch} does not divide among {world} processes")
        if rank == 0:
            stack.enter_context(_claim(run))

        torch.manual_seed(config.seed)
        resuming = (run / CHECKPOINT).exists()
        pretrained = config.pretrained and not resuming and init is None
        network = runs.build_network(replace(config, pretrained=pretrained))
        network.to(where, memory_format=torch.channels_last)
        optimizer = _optimizer(network, config)
        scaler = torch.amp.GradScaler(where.type, enabled=dtype == torch.float16)
        identity = asdict(config) | {"photos": fingerprint(train_photos + val_photos)}
        state: dict[str, Any] = {"identity": identity, "step": 0, "rows": [], "best": None}
        if resuming:
            state, weights, slots = runs.load_checkpoint(run)
            _check_same(run, state["identity"], identity)
            network.load_state_dict(weights)
            runs.restore_optimizer(optimizer, slots)
            if state.get("scaler"):
                scaler.load_state_dict(state["scaler"])
        elif init is not None:
            _start_from(network, find_model(init))
        objective: nn.Module = _Objective(network)
        if world > 1:  # This also waits until every process has read the checkpoint.
            objective = nn.parallel.DistributedDataParallel(objective, broadcast_buffers=False)
        if rank == 0 and not resuming:
            runs.save_checkpoint(run, network, optimizer, state)

        first = state["step"]
        keys = batch_keys(
            len(train_photos), config.batch, config.seed, range(first, steps), rank, world
        )
        if workers is None:  # On a CPU the network needs every core itself.
            workers = 0 if where.type == "cpu" else min((os.cpu_count() or 1) // world, 16)
        loader = DataLoader(
            network.dataset(train_photos),
            batch_sampler=keys,
            collate_fn=collate,
            num_workers=workers,
            pin_memory=where.type == "cuda",
        )
        torch.backends.cudnn.benchmark = config.crop is not None
        validation_steps = {
            steps * (i + 1) // config.validations for i in range(config.validations)
        }
        recent: list[dict[str, Tensor]] = []
        logged = saved = time.monotonic()

        for step, batch in enumerate(loader, first + 1):
            torch.manual_seed(config.seed * 1_000_003 + step * world + rank)
            rate = learning_rate(step - 1, steps, config)
            for group in optimizer.param_groups:
                group["lr"] = rate
            batch = {
                name: x.to(where, non_blocking=True) if isinstance(x, Tensor) else x
                for name, x in batch.items()
            }
            with torch.autocast(where.type, dtype, enabled=dtype != torch.float32):
                losses = objective(batch)
            optimizer.zero_grad()
            scaler.scale(losses["total"]).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True)
            scaler.step(optimizer)
            scaler.update()
            # Reading a loss would make the CPU wait for the GPU, so they are read in bulk.
            recent.append({name: loss.detach() for name, loss in losses.items()})
            if progress and rank == 0:
                progress(step, steps)
            if step % _LOG_STEPS and step not in validation_steps:
                continue

            row = {f"loss_{k}": torch.stack([r[k] for r in recent]).mean().item() for k in losses}
            if not math.isfinite(row["loss_total"]):
                raise InputError(f"the loss is not finite at step {step}; lower the learning_rate")
            count, recent = len(recent), []
            if rank:
                continue
            speed = count * config.batch / (time.monotonic() - logged)
            row = {"step": step, "learning_rate": rate, "photos_per_second": speed, **row}
            if step in validation_steps:
                card = Card(config, step=step)
                if val_photos:
                    detector = Detector(on_arrays(network, where), card)
                    with _evaluating(network):
                        card, scores = validate(detector, val_photos)
                    row |= scores
                if (card.val_f_measure or 0) >= ((state["best"] or {}).get("val_f_measure") or 0):
                    runs.save_model(run, network, card)
                    state["best"] = {k: v for k, v in asdict(card).items() if k != "config"}
            earlier = state["rows"][-1]["seconds"] if state["rows"] else 0.0
            row["seconds"] = earlier + time.monotonic() - logged
            logged = time.monotonic()
            state["rows"].append(row)
            if step in validation_steps or logged - saved > _CHECKPOINT_SECONDS:
                runs.save_metrics(run, state["rows"])
                state |= {"step": step, "scaler": scaler.state_dict()}
                runs.save_checkpoint(run, network, optimizer, state)
                saved = logged
            if log:
                log(row)

    return {
        "model": str(run / MODEL),
        "steps": steps,
        "resumed_at": first,
        "seconds": state["rows"][-1]["seconds"] if state["rows"] else 0.0,
        "train_photos": len(train_photos),
        "val_photos": len(val_photos),
        "best": state["best"],
    }


class _Objective(nn.Module):
    """DistributedDataParallel only watches ``forward``, which in the networks is inference."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.network.losses(batch)


def _optimizer(network: nn.Module, config: Config) -> torch.optim.Optimizer:
    groups: list[dict[str, Any]] = [
        {"params": [p for p in network.parameters() if p.ndim > 1]},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if config.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, weight_decay=config.weight_decay)
    return torch.optim.AdamW(groups, weight_decay=config.weight_decay, fused=True)


@contextmanager
def _evaluating(network: nn.Module) -> Iterator[None]:
    """Photos of many sizes follow, and tuning cuDNN for each would cost more than it gains."""
    tuned, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, False
    network.eval()
    yield
    network.train()
    torch.backends.cudnn.benchmark = tuned


@contextmanager
def _claim(run: Path) -> Iterator[None]:
    """Hold the run's folder, which must be empty or a run of ours."""
    lock = run / ".lock"
    in_use = run.is_file() or any(not file.name.startswith(".") for file in run.glob("*"))
    if in_use and not (run / CHECKPOINT).exists():
        raise InputError(f"{run} exists and holds no run to resume; give --out a new folder")
    run.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(lock, blocking=False):
            yield
    except filelock.Timeout:
        raise InputError(f"another process is training into {run}") from None


def _check_same(run: Path, before: dict[str, Any], now: dict[str, Any]) -> None:
    changes = [
        "other photos" if name == "photos" else f"{name}={value}, not {now.get(name)}"
        for name, value in before.items()
        if value != now.get(name)
    ]
    if changes:
        raise InputError(
            f"{run} holds a run with {'; '.join(changes)}. Repeat its command to resume it, "
            f"or give --out a new folder, with --init {run} to start from its weights."
        )


def _start_from(network: nn.Module, path: Path) -> None:
    """Take an earlier model's weights. Only heads that one of the two lacks may differ."""
    theirs, own = runs.load_model(path)[0].state_dict(), network.state_dict()
    fitting = {k: x for k, x in theirs.items() if k in own and own[k].shape == x.shape}
    if any(name.startswith("pyramid.") and name not in fitting for name in own):
        raise InputError(f"{path} has another backbone or width; use the preset that made it")
    network.load_state_dict(fitting, strict=False)
