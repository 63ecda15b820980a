import pytest
from review_kit import shop


@pytest.fixture
def source(tmp_path):
    return shop(tmp_path / "shop")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "fixed"
