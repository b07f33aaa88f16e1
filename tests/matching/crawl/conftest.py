import pytest

from matching.crawl.frontier import scheduling
from tests.sites import Site


@pytest.fixture(autouse=True)
def _own_scratch(settings, tmp_path, monkeypatch):
    settings.SCRATCH_DIR = tmp_path / "scratch"
    settings.CHROMIUM = "off"
    monkeypatch.setattr(scheduling, "RETRY_SECONDS", (0.01, 0.01, 60, 1800))


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def elsewhere():
    """A second host, which no supervisor approved."""
    with Site() as site:
        yield site
