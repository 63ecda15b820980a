import re
import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, argument, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, str(argument)])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return capsys.readouterr().out


def test_own_loop(cache, monkeypatch, capsys):
    losses = re.findall(r"loss (\S+)", run("own_loop.py", cache, monkeypatch, capsys))
    assert len(losses) == 3
    assert all(0 < float(loss) < 1.25 for loss in losses)


def test_own_augmentation(scenes, monkeypatch, capsys):
    pixels = re.findall(r"(\d+) MT", run("own_augmentation.py", scenes, monkeypatch, capsys))
    assert len(pixels) == 4
    assert min(map(int, pixels)) > 0
