"""`protection serve` as a process of its own, driven through the API as a script would drive it."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx

from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from tests import material

MANAGE = [sys.executable, str(material.ROOT / "manage.py")]
# Only a hang should reach it, however busy the machine is.
PATIENCE_SECONDS = 600


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def embedded_environment(folder, **changes):
    """Nothing of the test run's own installation or services, and a temporary folder of its own."""
    own = ("PROTECTION_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
    (folder / "tmp").mkdir(parents=True, exist_ok=True)
    return {name: value for name, value in os.environ.items() if not name.startswith(own)} | {
        "PROTECTION_DATA_DIR": str(folder / "data"),
        "PROTECTION_CACHE_DIR": str(material.CACHE / "prepared"),
        "PROTECTION_MODEL_DIR": str(material.model_dir()),
        "PROTECTION_ALLOWED_NETWORKS": "127.0.0.0/8",
        "PROTECTION_LANGUAGE": "en",
        "PYTHONUNBUFFERED": "1",
        "TMPDIR": str(folder / "tmp"),
        **changes,
    }


class Program:
    """A long-running command, whose output goes to a file."""

    def __init__(self, command, folder, environment):
        self.log = Path(folder) / "output.log"
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=output, stderr=output
            )

    def said(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log.read_text())
            assert match or not ended, self.log.read_text()
            return match

        return wait_for(found, pattern)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


class Api:
    def __init__(self, server, token):
        self._server = server
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
        )

    def send(self, method, path, **options):
        url = path if "://" in path else f"{self._server.origin}/api/v1/{path}"
        while (answer := self._client.request(method, url, **options)).status_code == 429:
            time.sleep(0.2)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer

    def post(self, path, body=None, **options):
        answer = self.send("POST", path, json=body, **options)
        return answer.json() if answer.content else None

    def rows(self, path):
        rows = []
        while path:
            page = self.send("GET", path).json()
            rows, path = rows + page["results"], page["next"]
        return rows


class Server:
    def __init__(self, folder, **environment):
        self.folder, self.environment = folder, embedded_environment(folder, **environment)
        self.caseworker = Api(self, self._token("caseworker"))
        self.supervisor = Api(self, self._token("supervisor"))

    def run(self, *arguments):
        options = {"env": self.environment, "cwd": self.folder, "capture_output": True, "text": True}
        done = subprocess.run([*MANAGE, *arguments], **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _token(self, role):
        return self.run("add_staff", role, "--role", role, "--token").split()[-1]

    def calibrate_for_drawn_people(self):
        admin = Api(self, self._token("admin"))
        self.settle()  # by then the server has noted which model it runs
        admin.post("calibration/", files={"file": DRAWN_CALIBRATION.read_bytes()})

    def start(self):
        self.program = Program([*MANAGE, "serve", "--port", "0"], self.folder, self.environment)
        self.origin = self.program.said(r"Portal: (http://\S+)/")[1]
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.program.stop()

    def status(self):
        return self.caseworker.send("GET", "status/").json()

    def settle(self):
        wait_for(lambda: self.status()["pending"] == 0, "the work to end")
        assert self.status()["dead"] == 0, self.program.log.read_text()

    def enrol(self, *clients, name="Client"):
        """Each client is a list of photos. Returns the address of each approved case."""
        cases = []
        for photos in clients:
            body = {"display_name": name, "adult": True, "consents": ["search", "evidence", "removal"]}
            cases.append(case := f"cases/{self.caseworker.post('cases/', body)['id']}/")
            for photo in photos:
                self.caseworker.post(f"{case}photos/", files={"file": ("photo.jpg", photo)})
            self.caseworker.post(f"{case}verify/", {"method": "video_call"})
        self.settle()
        for case in cases:
            self.supervisor.post(f"{case}approve/")
        return cases

    def add_source(self, site, rate=1000):
        self.supervisor.post(
            "sources/", {"url": site.url("/"), "reason": "A test", "requests_per_second": rate}
        )

    def found(self, case):
        """The path of each candidate's files, with one entry for each location."""
        return sorted(
            sorted(httpx.URL(place["media_url"]).path for place in candidate["locations"])
            for candidate in self.caseworker.rows(f"{case}candidates/")
        )


def gallery(pictures, a_page=20):
    """The routes of a site that shows these {path: bytes} on numbered pages."""
    paths = list(pictures)
    routes = dict(pictures)
    for start in range(0, len(paths), a_page):
        images = "".join(f'<img src="{path}">' for path in paths[start : start + a_page])
        more = f'<a href="/from/{start + a_page}">Next</a>' if start + a_page < len(paths) else ""
        routes[f"/from/{start}" if start else "/"] = f"<!doctype html><title>Gallery</title>{images}{more}"
    return routes
