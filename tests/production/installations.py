"""Real installations: each process is the `protection` command, and the tests speak to them over HTTP."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import environ
import httpx
import psycopg
from django.db import ConnectionHandler, connections

from protection.audit import chain
from tests import material
from tests.services import Process, free_port, wait_for
from tests.whole.server import embedded_environment

PROTECTION = [sys.executable, material.ROOT / "manage.py"]
# Generous, since it is only ever waited for in full by a test that fails.
CRAWL_SECONDS = 1200
LEASE_SECONDS = int(os.environ.get("PROTECTION_LEASE_SECONDS", "4"))


def environment(folder, settings):
    return embedded_environment(folder) | {
        "PYTHONPATH": str(material.ROOT),
        "PGAPPNAME": folder.name,
        "DJANGO_SETTINGS_MODULE": "protection.settings",
        "PROTECTION_ANALYSERS": "1",
        "PROTECTION_CHROMIUM": "off",
        "PROTECTION_HEALTH_FILE": str(folder / "healthy"),
        "PROTECTION_LEASE_SECONDS": str(LEASE_SECONDS),
        **settings,
    }


class Command(Process):
    """It has a data folder to itself, as on a machine of its own."""

    def __init__(self, folder, settings, arguments, ready):
        super().__init__(folder, [*PROTECTION, *arguments], env=environment(folder, settings))
        self._ready = ready

    def answers(self):
        return self._ready in self.log.read_text()


class Installation(ExitStack):
    """The portal alone is the embedded mode."""

    def __init__(self, folder, settings, serve=("serve",)):
        super().__init__()
        self.folder, self.settings, self.port = folder, settings, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = []
        self.web = self.add("web", settings, [*serve, "--port", str(self.port)], "Portal:")

    def add(self, name, settings, arguments, ready):
        process = Command(self.folder / name, settings, arguments, ready)
        self.processes.append(process)
        self.callback(process.stop)
        return process

    def start(self):
        """All at once, as at boot."""
        for process in self.processes:
            process.launch()
        for process in self.processes:
            process.wait()

    def run(self, *arguments, program=PROTECTION):
        done = subprocess.run(
            [*program, *arguments], cwd=self.web.folder, capture_output=True, text=True, **self.web.options
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def stage(self):
        self.adopt(json.loads(self.run("-m", "tests.production.stage", program=[sys.executable])))
        wait_for(lambda: not self.status()["pending"], "the clients to be enrolled")

    def adopt(self, cast):
        self.cast = cast
        self.api = self.enter_context(self.client(cast["supervisor"]))

    def client(self, member):
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {member['token']}"},
            cookies={"sessionid": member["session"]},
            # A connection kept idle could be closed by the server just as it is used again.
            limits=httpx.Limits(keepalive_expiry=1),
            timeout=120,
            trust_env=False,
        )

    def status(self):
        return self.api.get("/api/v1/status/").raise_for_status().json()

    def rows(self, url):
        while url:
            listing = self.api.get(url).raise_for_status().json()
            yield from listing["results"]
            url = listing["next"]

    def crawl(self, gallery):
        terms = {"url": gallery.url("/"), "reason": "A test", "requests_per_second": 1000}
        self.api.post("/api/v1/sources/", json=terms).raise_for_status()

    def wait_until_scanned(self, count):
        deadline = time.monotonic() + CRAWL_SECONDS
        while (status := self.status())["scanned"] < count or status["pending"]:
            assert time.monotonic() < deadline, f"gave up waiting for {count} pictures: {status}"
            # Asking costs time too, so it is done seldom while much is left.
            time.sleep(0.5 + max(0, count - status["scanned"]) / 200)
        return status

    def candidates(self):
        """Without what differs from run to run: ids, times and the site's port."""
        return sorted(
            (
                case,
                row["kind"],
                row["state"],
                sorted(
                    (urlsplit(at["page_url"]).path, urlsplit(at["media_url"]).path) for at in row["locations"]
                ),
            )
            for case in self.cast["cases"]
            for row in self.rows(f"/api/v1/cases/{case}/candidates/")
        )


class Cluster(Installation):
    """The portal, the scheduler, two analysing workers and a crawl worker without the master key."""

    def __init__(self, folder, services):
        app = services.settings["app.env"]
        super().__init__(folder, app)
        self.services = services
        self.connect()
        self.scheduler = self.add("scheduler", app, ["scheduler"], "Scheduling")
        queues = ["worker", "--queues", "interactive,casework,gpu.image,gpu.video"]
        self.workers = [self.add(f"worker-{number}", app, queues, "Working on") for number in (1, 2)]
        self.crawler = self.add("crawler", services.settings["crawler.env"], ["worker"], "Working on")

    def sql(self, statement, *values):
        cursor = self._database.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None

    def connect(self):
        self._database = self.enter_context(
            closing(psycopg.connect(self.settings["DATABASE_URL"], autocommit=True))
        )

    @contextmanager
    def frozen(self, worker):
        """Holds a process still, at a moment when it has no lock that the others would wait for."""
        locking = "SELECT 1 FROM pg_stat_activity WHERE application_name = %s AND xact_start IS NOT NULL"

        def caught():
            worker.running.send_signal(signal.SIGSTOP)
            time.sleep(0.1)  # for a statement that is on its way
            if self.sql(locking, worker.folder.name):
                worker.running.send_signal(signal.SIGCONT)
                return False
            return True

        wait_for(caught, "a moment between transactions")
        try:
            yield
        finally:
            worker.running.send_signal(signal.SIGCONT)

    def audit_verdict(self):
        """What `verify_audit` does, without the seconds that a new process takes to start."""
        own = connections["default"]
        database = environ.Env.db_url_config(self.settings["DATABASE_URL"])
        connections["default"] = ConnectionHandler({"default": database})["default"]
        try:
            return chain.verify()
        finally:
            connections["default"].close()
            connections["default"] = own

    def forget_the_crawl(self):
        """Leaves the clients and the audit log, so that the same processes can search afresh."""
        tables = "crawl_source, crawl_host, crawl_sighting, matching_candidate"

        def emptied():
            try:
                self.sql(f"SET lock_timeout = 200; TRUNCATE {tables} CASCADE")
            except psycopg.errors.LockNotAvailable:
                return False
            return True

        wait_for(emptied, "the tables to be free")
