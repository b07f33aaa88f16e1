import pytest

from tests.gears import fresh_flow  # noqa: F401 - a fixture for every test here


@pytest.fixture
def scrape(client, settings):
    """Each sample of /metrics, by its name and labels as they are written."""
    settings.METRICS_TOKEN = "a-token-for-monitoring"

    def get():
        answer = client.get("/metrics", headers={"Authorization": f"Bearer {settings.METRICS_TOKEN}"})
        lines = [line.rpartition(" ") for line in answer.text.splitlines() if not line.startswith("#")]
        return {name: float(value) for name, _space, value in lines}

    return get
