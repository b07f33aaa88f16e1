"""Runs part of a benchmark in a process and an installation of its own, so that it disturbs no other."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from protection.devtools.benchmarks.harness.databases import SQLITE, DatabaseServer

THIS_CHECKOUT = Path(__file__).resolve().parents[4]


def measure(
    module: str, *arguments: object, on: DatabaseServer = SQLITE, checkout: Path = THIS_CHECKOUT
) -> Any:
    """Runs the module as a program, and returns what it passed to `answer`.

    The program is always this checkout's. What it imports comes from `checkout`.
    """
    with (
        tempfile.TemporaryDirectory(prefix="protection-practice-") as folder,
        on.empty_database() as database,
    ):
        # A practice installation shares no database or key with the real one.
        environment = os.environ | {
            "PROTECTION_PRACTICE_DIR": folder,
            "PROTECTION_PRACTICE_DATABASE_URL": database,
            "DJANGO_SETTINGS_MODULE": "protection.settings",
            "PYTHONPATH": str(checkout.resolve()),
            "no_proxy": "*",
        }
        program = THIS_CHECKOUT.joinpath(*module.split(".")).with_suffix(".py")
        start = ["-m", module] if checkout == THIS_CHECKOUT else [str(program)]
        command = [sys.executable, "-P", *start, *map(str, arguments)]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def answer(result: object) -> NoReturn:
    """Ends the process without waiting for worker threads, which never stop."""
    print(json.dumps(result), flush=True)
    os._exit(0)
