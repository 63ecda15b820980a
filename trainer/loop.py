"""The training loop, for both detectors."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from mt_labels.errors import InputError
from mt_labels.inference.card import MODEL, find_model
from mt_labels.inference.trained_on import save_digests
from mt_labels.io.files import StrPath
from mt_labels.results import Result
from mt_labels.runtime.memory import keep_freed_memory
from mt_labels.runtime.pool import core_count
from mt_labels.runtime.progress import Progress
from mt_labels.sources import Reading, Source

from .checkpoints import (
    CHECKPOINT,
    Learner,
    Row,
    build_network,
    resume,
    save_checkpoint,
    start_from,
)
from .config import Config
from .data import Batch, batch_keys, collate
from .devices import choose_device, choose_precision, process_group
from .logbook import Logbook
from .run_folder import claim_run, open_caches
from .sides import choose_sides
from .validation import fill_in, fingerprint, require_labels


def learning_rate(step: int, steps: int, config: Config) -> float:
    """The schedule, after an optional linear rise."""
    rise = min((step + 1) / max(config.warmup * steps, 1), 1)
    if config.schedule == "step":
        return config.learning_rate * rise * (1 if step < steps / 2 else 0.1)
    return config.learning_rate * rise * (1 - step / steps) ** 0.9


@dataclass(frozen=True, repr=False)
class Training(Result):
    model: Path
    steps: int
    resumed_at: int
    seconds: float
    train_photos: int
    val_photos: int
    best: dict[str, Any] | None
    """The kept model's step, thresholds and validation F-measure."""
    notes: Sequence[str]


def train(
    source: Source,
    out: StrPath,
    config: Config,
    *,
    init: StrPath | None = None,
    device: str | None = None,
    precision: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    log: Callable[[Row], None] | None = None,
    **reading: Unpack[Reading],
) -> Training:
    """Train into the folder ``out``, or resume the same run there.

    Caches are used as they are, and any other source is first built into ``out``. ``init`` is an
    earlier run to fine-tune. ``log`` gets each row of the metrics log. The model that is kept is
    the one with the best F-measure on the validation photos.
    """
    run, where = Path(out), choose_device(device)
    dtype = choose_precision(precision, where)
    keep_freed_memory()
    with process_group(where) as (rank, world), claim_run(run) if rank == 0 else nullcontext():
        if config.batch % world:
            raise InputError(f"a batch of {config.batch} does not divide among {world} processes")
        caches = open_caches(source, run, config, rank == 0, reading)
        sides = choose_sides(caches, config.val_share)
        train_photos, val_photos = sides.train, sides.val
        config = fill_in(config, caches, len(train_photos))
        require_labels(train_photos, config)
        learner, state = _start(
            run, config, fingerprint(train_photos + val_photos), init, where, dtype
        )
        objective: nn.Module = _Objective(learner.network)
        if world > 1:  # This also waits until every process has read the checkpoint.
            objective = nn.parallel.DistributedDataParallel(objective, broadcast_buffers=False)
        first, steps = state["step"], config.steps or 0
        if rank == 0 and first == 0:
            save_checkpoint(run, learner, state)
            digests = (cache[row].digest for cache, row in train_photos)
            save_digests(run, digests, find_model(init) if init else None)

        keys = batch_keys(
            len(train_photos), config.batch, config.seed, range(first, steps), rank, world
        )
        if workers is None:  # On a CPU the network needs every core itself.
            workers = 0 if where.type == "cpu" else min(core_count() // world, 16)
        loader = DataLoader(
            learner.network.dataset(train_photos),
            batch_sampler=keys,
            collate_fn=collate,
            num_workers=workers,
            pin_memory=where.type == "cuda",
        )
        torch.backends.cudnn.benchmark = config.crop is not None
        logbook = Logbook(run, config, learner, state, val_photos, rank == 0, log)
        logbook.restore_model()

        for step, batch in enumerate(loader, first + 1):
            torch.manual_seed(config.seed * 1_000_003 + step * world + rank)
            rate = learning_rate(step - 1, steps, config)
            with torch.autocast(where.type, dtype, enabled=dtype != torch.float32):
                losses = objective(_on_device(batch, where))
            _descend(learner, losses["total"], rate)
            if progress and rank == 0:
                progress(step, steps)
            logbook.record(step, rate, losses)

    notes = [
        note
        for cache in caches
        if Path(cache.path).parent == run.resolve()
        for note in cache.summary.notes
    ]
    photos = len(train_photos), len(val_photos)
    return Training(
        run / MODEL, steps, first, logbook.seconds, *photos, state["best"], notes + sides.notes
    )


def _start(
    run: Path,
    config: Config,
    photos: str,
    init: StrPath | None,
    where: torch.device,
    dtype: torch.dtype,
) -> tuple[Learner, dict[str, Any]]:
    """The learner and the run's state: from the checkpoint, from ``init``, or new."""
    torch.manual_seed(config.seed)
    resuming = (run / CHECKPOINT).exists()
    network = build_network(
        replace(config, pretrained=config.pretrained and not resuming and not init)
    )
    network.to(where, memory_format=torch.channels_last)
    scaler = torch.amp.GradScaler(where.type, enabled=dtype == torch.float16)
    learner = Learner(network, _optimizer(network, config), scaler, where)
    identity = asdict(config) | {"photos": photos}
    if resuming:
        return learner, resume(run, learner, identity)
    if init is not None:
        start_from(network, find_model(init))
    return learner, {"identity": identity, "step": 0, "rows": [], "best": None}


def _on_device(batch: Batch, where: torch.device) -> Batch:
    return {
        k: x.to(where, non_blocking=True) if isinstance(x, Tensor) else x for k, x in batch.items()
    }


def _descend(learner: Learner, loss: Tensor, rate: float) -> None:
    optimizer, scaler = learner.optimizer, learner.scaler
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.zero_grad()
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(learner.network.parameters(), 10.0, foreach=True)
    scaler.step(optimizer)
    scaler.update()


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
