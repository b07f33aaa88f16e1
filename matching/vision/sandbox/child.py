"""The main loop of an analysis process."""

import functools
import operator
import os
import resource
import signal
import socket
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

import cv2

from matching.vision.errors import EngineError
from matching.vision.results import Code, Failure, Rejected
from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.messages import Start, Started
from matching.vision.sandbox.operations import OPERATIONS, Workbench

MAX_REQUEST_BYTES = 1024**3
ORPHAN_CHECK_SECONDS = 0.5


def main(descriptor: int, parent: int) -> None:
    # Ctrl-C reaches the whole process group; the server decides when its children stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    cv2.setNumThreads(1)
    channel = Channel(socket.socket(fileno=descriptor), MAX_REQUEST_BYTES)
    start = channel.receive(Start)
    try:
        bench = _set_up(channel, start)
    except Exception as error:  # noqa: BLE001 - no media has been read, so the message is safe to show
        problem = str(error) if isinstance(error, EngineError) else f"The models did not load: {error}"
        channel.send(Started("", problem))
        return
    device = bench.loaded.device if bench.loaded else "cpu"
    _confine(start.memory_ceiling if device == "cpu" else None)
    channel.send(Started(device))
    requests = functools.reduce(operator.or_, OPERATIONS)
    while True:
        request = channel.receive(requests)
        # A decoder that spins while holding the interpreter's lock keeps `_exit_with` from running.
        used = resource.getrusage(resource.RUSAGE_SELF)
        _limit(resource.RLIMIT_CPU, int(used.ru_utime + used.ru_stime + start.deadline) + 2)
        channel.send(_answer(bench, request))
        del request


def _set_up(channel: Channel, start: Start) -> Workbench:
    if start.models is None:
        return Workbench(channel, None)
    from matching.vision.faces.pipeline import FacePipeline
    from matching.vision.models.sessions import Placement

    return Workbench(channel, FacePipeline(start.models, Placement(start.device, start.gpu_memory_share)))


def _answer(bench: Workbench, request: Any) -> Any:
    try:
        return OPERATIONS[type(request)](bench, request)
    except Rejected as rejected:
        return rejected.failure
    except MemoryError:
        return Failure(Code.OUT_OF_MEMORY, "It needs more memory than one item may have.")
    except Exception as error:  # noqa: BLE001 - its message is not told, since that could quote the media
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}:{place.lineno}"
        return Failure(Code.CRASHED, f"The analysis raised {type(error).__name__} at {where}.")


def _confine(memory_ceiling: int | None) -> None:
    # Neither a core dump nor any other file may put media on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    # CUDA maps far more than it uses. There, and on macOS, only the server's watch enforces the ceiling.
    if memory_ceiling and sys.platform == "linux":
        _limit(resource.RLIMIT_DATA, memory_ceiling)


def _limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(ORPHAN_CHECK_SECONDS)
    os._exit(0)
