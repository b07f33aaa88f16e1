"""The limits that a child process puts on itself."""

import os
import resource
import signal
import sys
import threading
import time

ORPHAN_CHECK_SECONDS = 0.5


def live_and_die_with(parent: int) -> None:
    # Ctrl-C reaches the whole process group; the server decides when its children stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()


def confine(memory_ceiling: int | None) -> None:
    # Neither a core dump nor any other file may put media on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    # On macOS only the server's watch enforces the ceiling.
    if memory_ceiling and sys.platform == "linux":
        _limit(resource.RLIMIT_DATA, memory_ceiling)


def allow_processor_time(seconds: float) -> None:
    """A decoder that spins while holding the interpreter's lock keeps `_exit_with` from running."""
    used = resource.getrusage(resource.RUSAGE_SELF)
    _limit(resource.RLIMIT_CPU, int(used.ru_utime + used.ru_stime + seconds) + 2)


def _limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(ORPHAN_CHECK_SECONDS)
    os._exit(0)
