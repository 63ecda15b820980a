import pytest
from cache.kit import make_samples

import mt_labels.cache.writer


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    """A dozen photos then make several parts."""
    monkeypatch.setattr(mt_labels.cache.writer, "PART_PHOTOS", 4)


@pytest.fixture
def samples(tmp_path):
    return make_samples(tmp_path / "photos", 12)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "cache.zarr"
