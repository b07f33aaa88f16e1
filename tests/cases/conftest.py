import pytest
from django.core.cache import cache

from cases import hooks


@pytest.fixture(autouse=True)
def _no_earlier_requests():
    cache.clear()


@pytest.fixture
def heard(monkeypatch):
    """`heard("urls_added")` stands in for that hook's receivers, and lists the arguments of each call."""

    def listen(name):
        calls = []
        monkeypatch.setattr(getattr(hooks, name), "_receivers", [lambda *arguments: calls.append(arguments)])
        return calls

    return listen
