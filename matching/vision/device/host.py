"""The main loop of the process that holds the GPU. It is given pixels, and never a file."""

import contextlib
import socket
import threading
from dataclasses import replace

import numpy as np

from matching.vision.batching import shapes, wire
from matching.vision.batching.batcher import Batcher
from matching.vision.errors import DeviceFault, EngineError
from matching.vision.models import cards, sessions
from matching.vision.sandbox import confinement
from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.messages import CheckDevice, DeviceState, Start, Started

MAX_MESSAGE_BYTES = 1024**2


def main(descriptor: int, parent: int) -> None:
    confinement.live_and_die_with(parent)
    channel = Channel(socket.socket(fileno=descriptor), MAX_MESSAGE_BYTES)
    start = channel.receive(Start)
    try:
        opened = shapes.open_sessions(start.models, sessions.Placement(start.device, start.gpu_memory_share))
        card = str(cards.first_card()) if opened.device == "cuda" else ""
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors share no base class
        problem = str(error) if isinstance(error, EngineError) else f"The models did not run: {error}"
        channel.send(Started("", problem))
        return
    # CUDA maps far more than it uses, so only the server's watch limits the memory.
    confinement.confine(None)
    batcher = Batcher(opened)
    threading.Thread(target=_admit, args=[socket.socket(fileno=start.link), batcher], daemon=True).start()
    channel.send(Started(opened.device, largest_side=opened.sides[-1]))
    while True:
        request = channel.receive(CheckDevice)
        channel.send(DeviceState(_fault(batcher) if request.try_it else "", card, replace(sessions.tally)))


def _fault(batcher: Batcher) -> str:
    try:
        batcher.look([np.zeros((1, 1, 3), np.uint8)], 0.5)
    except DeviceFault as fault:
        return str(fault)
    return ""


def _admit(door: socket.socket, batcher: Batcher) -> None:
    """The server passes in one end of a socket pair for each analysis process that it starts."""
    while descriptors := socket.recv_fds(door, 1, 1)[1]:
        threading.Thread(
            target=serve, args=[socket.socket(fileno=descriptors[0]), batcher], daemon=True
        ).start()


def serve(connection: socket.socket, batcher: Batcher) -> None:
    """Until the other process ends or breaks the rules, or the device fails. The server finds out which."""
    largest_side = batcher.sessions.sides[-1]
    with connection, contextlib.suppress(EOFError, OSError, ValueError, DeviceFault):
        while True:
            wire.send_answers(connection, _answer(batcher, wire.receive_request(connection, largest_side)))


def _answer(batcher: Batcher, request: wire.PixelRequest) -> list[np.ndarray]:
    if request.are_faces:
        return batcher.embed(request.pictures)
    return batcher.look(request.pictures, request.min_score)
