"""Throw-away services on loopback, set up as docker/compose.yaml sets them up.

`python -m tests.services COMMAND…` runs a command beside PostgreSQL, Redis and an S3 server, with the
settings that point at them. The programs come from conda-forge, by micromamba, into `.cache/services`.
"""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import redis
import yaml

from protection.core import buckets
from protection.runtime import secret_files
from protection.vault import cipher
from tests import material

PREFIX = Path(os.environ.get("PROTECTION_TEST_SERVICES", material.CACHE / "services"))
# For each package, a file that shows it is installed.
PACKAGES = {
    "postgresql=18": "bin/initdb",
    "pgvector": "share/extension/vector.control",
    "redis-server": "bin/redis-server",
    "seaweedfs=4.18": "bin/weed",
    "caddy": "bin/caddy",
    "docker-compose": "bin/docker-compose",
}
DOCKER = material.ROOT / "docker"
COMPOSE = yaml.safe_load((DOCKER / "compose.yaml").read_text())
START_SECONDS = 300
# Below the range that the system hands out, so that no client takes the port of a stopped service.
PORTS = range(10_000, 30_000)
_given = set()


def program(name):
    if not (path := PREFIX / "bin" / name).exists():
        material.absent(f"{name} is not installed; run `make services`")
    return path


def install():
    if not (missing := [name for name, file in PACKAGES.items() if not (PREFIX / file).exists()]):
        return
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed to install the services from conda-forge.")
    verb = "install" if (PREFIX / "conda-meta").exists() else "create"
    subprocess.run(["micromamba", verb, "-q", "-y", "-p", PREFIX, "-c", "conda-forge", *missing], check=True)


def free_port():
    while True:
        port = random.SystemRandom().choice(PORTS)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _given:
                _given.add(port)
                return port


