import json
import time
import uuid

import pytest
from django.conf import settings
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from protection.portal import sockets
from protection.staff.signin import assurance
from protection.web import live
from tests.staff import make_staff, portal_as


@pytest.fixture
def listen(portal_url):
    def open_(client=None, *, origin=portal_url, path="/live/"):
        cookie = client.cookies[settings.SESSION_COOKIE_NAME] if client else None
        headers = {"Cookie": f"{cookie.key}={cookie.value}"} if cookie else {}
        url = portal_url.replace("http", "ws") + path
        return connect(url, origin=origin, additional_headers=headers, proxy=None)

    return open_


def heard(socket):
    """The topics that arrive before a closing mark, which everybody may hear."""
    live.publish("mark")
    events = list(iter(lambda: json.loads(socket.recv(10)), {"topic": "mark"}))
    assert all(list(event) == ["topic"] for event in events)
    return [event["topic"] for event in events]


def closing_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(10)
    return closed.value.rcvd.code


@pytest.mark.parametrize(
    ("role", "topics"),
    [
        ("supervisor", ["candidates", "messages"]),
        ("reviewer", ["candidates"]),
        ("caseworker", []),
        ("auditor", []),
        ("admin", []),
    ],
)
def test_each_role_hears_only_of_cases_it_may_see(listen, role, topics):
    with listen(portal_as(make_staff(role))) as socket:
        live.publish("candidates", uuid.uuid4())
        live.publish("messages", uuid.uuid4())
        assert heard(socket) == topics


def test_socket_closes_without_a_whole_sign_in(listen):
    half = portal_as(make_staff("supervisor"))
    session = half.session
    del session[assurance.SECOND_FACTOR]
    session.save()
    for client in (None, half):
        with listen(client) as socket:
            assert closing_code(socket) == 4401


@pytest.mark.parametrize("options", [{"origin": "http://localhost:1"}, {"origin": None}, {"path": "/other/"}])
def test_socket_refuses_another_origin_or_path(listen, options):
    with pytest.raises(InvalidStatus), listen(portal_as(make_staff("supervisor")), **options):
        pass


def test_open_socket_does_not_keep_an_idle_session_alive(listen, monkeypatch, settings):
    monkeypatch.setattr(sockets, "RECHECK_SECONDS", 0.05)
    client = portal_as(make_staff("supervisor"))
    seen = client.session[assurance.SEEN_AT]
    with listen(client) as socket:
        assert heard(socket) == []
        assert client.session[assurance.SEEN_AT] == seen
        session = client.session
        session[assurance.SEEN_AT] = time.time() - settings.IDLE_MINUTES * 60 - 1
        session.save()
        assert closing_code(socket) == 4401
