"""The processes that search pictures and videos, and what becomes of them when the device fails."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO, Any

from matching.vision.config import VisionConfig
from matching.vision.device.handle import DeviceProcess
from matching.vision.errors import DeviceFault, EngineError, EngineUnavailable
from matching.vision.models import cards
from matching.vision.results import Code, Failure
from matching.vision.sandbox.messages import DeviceState, Start
from matching.vision.sandbox.pool import Pool
from matching.vision.sandbox.process import CUDA_ALLOWANCE_BYTES

logger = logging.getLogger(__name__)

# While one waits for the device, another has the core.
PROCESSES_A_CORE = 2
# Each try of a device that has failed costs a process and seconds.
DEVICE_RETRY_SECONDS = 25.0
# What an analysis process reports when the device fails under it.
_SUSPECT = (Code.CRASHED, Code.TIMEOUT, Code.OUT_OF_MEMORY)


@dataclass(frozen=True, eq=False)
class Crew:
    """Without a device's process, each analysis process runs the models by itself, on the CPU."""

    device: DeviceProcess | None
    images: Pool
    # Videos have processes of their own, so that they can never starve pictures.
    videos: Pool

    def busy_seconds(self) -> dict[str, float]:
        sharing = PROCESSES_A_CORE if self.device else 1
        return {"image": self.images.busy_seconds / sharing, "video": self.videos.busy_seconds}

    def pids(self) -> list[int]:
        device = [self.device.pid] if self.device and self.device.running else []
        return [*self.images.pids(), *self.videos.pids(), *device]

    def close(self) -> None:
        self.images.close()
        self.videos.close()
        if self.device:
            self.device.close()


class Searchers:
    def __init__(
        self,
        config: VisionConfig,
        workers: int,
        start: Callable[[], Start],
        video_deadline: float,
        batched: bool,
    ) -> None:
        self._config, self._workers, self._start = config, workers, start
        self._video_deadline, self._batched = video_deadline, batched
        self._starting, self._changing = threading.Lock(), threading.Lock()
        self._crew: Crew | None = None
        self._closed = False
        self._failed_at = -math.inf
        self._earlier_seconds = {"image": 0.0, "video": 0.0}
        # Why the device is not in use, and whether it had been.
        self.fault, self.failed_at_work = "", False

    def crew(self) -> Crew:
        """Starts the device's process if there is to be one."""
        with self._starting:
            if crew := self._crew:
                return crew
            crew = self._assemble()
            with self._changing:
                if not self._closed:
                    self._crew = crew
                    return crew
        crew.close()
        raise EngineUnavailable("The analyser has been closed.")

    def ask(self, request: Any, reply: Any, video: IO[bytes] | None = None, *, urgent: bool = False) -> Any:
        """As `Pool.ask`. A failure is the item's only if the device still works afterwards."""
        crew = self.crew()
        try:
            answer = (crew.images if video is None else crew.videos).ask(request, reply, video, urgent=urgent)
        except EngineError:
            self._check(crew)
            raise
        if isinstance(answer, Failure) and answer.code in _SUSPECT:
            self._check(crew)
        return answer

    def state(self) -> DeviceState | None:
        return self._check(self.crew(), try_it=False)

    def busy_seconds(self) -> dict[str, float]:
        with self._changing:
            now = self._crew.busy_seconds() if self._crew else {}
            return {kind: earlier + now.get(kind, 0) for kind, earlier in self._earlier_seconds.items()}

    def pids(self) -> list[int]:
        return crew.pids() if (crew := self._crew) else []

    def close(self) -> None:
        with self._changing:
            self._closed = True
        if crew := self._crew:
            crew.close()

    def _assemble(self) -> Crew:
        device = None if self._closed else self._start_device()
        connect, side = (device.connect, device.largest_side) if device else (None, 0)

        def pool(size: int, **changes: Any) -> Pool:
            return Pool(size, lambda: replace(self._start(), largest_side=side, **changes), connect)

        images = pool(self._workers * (PROCESSES_A_CORE if device else 1))
        return Crew(device, images, pool(max(1, self._workers // 2), deadline=self._video_deadline))

    def _start_device(self) -> DeviceProcess | None:
        wanted = self._config.device
        if wanted == "auto" and self.fault:
            return None
        on_gpu = wanted == "cuda" or (wanted == "auto" and cards.driver() is not None)
        if not (on_gpu or self._batched):
            return None
        if time.monotonic() < self._failed_at + DEVICE_RETRY_SECONDS:
            raise DeviceFault(self.fault)
        start = self._start()
        try:
            device = DeviceProcess(
                replace(
                    start,
                    device="cuda" if on_gpu else "cpu",
                    gpu_memory_share=self._config.gpu_memory_share,
                    memory_ceiling=start.memory_ceiling + CUDA_ALLOWANCE_BYTES,
                )
            )
        except EngineUnavailable as error:
            self._note(f"The GPU cannot be used. {error}")
            if wanted == "auto":
                return None
            raise DeviceFault(self.fault) from error
        self.fault, self.failed_at_work = "", False
        return device

    def _check(self, crew: Crew, *, try_it: bool = True) -> DeviceState | None:
        try:
            return crew.device.check(try_it=try_it) if crew.device and not self._closed else None
        except DeviceFault as fault:
            with self._changing:
                if self._crew is crew and not self._closed:
                    self._note(str(fault))
                    self._crew, self.failed_at_work = None, True
                    for kind, seconds in crew.busy_seconds().items():
                        self._earlier_seconds[kind] += seconds
            crew.close()
            raise

    def _note(self, fault: str) -> None:
        self.fault, self._failed_at = fault, time.monotonic()
        logger.error("%s%s", fault, " The CPU takes over." if self._config.device == "auto" else "")
