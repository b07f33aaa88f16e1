import socket

import pytest

from protection.operations import readiness


@pytest.fixture(autouse=True)
def _never_cached(monkeypatch):
    monkeypatch.setattr(readiness, "FRESH_SECONDS", 0)
    monkeypatch.setattr(readiness, "_fresh_until", 0)


def test_the_server_is_alive_without_its_database_but_not_ready(client):
    assert client.get("/healthz").json() == {"status": "ok"}
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()["database"]) == (503, False)


def test_it_is_ready_when_every_service_answers(client, db):
    answer = client.get("/readyz")
    assert answer.status_code == 200
    assert answer.json() == {"status": "ok", "database": True, "broker": True, "files": True}


def test_a_broker_that_is_down_is_named(client, db, settings):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMBEDDED = False
        settings.REDIS_URL = f"redis://127.0.0.1:{not_listening.getsockname()[1]}/0"
        answer = client.get("/readyz")
    assert answer.status_code == 503
    assert answer.json() == {"status": "unavailable", "database": True, "broker": False, "files": True}
