"""The images' health check: `health.py PORT`. It loads no Django, so it costs next to nothing."""

import os
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

STALE_SECONDS = 30


def is_healthy(port: int) -> bool:
    """A worker or scheduler keeps touching a file. The portal makes no such file, and is asked."""
    file = Path(os.environ["PROTECTION_HEALTH_FILE"])
    if file.exists():
        return time.time() - file.stat().st_mtime < STALE_SECONDS
    portal = HTTPConnection("127.0.0.1", port, timeout=8)
    try:
        portal.request("GET", "/healthz")
        return portal.getresponse().status == 200
    except OSError:
        return False


if __name__ == "__main__":
    sys.exit(0 if is_healthy(int(sys.argv[1])) else 1)
