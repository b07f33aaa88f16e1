"""The server's handle on one analysis process."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import psutil

from matching.vision.errors import EngineUnavailable
from matching.vision.results import Code, Failure, Rejected
from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.codec import BadMessage
from matching.vision.sandbox.messages import Read, Start, Started

# Loading CUDA from a cold disk on a busy host takes this long.
START_SECONDS = 180.0
WATCH_SECONDS = 0.1
MAX_REPLY_BYTES = 64 * 1024**2
MAX_READ_BYTES = 4 * 1024**2
# Decoders leak and heaps fragment, so a process is replaced after this many requests or this much growth.
RECYCLE_REQUESTS = 10_000
RECYCLE_GROWTH_BYTES = 300 * 1024**2
# What CUDA's own libraries keep resident, on top of the ceiling.
CUDA_ALLOWANCE_BYTES = 4 * 1024**3

_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc otherwise returns each picture's buffers to the kernel, and faults them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 1024**2),
    "MALLOC_TRIM_THRESHOLD_": str(96 * 1024**2),
    "MALLOC_ARENA_MAX": "1",
}
_PACKAGE_ROOT = Path(__file__).resolve().parents[3]
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[3:]; from {} import main; main(int(sys.argv[1]), int(sys.argv[2]))"
)


class Process:
    program = "matching.vision.sandbox.child"
    title = "An analysis process"
    passed_on: tuple[str, ...] = ("LD_LIBRARY_PATH",)

    def __init__(self, start: Start, link: socket.socket | None = None) -> None:
        """The process inherits `link`, which is closed here."""
        self._start = start = replace(start, link=link.fileno() if link else None)
        self._ceiling = start.memory_ceiling
        self._requests = 0
        self._connection, theirs = socket.socketpair()
        search_path = [str(_PACKAGE_ROOT), *filter(None, sys.path)]
        with theirs, link or contextlib.nullcontext():
            self._child = subprocess.Popen(
                [
                    sys.executable,
                    "-I",
                    "-c",
                    _BOOTSTRAP.format(self.program),
                    str(theirs.fileno()),
                    str(os.getpid()),
                    *search_path,
                ],
                env={name: os.environ[name] for name in self.passed_on if name in os.environ} | _SETTINGS,
                cwd="/",
                pass_fds=[each.fileno() for each in (theirs, link) if each],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                # Decoders print what they read.
                stderr=subprocess.DEVNULL,
            )
        self.pid = self._child.pid
        self._connection.settimeout(WATCH_SECONDS)
        self._channel = Channel(self._connection, MAX_REPLY_BYTES, self._watch)
        self._next_look = 0.0
        started = self._exchange(start, Started, START_SECONDS, None)
        if isinstance(started, Failure) or started.problem:
            self.stop()
            raise EngineUnavailable(
                f"{self.title} did not start. {started.detail}"
                if isinstance(started, Failure)
                else started.problem
            )
        self.device: str = started.device
        self.largest_side: int = started.largest_side
        self._settled_bytes = 0

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def ask(self, request: Any, reply: Any, file: IO[bytes] | None = None) -> Any:
        """The answer, as the type `reply`, or a `Failure`. The process may read `file` meanwhile."""
        answer = self._exchange(request, reply, self._start.deadline, file)
        self._requests += 1
        resident = self._resident_bytes()
        self._settled_bytes = self._settled_bytes or min(resident, self._ceiling // 8)
        grown = resident > self._settled_bytes + RECYCLE_GROWTH_BYTES
        spoilt = isinstance(answer, Failure) and answer.code in (Code.CRASHED, Code.OUT_OF_MEMORY)
        if grown or spoilt or self._requests >= RECYCLE_REQUESTS:
            self.stop()
        return answer

    def kill(self) -> None:
        """Safe from any thread; the one that is waiting for an answer then tidies up."""
        self._child.kill()

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        self._connection.close()

    def _exchange(self, request: Any, reply: Any, seconds: float, file: IO[bytes] | None) -> Any:
        self._deadline = time.monotonic() + seconds
        try:
            self._channel.send(request)
            while isinstance(answer := self._channel.receive(reply | Failure | Read), Read):
                self._watch()
                self._channel.send(_part(file, answer))
            return answer
        except Rejected as rejected:
            failure = rejected.failure
        except (EOFError, ConnectionError):
            failure = Failure(Code.CRASHED, "The analysis process ended.")
        except BadMessage:
            failure = Failure(Code.CRASHED, "The analysis process sent a malformed answer.")
        except BaseException:
            # An answer is still on its way, and would be taken for that of the next request.
            self.stop()
            raise
        self.stop()
        return failure

    def _watch(self) -> None:
        now = time.monotonic()
        if now > self._deadline:
            raise Rejected(Code.TIMEOUT, "The analysis took too long.")
        if now > self._next_look:
            self._next_look = now + WATCH_SECONDS
            if self._resident_bytes() > self._ceiling:
                raise Rejected(Code.OUT_OF_MEMORY, "It needs more memory than one item may have.")

    def _resident_bytes(self) -> int:
        try:
            return psutil.Process(self.pid).memory_info().rss if self.running else 0
        except psutil.Error:
            return 0


def _part(file: IO[bytes] | None, read: Read) -> bytes:
    if file is None or not 0 <= read.offset < 2**62 or not 0 <= read.length <= MAX_READ_BYTES:
        raise BadMessage("a read that cannot be served")
    file.seek(read.offset)
    return file.read(read.length)
