import pytest
from django.core.cache import cache

from cases import hooks
from protection.organisation.models import Organisation


@pytest.fixture(autouse=True)
def _no_earlier_requests():
    cache.clear()


@pytest.fixture
def sender(db):
    """The organisation's details, without which no notice can be approved."""
    details = {
        "name": "Support desk",
        "email": "desk@support.test",
        "address": "Tokyo",
        "phone": "03-0000-0000",
    }
    Organisation.objects.update_or_create(pk=1, defaults=details)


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
