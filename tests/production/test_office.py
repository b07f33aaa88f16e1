"""One office machine behind the real proxy, and its move to production."""

import configparser
import re
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection

import httpx
import pytest
from websockets.sync.client import connect

from tests.production.installations import Installation
from tests.production.pictures import Gallery
from tests.services import DOCKER, Process, free_port, program

UNIT = DOCKER / "office" / "protection.service"
STAFF_ADDRESS, PUBLIC_ADDRESS = "127.0.0.1", "127.0.0.2"
PICTURES = 30


class Proxy(Process):
    """It signs its own certificate, so it asks no authority for one."""

    def __init__(self, folder, port, portal):
        self.port, self.url = port, f"https://localhost:{port}"
        self.root = folder / "caddy/pki/authorities/local/root.crt"
        variables = {
            **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], folder),
            "PUBLIC_HOST": "localhost",
            "TLS": "tls internal",
            "LISTEN": "127.0.0.1",
            "HTTP_PORT": free_port(),
            "HTTPS_PORT": port,
            "PORTAL": f"127.0.0.1:{portal}",
            "BODY_LIMIT": "1MiB",
        }
        command = [program("caddy"), "run", "--config", DOCKER / "Caddyfile"]
        super().__init__(folder, command, env={name: str(value) for name, value in variables.items()})

    def trust(self):
        return ssl.create_default_context(cafile=self.root)

    def client(self, address):
        transport = httpx.HTTPTransport(verify=self.trust(), local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, timeout=60, trust_env=False)

    def answers(self):
        with suppress(OSError, httpx.TransportError), self.client(STAFF_ADDRESS) as client:
            return client.get("/healthz").is_success


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """The unit's own command and the shipped settings, with only the places changed."""
    folder, port = tmp_path_factory.mktemp("office"), free_port()
    (folder / "backups").mkdir()
    places = {
        "PROTECTION_PUBLIC_URL": f"https://localhost:{port}",
        "PROTECTION_BACKUP_DIR": str(folder / "backups"),
    }
    unit = configparser.ConfigParser()
    unit.read(UNIT)
    with Installation(folder, places, serve=shlex.split(unit["Service"]["ExecStart"])[1:]) as running:
        shutil.copy(DOCKER / "office" / "settings.env", running.web.folder / ".env")
        running.start()
        running.stage()
        running.proxy = Proxy(folder / "proxy", port, running.port)
        running.callback(running.proxy.stop)
        running.proxy.start()
        yield running


@pytest.fixture
def public(office):
    with office.proxy.client(PUBLIC_ADDRESS) as client:
        yield client


def test_systemd_accepts_the_unit(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("this machine has no systemd")
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/protection/bin/protection", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and UNIT.name not in done.stderr, done.stderr


@pytest.mark.parametrize("path", ["/", "/intake", "/intake/", "/status/"])
def test_the_public_gets_the_clients_pages_with_all_that_they_load(public, path):
    page = public.get(path, follow_redirects=True).raise_for_status()
    assert "max-age" in page.headers["Strict-Transport-Security"] and "Server" not in page.headers
    assert all(cookie.secure for cookie in public.cookies.jar)
    loaded = re.findall(r'<(?:link|script|img)[^>]* (?:href|src)="(/[^"]+)"', page.text)
    assert loaded and all(public.get(address).is_success for address in loaded)


def test_a_form_can_be_sent_through_the_proxy(office, public):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', public.get("/intake/").text)[1]
    form = {"csrfmiddlewaretoken": token, "language": "ja", "next": "/intake/"}
    sent = public.post("/language/", data=form, headers={"Origin": office.proxy.url}, follow_redirects=True)
    assert '<html lang="ja">' in sent.text


@pytest.mark.parametrize(
    "path", ["/accounts/login/", "/cases/", "/api/v1/status/", "/api/v1/schema/", "/readyz"]
)
def test_the_rest_is_there_for_staff_and_not_for_the_public(office, public, path):
    token = {"Authorization": f"Bearer {office.cast['supervisor']['token']}"}
    with office.proxy.client(STAFF_ADDRESS) as staff:
        assert staff.get(path, headers=token).status_code in (200, 302)
    answer = public.get(path, headers=token | {"X-Forwarded-For": STAFF_ADDRESS})
    assert (answer.status_code, answer.text) == (404, "")


@pytest.mark.parametrize(
    "path", ["/intake/../accounts/login/", "/static/%2e%2e/accounts/login/", "//accounts/login/"]
)
def test_a_roundabout_address_does_not_reach_the_sign_in_page(office, path):
    with socket.create_connection(("127.0.0.1", office.proxy.port), 60, (PUBLIC_ADDRESS, 0)) as plain:
        visitor = HTTPConnection("localhost", office.proxy.port)
        with office.proxy.trust().wrap_socket(plain, server_hostname="localhost") as visitor.sock:
            visitor.request("GET", path)
            assert visitor.getresponse().status == 404


def test_the_proxy_refuses_a_body_over_its_limit_and_logs_no_visitor(office, public):
    assert public.post("/intake/", files={"file": bytes(1 << 20)}).status_code == 413
    assert PUBLIC_ADDRESS not in office.proxy.log.read_text()


def test_the_live_socket_opens_through_the_proxy(office):
    proxy, cookie = office.proxy, {"Cookie": f"sessionid={office.cast['supervisor']['session']}"}
    address = f"wss://localhost:{proxy.port}/live/"
    with connect(address, ssl=proxy.trust(), origin=proxy.url, additional_headers=cookie, proxy=None) as page:
        assert page.ping().wait(60)


def test_a_backup_of_the_office_restores_into_production_with_the_chain_whole(office, services, tmp_path):
    with Gallery(PICTURES) as gallery:
        gallery.open()
        office.crawl(gallery)
        office.wait_until_scanned(PICTURES)
    found = office.candidates()
    faces = {
        row["id"]: office.api.get(f"/api/v1/candidates/{row['id']}/face/").raise_for_status().content
        for row in office.rows("/api/v1/candidates/")
    }
    assert office.web.stop(signal.SIGTERM) == 0
    office.run("verify_audit", "--save", tmp_path / "office.checkpoint")
    office.run("backup", tmp_path / "office.backup")
    data = office.web.folder / "data"

    app = services.settings["app.env"]
    services.postgres.make_empty_database("moved")
    moved = app | {
        "PROTECTION_MASTER_KEY": (data / "master.key").read_text().strip(),
        "DATABASE_URL": app["DATABASE_URL"].removesuffix("protection") + "moved",
        "REDIS_URL": app["REDIS_URL"].removesuffix("0") + "1",
        "PROTECTION_S3_BUCKET": "moved",
    }
    with Installation(tmp_path, moved) as production:
        production.run("upgrade")
        said = production.run("restore", tmp_path / "office.backup", "--erasures", data / "erasures.txt")
        assert "The audit log is whole" in said
        production.start()
        production.adopt(office.cast)
        assert found and production.candidates() == found
        for pk, face in faces.items():
            assert production.api.get(f"/api/v1/candidates/{pk}/face/").content == face
        production.api.post(
            f"/api/v1/candidates/{pk}/decide/", json={"decision": "remove"}
        ).raise_for_status()
        # The office's own signed checkpoint still holds for the chain that production has added to.
        production.run("verify_audit", "--checkpoint", tmp_path / "office.checkpoint")
