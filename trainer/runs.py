"""The files of a run: the model, the checkpoint and the metrics. Each is replaced atomically."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from mt_labels.errors import InputError
from mt_labels.viz.plots import line_chart

from .card import CARD_KEY, CHECKPOINT, MODEL, Card
from .config import Config

Row = dict[str, float]


def build_network(config: Config) -> Any:
    if config.model == "textfusenet":
        from .textfusenet import TextFuseNet

        return TextFuseNet(config)
    from .mtnet import MTNet

    return MTNet(config)


def save_model(run: Path, network: nn.Module, card: Card) -> None:
    _save(run / MODEL, network.state_dict(), {CARD_KEY: card.to_json()})


def load_model(path: Path) -> tuple[Any, Card]:
    """The network, ready to predict, and its card. Nothing is downloaded."""
    weights, notes = _load(path)
    card = Card.from_json(notes.get(CARD_KEY), path)
    network = build_network(replace(card.config, pretrained=False))
    network.load_state_dict(weights)
    return network.eval(), card


def save_checkpoint(
    run: Path, network: nn.Module, optimizer: torch.optim.Optimizer, state: Mapping[str, Any]
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for number, slots in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in slots.items()}
    _save(run / CHECKPOINT, tensors, {"state": json.dumps(state)})


def load_checkpoint(run: Path) -> tuple[dict[str, Any], dict[str, Tensor], dict[int, Any]]:
    """The saved state, the network's weights and the optimizer's state."""
    tensors, notes = _load(run / CHECKPOINT)
    if "state" not in notes:
        raise InputError(f"{run / CHECKPOINT} is not an mt-labels checkpoint; choose another --out")
    weights: dict[str, Tensor] = {}
    slots: dict[int, Any] = {}
    for key, tensor in tensors.items():
        kind, *rest = key.split("/")
        if kind == "network":
            weights[rest[0]] = tensor
        else:
            slots.setdefault(int(rest[0]), {})[rest[1]] = tensor
    return json.loads(notes["state"]), weights, slots


def restore_optimizer(optimizer: torch.optim.Optimizer, slots: dict[int, Any]) -> None:
    optimizer.load_state_dict(optimizer.state_dict() | {"state": slots})
    # A fused step pairs values by their place in memory, so each slot needs its weight's layout.
    for weight, own in optimizer.state.items():
        for name, slot in own.items():
            if slot.shape == weight.shape:
                own[name] = torch.empty_like(weight).copy_(slot)


def save_metrics(run: Path, rows: list[Row]) -> None:
    replace_file(run / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode())
    for file, prefix, label in (("loss", "loss_", "loss"), ("validation", "val_", "score")):
        series: dict[str, tuple[list[float], list[float]]] = {}
        for row in rows:
            for key in row:
                if key.startswith(prefix):
                    steps, values = series.setdefault(key.removeprefix(prefix), ([], []))
                    steps.append(row["step"])
                    values.append(row[key])
        if series:
            replace_file(
                run / f"{file}.svg", line_chart(series, x_label="step", y_label=label).encode()
            )


def _save(path: Path, tensors: Mapping[str, Tensor], notes: dict[str, str]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    replace_file(path, safetensors.torch.save(plain, notes))


def _load(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            # Copies, since the tensors would otherwise stay mapped to a file that gets replaced.
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, file.metadata() or {}
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged, or not a safetensors file ({error})") from None


def replace_file(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
