"""ONNX Runtime sessions. Only child processes import this module."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from matching.vision.errors import EngineUnavailable
from matching.vision.models import cards
from matching.vision.results import RunCounts

CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
# How the allocator, CUDA, cuBLAS and cuDNN 8, cuDNN 9 and C++ each say it.
_OUT_OF_MEMORY = (
    "failed to allocate",
    "available memory of",
    "out of memory",
    "alloc_failed",
    "allocation_failed",
    "bad_alloc",
)
_STANDARD_ERROR = 2
_LOG_ERRORS = 3

# Of every session in this process.
tally = RunCounts()


@dataclass(frozen=True)
class Placement:
    """The device that is wanted, and the share of a GPU's memory that one network may take."""

    device: str = "cpu"
    memory_share: float = 1.0


class Network:
    """One session of a model whose inputs have the batch as their first axis.

    On a GPU each change of shape plans every convolution again, so give it only one.
    """

    def __init__(self, path: Path, placement: Placement, max_batch: int = 1) -> None:
        try:
            self._session = _open(path, placement)
        except EngineUnavailable:
            if placement.device != "auto":
                raise
            self._session = _open(path, Placement("cpu"))
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._shape: tuple[int, ...] = ()
        self.device = "cuda" if self._session.get_providers()[0] == CUDA else "cpu"
        self.max_batch = max_batch

    def run(self, batch: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
        """Raises `MemoryError`, with the library's own words, when the memory runs out."""
        if len(batch) <= self.max_batch:
            return self._run(batch, *others)
        starts = range(0, len(batch), self.max_batch)
        parts = [self._run(*(each[at : at + self.max_batch] for each in (batch, *others))) for at in starts]
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def _run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        began = time.thread_time()
        with _memory_errors():
            outputs: list[np.ndarray] = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))
        tally.seconds += time.thread_time() - began
        tally.runs += 1
        tally.pixels += inputs[0].size // 3
        tally.shape_changes += self._shape not in ((), inputs[0].shape)
        self._shape = inputs[0].shape
        return outputs


@contextlib.contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no base class
        if any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
            raise MemoryError(str(error)) from error
        raise


def _open(path: Path, placement: Placement) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Processes, not threads, fill the cores: they need no synchronising, and decoding is serial anyway.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A memory plan is kept for every input shape ever seen.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    if placement.device == "cpu":
        return onnxruntime.InferenceSession(str(path), options, providers=[CPU])
    card = cards.first_card()
    card.check()
    if CUDA not in onnxruntime.get_available_providers():
        raise EngineUnavailable("This build of ONNX Runtime has no CUDA provider.")
    settings = {
        "gpu_mem_limit": int(card.memory * placement.memory_share),
        "arena_extend_strategy": "kSameAsRequested",
        "cudnn_conv_algo_search": "HEURISTIC",
        "cudnn_conv_use_max_workspace": 0,
        # TF32 would move scores away from those that the thresholds were fitted on.
        "use_tf32": 0,
    }
    with _logged_errors() as logged, _memory_errors():
        # Finds the CUDA libraries that the `gpu` extra installs.
        onnxruntime.preload_dlls()
        # With the fallback, an error on the GPU silently moves the session to the CPU.
        session = onnxruntime.InferenceSession(
            str(path), options, providers=[(CUDA, settings), CPU], enable_fallback=0
        )
        # A provider can be listed as available and still fail to load, which is only logged.
        if session.get_providers()[0] != CUDA:
            raise EngineUnavailable(f"CUDA did not load; is the `gpu` extra installed? {logged()}".strip())
    return session


@contextlib.contextmanager
def _logged_errors() -> Iterator[Callable[[], str]]:
    """What native code has written to standard error."""
    onnxruntime.set_default_logger_severity(_LOG_ERRORS)
    with os.fdopen(os.memfd_create("errors"), "rb") as log:

        def read() -> str:
            log.seek(0)
            return " ".join(re.sub(r"\x1b\[[\d;]*m", "", log.read().decode(errors="replace")).split())

        kept = os.dup(_STANDARD_ERROR)
        os.dup2(log.fileno(), _STANDARD_ERROR)
        try:
            yield read
        finally:
            os.dup2(kept, _STANDARD_ERROR)
            os.close(kept)


def gpu_memory() -> int:
    """The bytes of memory on the first GPU, or 0 without one."""
    try:
        return cards.first_card().memory
    except EngineUnavailable:
        return 0