def wait_for(condition, what, seconds=START_SECONDS, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result


class Process:
    """A program that can be stopped and started again. Its output is in `log`."""

    stop_signal = signal.SIGKILL

    def __init__(self, folder, command, **options):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.command, self.options = folder, command, options
        self.log = folder / "log"
        self.running = None

    def launch(self):
        with self.log.open("wb") as log:
            self.running = subprocess.Popen(
                self.command, cwd=self.folder, stdout=log, stderr=log, **self.options
            )

    def answers(self):
        raise NotImplementedError

    def wait(self):
        def up():
            assert self.running.poll() is None, f"{self.folder.name} ended:\n{self.log.read_text()[-3000:]}"
            return self.answers()

        wait_for(up, self.folder.name)

    def start(self):
        self.launch()
        self.wait()

    def stop(self, how=None):
        """Returns its exit status."""
        if self.running:
            self.running.send_signal(how or self.stop_signal)
            return self.running.wait(START_SECONDS)
        return None


def _config(name, secrets):
    return re.sub(r"\$\{(\w+):\?\}", lambda found: secrets[found[1]], COMPOSE["configs"][name]["content"])


class Postgres(Process):
    # Without a checkpoint, as in a crash.
    stop_signal = signal.SIGQUIT

    def __init__(self, folder, secrets):
        self.port, self._secrets = free_port(), secrets
        password = secrets["POSTGRES_ADMIN_PASSWORD"]
        self.admin_url = f"postgres://postgres:{password}@127.0.0.1:{self.port}/postgres"
        place = ["-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"]
        # It cannot see a test's uncommitted rows, and would have queries planned for empty tables.
        place += ["-c", "autovacuum=off"]
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        command = [program("postgres"), *COMPOSE["services"]["postgres"]["command"][1:], *place]
        super().__init__(folder, command, user=user)
        (folder / "password").write_text(password)
        if user:
            for path in (folder, folder / "password"):
                shutil.chown(path, user)
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        initdb = [program("initdb"), "-D", "data", "--no-sync", *options]
        subprocess.run(initdb, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.admin_url):
            return True

    def make_empty_database(self, name):
        with psycopg.connect(self.admin_url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name} OWNER protection")

    def make_database(self):
        psql = [program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", self.admin_url]
        subprocess.run(psql, input=_config("postgres", self._secrets), text=True, check=True)


class Redis(Process):
    def __init__(self, folder, secrets):
        self.port = free_port()
        self.url = f"redis://default:{secrets['REDIS_PASSWORD']}@127.0.0.1:{self.port}"
        place = ["--bind", "127.0.0.1", "--port", str(self.port)]
        super().__init__(folder, [program("redis-server"), "redis.conf", *place])
        (folder / "redis.conf").write_text(_config("redis", secrets))

    def client(self):
        return redis.Redis.from_url(self.url)

    def answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()


class Seaweed(Process):
    """`name` is its service in compose.yaml, and also its access key and bucket."""

    def __init__(self, folder, secrets, name):
        parts = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        self.ports = {part: free_port() for part in parts}
        self.port = self.ports["s3.port"]
        secret = secrets[f"{name.upper()}_SECRET_KEY"]
        self.address = buckets.BucketAddress(f"http://127.0.0.1:{self.port}", name, "us-east-1", name, secret)
        # Of two equal flags the later one counts.
        place = [
            *(f"-{part}={port}" for part, port in self.ports.items()),
            *("-dir=data", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1", "-volume.max=200"),
            *(f"-{part}.localSocket={part}.sock" for part in ("filer", "s3")),
        ]
        command = [program("weed"), *COMPOSE["services"][name]["command"], *place]
        assert "-master.telemetry=false" in command
        super().__init__(folder, command)
        (folder / "data").mkdir()
        (folder / "s3.json").write_text(_config(name, secrets))

    def answers(self):
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            buckets.ensure(self.address)
            probe = buckets.resource(self.address).Object(self.address.bucket, "probe")
            return probe.put(Body=b"probe") and probe.delete()

    def stop(self, how=None):
        status = super().stop(how)
        for port in self.ports.values():  # it has no flag for where these go
            for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                left.unlink()
        return status

    def names(self):
        return [
            stored.key for stored in buckets.resource(self.address).Bucket(self.address.bucket).objects.all()
        ]


class Services(ExitStack):
    """`settings` holds what `make_secrets` would write, pointed at these services."""

    def __init__(self, *, with_scratch):
        super().__init__()
        self._with_scratch = with_scratch

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="protection-services-"))
            )
            self.folder.chmod(0o711)
            files = secret_files.contents("localhost", [cipher.new_key()])
            secrets = files.pop(".env")
            self.postgres = Postgres(self.folder / "postgres", secrets)
            self.redis = Redis(self.folder / "redis", secrets)
            self.files = Seaweed(self.folder / "files", secrets, "files")
            self.scratch = (
                Seaweed(self.folder / "scratch", secrets, "scratch") if self._with_scratch else None
            )
            named = {name: getattr(self, name) for name in ("postgres", "redis", "files", "scratch")}
            for service in filter(None, named.values()):
                service.launch()
                stack.callback(service.stop)
            for service in filter(None, named.values()):
                service.wait()
            self.postgres.make_database()
            self.push(stack.pop_all())

        def local(value):
            for name, service in named.items():
                if service:
                    value = re.sub(rf"(?<=[@/]){name}:\d{{4}}(?=/|$)", f"127.0.0.1:{service.port}", value)
            return value

        self.settings = {
            file: {name: local(value) for name, value in values.items()} for file, values in files.items()
        }
        return self


def main(command):
    install()
    if not command:
        return 0
    with Services(with_scratch=False) as services:
        given = services.settings["app.env"]
        files = {
            name: value for name, value in given.items() if re.fullmatch("PROTECTION_S3_(?!SCRATCH).*", name)
        }
        settings = files | {
            "DATABASE_URL": services.postgres.admin_url,
            "REDIS_URL": services.redis.url,
            "PROTECTION_S3_SCRATCH_BUCKET": "scratch",
            "PROTECTION_SCRATCH_KEY": given["PROTECTION_SCRATCH_KEY"],
        }
        return subprocess.run(command, env=os.environ | settings).returncode


if __name__ == "__main__":
    # So that being told to stop also stops the services.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    sys.exit(main(sys.argv[1:]))
