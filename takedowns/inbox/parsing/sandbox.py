"""Each mail is parsed by a process of its own, with no secrets, under limits on time and memory."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace

from takedowns.inbox.parsing.parsed import ParsedMail

# CPU time, so that a busy machine fails no mail. The largest ordinary one needs a fifth of it.
SECONDS = 10
MEMORY_BYTES = 1 << 30
# In case the process is stuck without using any.
WALL_SECONDS = 120
HEAD_BYTES = 64 * 1024


def head_of(raw: bytes) -> bytes:
    return re.split(rb"\r?\n\r?\n", raw[:HEAD_BYTES], maxsplit=1)[0]


def _in_child(raw: bytes) -> ParsedMail | None:
    done = subprocess.run(
        [sys.executable, "-Pm", __package__, str(SECONDS), str(MEMORY_BYTES)],
        input=raw,
        stdout=subprocess.PIPE,
        env={"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        timeout=WALL_SECONDS,
    )
    if done.returncode > 0:  # it could not start, which is not the mail's fault
        done.check_returncode()
    return ParsedMail(**json.loads(done.stdout)) if done.returncode == 0 and done.stdout else None


def parse(raw: bytes) -> ParsedMail:
    """One that passes a limit is kept with its headers alone, or failing that as an empty one."""
    return _in_child(raw) or replace(_in_child(head_of(raw)) or ParsedMail(), cut=True)
