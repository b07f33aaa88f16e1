import pytest
from django.core.cache import cache

from cases import hooks


@pytest.fixture(autouse=True)
def _no_earlier_requests():
    cache.clear()


@pytest.fixture
def heard(monkeypatch):
    """`heard("urls_added")` lists the arguments of each call of that hook. Its real receivers still run."""

    def listen(name):
        calls, hook = [], getattr(hooks, name)
        monkeypatch.setattr(
            hook, "_receivers", [*hook._receivers, lambda *arguments: calls.append(arguments)]
        )
        return calls

    return listen
