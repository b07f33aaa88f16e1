"""A copy of the released installation, on which today's code runs in a process of its own.

    def sealed_twin(office):                      # at the top level of a test module
        return office.row("finding.sealed-twin").stopped

    def test_…(released):
        assert released.call(sealed_twin)         # upgrades the copy first; the result travels as JSON
        released.command("verify_audit")

`4079779/contents.json` names every row, and says what the release read from it. In that process the clock
starts on the day the data was made, and `office.site` is the site that the release crawled.
"""

import json
import subprocess
import sys
import tarfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from tests import material
from tests.whole.server import embedded_environment

FIXTURE = Path(__file__).with_name("4079779")
CONTENTS = json.loads((FIXTURE / "contents.json").read_text())


class Copy:
    def __init__(self, folder):
        self.folder, self.data, self._began = folder, folder / "data", time.monotonic()
        with tarfile.open(FIXTURE / "installation.tar.xz") as archive:
            for member in archive:
                file = folder / member.name
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(archive.extractfile(member).read())
                file.chmod(member.mode)
        self.environment = embedded_environment(folder)

    def _run(self, *arguments):
        now = datetime.fromisoformat(CONTENTS["made_at"]) + timedelta(seconds=time.monotonic() - self._began)
        command = [sys.executable, "-m", "tests.released.inside", now.isoformat(), *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=material.ROOT, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def command(self, *arguments):
        """What `protection ARGUMENTS` prints."""
        return self._run("command", *arguments)

    def call(self, function):
        return json.loads(self._run("call", function.__module__, function.__name__).splitlines()[-1])

    def restore(self):
        """Puts the released backup in the place of the data folder."""
        lost = self.data.rename(self.folder / "lost")
        options = "--master-key", lost / "master.key", "--erasures", lost / "erasures.txt"
        return self.command("restore", FIXTURE / "all.backup", *options)
