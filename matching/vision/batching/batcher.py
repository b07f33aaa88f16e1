"""Gathers what many callers want seen into as few runs as it can."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from matching.vision.batching import canvases
from matching.vision.batching.shapes import FixedSessions
from matching.vision.errors import DeviceFault
from matching.vision.faces.detector import SCORE, cells

# One lays out the next canvas while the other's is on the device.
RUNNERS = 2


@dataclass(eq=False)
class _Call:
    missing: int
    min_score: float
    answers: dict[int, np.ndarray] = field(default_factory=dict)
    done: Future[None] = field(default_factory=Future)


@dataclass(frozen=True, eq=False)
class _Wanted:
    call: _Call
    number: int
    pixels: np.ndarray
    footprint: tuple[int, int]


class Batcher:
    """Nothing waits for a batch to fill: whatever arrives during one run shares the next.

    After any error of the device, every call raises `DeviceFault`.
    """

    def __init__(self, sessions: FixedSessions) -> None:
        self.sessions = sessions
        self._fault = ""
        self._changed = threading.Condition()
        self._device = threading.Lock()
        # Oldest first.
        self._calls: list[_Call] = []
        self._views: list[_Wanted] = []
        self._faces: list[_Wanted] = []
        self._running = 0
        for _ in range(RUNNERS):
            threading.Thread(target=self._keep_running, daemon=True).start()

    def look(self, views: Sequence[np.ndarray], min_score: float) -> list[np.ndarray]:
        """The candidates of each view, none of which may be larger than the largest canvas."""
        return [rows[rows[:, SCORE] >= min_score] for rows in self._call(self._views, views, min_score)]

    def embed(self, faces: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._call(self._faces, faces, 1.0)

    def _call(self, queue: list[_Wanted], pictures: Sequence[np.ndarray], score: float) -> list[np.ndarray]:
        if not pictures:
            return []
        call = _Call(len(pictures), score)
        wanted = [_Wanted(call, n, pixels, canvases.footprint(pixels)) for n, pixels in enumerate(pictures)]
        with self._changed:
            if self._fault:
                raise DeviceFault(self._fault)
            self._calls.append(call)
            queue += wanted
            self._changed.notify()
        call.done.result()
        return [call.answers[number] for number in range(len(pictures))]

    def _keep_running(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(self._has_a_run)
                    self._running += 1
                    run = self._take()
                    self._changed.notify()
                self._deliver(run())
        except Exception as error:  # noqa: BLE001 - it has seen only pixels, so its message quotes no file
            with self._changed:
                self._fault = self._fault or f"{type(error).__name__}: {error}"
                for call in self._calls:
                    call.done.set_exception(DeviceFault(self._fault))
                for queue in (self._calls, self._views, self._faces):
                    queue.clear()

    def _has_a_run(self) -> bool:
        if not self._running:
            return bool(self._views or self._faces)
        waiting = sum(view.footprint[0] * view.footprint[1] for view in self._views)
        return waiting >= cells(self.sessions.sides[-1]) ** 2

    def _take(self) -> Callable[[], list[tuple[_Wanted, np.ndarray]]]:
        if self._faces and (not self._views or self._is_older(self._faces[0], self._views[0])):
            faces = self._faces[: self.sessions.batches[-1]]
            del self._faces[: len(faces)]
            return partial(self._embed, faces)
        views = self._views.copy()
        layout = canvases.lay_out([view.footprint for view in views], self.sessions.sides)
        self._views[:] = [view for number, view in enumerate(views) if number not in layout.corners]
        return partial(self._detect, views, layout)

    def _is_older(self, one: _Wanted, other: _Wanted) -> bool:
        return self._calls.index(one.call) < self._calls.index(other.call)

    def _embed(self, faces: list[_Wanted]) -> list[tuple[_Wanted, np.ndarray]]:
        with self._device:
            return list(zip(faces, self.sessions.embed([face.pixels for face in faces]), strict=True))

    def _detect(self, views: list[_Wanted], layout: canvases.Layout) -> list[tuple[_Wanted, np.ndarray]]:
        canvas, owners = layout.paint([view.pixels for view in views])
        with self._device:
            grids = self.sessions.detect(canvas, owners >= 0)
        min_score = min(views[number].call.min_score for number in layout.corners)
        return [(views[number], rows) for number, rows in layout.read(grids, owners, min_score).items()]

    def _deliver(self, answers: list[tuple[_Wanted, np.ndarray]]) -> None:
        with self._changed:
            self._running -= 1
            for wanted, answer in [] if self._fault else answers:
                call = wanted.call
                call.answers[wanted.number] = answer
                call.missing -= 1
                if not call.missing:
                    self._calls.remove(call)
                    call.done.set_result(None)
