"""Runs a command beside a throw-away PostgreSQL on loopback: `python -m tests.services pytest`.

The server comes from conda-forge, and is installed with micromamba into `.cache/services`.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests import material

PREFIX = Path(os.environ.get("PROTECTION_TEST_SERVICES", material.CACHE / "services"))
PACKAGES = ["postgresql", "pgvector"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def install():
    if (PREFIX / "bin" / "initdb").exists():
        return
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed to install the services from conda-forge.")
    subprocess.run(
        ["micromamba", "create", "-q", "-y", "-p", PREFIX, "-c", "conda-forge", *PACKAGES], check=True
    )


@contextmanager
def postgres():
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="protection-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [PREFIX / "bin" / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--username=protection", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-p {port} -k {folder} -c listen_addresses=127.0.0.1 -c fsync=off"
        run("pg_ctl", "--wait", "--log", f"{folder}/log", "--options", options, "start")
        try:
            yield f"postgres://protection@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "stop")


if __name__ == "__main__":
    install()
    with postgres() as url:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | {"DATABASE_URL": url}).returncode)
