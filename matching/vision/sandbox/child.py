"""The main loop of an analysis process."""

import functools
import operator
import socket
import traceback
from pathlib import Path
from typing import Any

import cv2

from matching.vision.errors import EngineError
from matching.vision.results import Code, Failure, Rejected
from matching.vision.sandbox import confinement
from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.messages import Start, Started
from matching.vision.sandbox.operations import OPERATIONS, Workbench

MAX_REQUEST_BYTES = 1024**3


def main(descriptor: int, parent: int) -> None:
    confinement.live_and_die_with(parent)
    cv2.setNumThreads(1)
    channel = Channel(socket.socket(fileno=descriptor), MAX_REQUEST_BYTES)
    start = channel.receive(Start)
    try:
        bench = _set_up(channel, start)
    except Exception as error:  # noqa: BLE001 - no media has been read, so the message is safe to show
        problem = str(error) if isinstance(error, EngineError) else f"The models did not load: {error}"
        channel.send(Started("", problem))
        return
    confinement.confine(start.memory_ceiling)
    channel.send(Started("cpu"))
    requests = functools.reduce(operator.or_, OPERATIONS)
    while True:
        request = channel.receive(requests)
        confinement.allow_processor_time(start.deadline)
        channel.send(_answer(bench, request))
        del request


def _set_up(channel: Channel, start: Start) -> Workbench:
    if start.models is None:
        return Workbench(channel, None)
    if start.link is not None:
        from matching.vision.batching.remote import RemotePipeline

        link = socket.socket(fileno=start.link)
        return Workbench(channel, RemotePipeline(link, start.models.dimension, start.largest_side))
    from matching.vision.faces.pipeline import FacePipeline
    from matching.vision.models.sessions import Placement

    return Workbench(channel, FacePipeline(start.models, Placement("cpu")))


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
