import socket

import pytest

import mt_labels as mt
from mt_labels.synth import write_scenes

pytest.importorskip("torch")

from tiny import tiny

from mt_labels import trainer


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer") / "scenes"
    write_scenes(folder, count=4, seed=3, size=192, workers=1)
    return folder


@pytest.fixture(scope="session")
def cache(scenes):
    path = scenes.with_name("cache.zarr")
    mt.build_cache(mt.read_dataset(scenes), path, short_side=192, workers=1)
    return path


@pytest.fixture(scope="session")
def fitted(cache):
    """A run that has seen the four scenes over and over."""
    run = cache.with_name("fitted")
    config = tiny(crop=None, jitter=0.0, steps=120, batch=4, val_share=0.0, learning_rate=1e-2)
    trainer.train(cache, run, config, device="cpu")
    return run


@pytest.fixture
def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
