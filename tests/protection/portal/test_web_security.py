import asyncio
import os
import subprocess
import sys
import tempfile
from ipaddress import ip_network

import httpx
import pytest

from protection.asgi import application
from protection.web.security import allowed_hosts, body_limits

MEGABYTE = 1024 * 1024


def ask(method, url, *, peer="192.0.2.1", app=application, **options):
    async def once():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(peer, 1))) as client:
            return await client.request(method, url, **options)

    return asyncio.run(once())


@pytest.mark.django_db
@pytest.mark.parametrize("url", ["/accounts/login/", "/api/v1/status/", "/nowhere/"])
def test_every_answer_has_a_strict_policy_and_is_never_cached(client, url):
    headers = client.get(url).headers
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["form-action"] == "'self'"
    assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "same-origin")
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_https_is_believed_only_from_our_proxy(settings):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.1")]
    for peer, believed in [("10.0.0.1", True), ("192.0.2.1", False)]:
        answer = ask(
            "GET", "http://localhost/api/v1/status/", peer=peer, headers={"X-Forwarded-Proto": "https"}
        )
        assert ("Strict-Transport-Security" in answer.headers) == believed


def test_portal_answers_on_the_address_it_was_reached_at_and_no_other_name(settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    url = "http://192.0.2.80:8000/api/v1/status/"
    assert ask("GET", url).status_code == 401
    assert "PROTECTION_HOSTS" in ask("GET", url, headers={"Host": "other.example"}).json()["detail"]
    allowed_hosts.admit("Office.example")
    assert ask("GET", url, headers={"Host": "office.example"}).status_code == 401


def test_body_over_the_limit_is_refused_with_the_limit_named(portal_url, settings):
    settings.MAX_BODY_BYTES = 8 * MEGABYTE
    with httpx.Client(base_url=portal_url, trust_env=False) as client:
        announced = client.post("/intake/", files={"file": bytes(9 * MEGABYTE)})
        unannounced = client.post("/api/v1/status/", content=iter([bytes(MEGABYTE)] * 5))
    assert (announced.status_code, "over 8 MB" in announced.text) == (413, True)
    assert (unannounced.status_code, unannounced.json()["code"]) == (413, "too_large")


def test_large_upload_never_touches_the_disk(portal_url, monkeypatch):
    opened = []
    monkeypatch.setattr(tempfile, "_mkstemp_inner", lambda *args: opened.append(args))
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", opened.append)
    cookies = {"csrftoken": "a" * 32}  # makes Django parse the form, to look for the token
    files = {"file": bytes(31 * MEGABYTE)}
    answer = httpx.post(f"{portal_url}/accounts/login/", files=files, cookies=cookies, trust_env=False)
    assert (answer.status_code, opened) == (403, [])


def test_bodies_held_at_once_are_bounded_and_one_address_cannot_take_all_the_room(settings, monkeypatch):
    settings.MAX_BODY_BYTES = MEGABYTE
    monkeypatch.setattr(body_limits, "QUIET_SECONDS", 0.2)

    async def read_all(scope, receive, send):
        while (await receive()).get("more_body"):
            pass

    limited = body_limits.limited(read_all)

    async def stalled_upload(peer):
        parts, answers = asyncio.Queue(), []
        parts.put_nowait({"type": "http.request", "body": bytes(MEGABYTE), "more_body": True})
        headers = [(b"content-type", b"multipart/form-data")]
        scope = {"type": "http", "method": "POST", "path": "/api/", "headers": headers, "client": (peer, 1)}
        await limited(scope, parts.get, lambda message: asyncio.sleep(0, answers.append(message)))
        return answers[0]["status"]

    async def together(*numbers):
        return await asyncio.gather(*(stalled_upload(f"192.0.2.{number}") for number in numbers))

    for _round in range(2):
        assert asyncio.run(together(1, 1, 2, 3, 4)) == [408, 429, 408, 408, 429]


@pytest.mark.parametrize("secret", ["", "short", "a" * 64, "please-change-this-0123456789-abcdefghij"])
def test_production_refuses_a_missing_or_weak_secret(tmp_path, secret):
    given = {"REDIS_URL": "redis://127.0.0.1:1", "PROTECTION_SECRET_KEY": secret}
    environment = os.environ | given | {"PROTECTION_DATA_DIR": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "manage.py", "check"], env=environment, capture_output=True, text=True
    )
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
    assert "PROTECTION_SECRET_KEY is missing or weak" in run.stderr
