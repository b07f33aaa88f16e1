"""ONNX Runtime sessions. Only analysis processes import this module."""

import contextlib
import ctypes
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from matching.vision.errors import EngineUnavailable

CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
# How the allocator, CUDA, cuBLAS and cuDNN each say it.
_OUT_OF_MEMORY = ("failed to allocate", "available memory of", "out of memory", "alloc_failed", "bad_alloc")


@dataclass(frozen=True)
class Placement:
    """The device that is wanted, and the share of a GPU's memory that one network may take."""

    device: str = "cpu"
    memory_share: float = 1.0


class Network:
    """One model with one input, whose first axis is the batch.

    On a GPU every new input shape costs memory that is not given back, so batches are padded to a
    power of two. When memory runs out, the largest batch is halved for good; when a batch of one
    does not fit, `MemoryError` ends the process and the pool starts another.
    """

    def __init__(self, path: Path, placement: Placement, max_batch: int = 1) -> None:
        self._session = _open(path, placement)
        self._input = self._session.get_inputs()[0].name
        # A provider can be listed as available and still fail to load, so the session is asked.
        self.device = "cuda" if self._session.get_providers()[0] == CUDA else "cpu"
        if placement.device == "cuda" and self.device != "cuda":
            raise EngineUnavailable("CUDA was asked for, but ONNX Runtime could only use the CPU.")
        self.max_batch = max_batch

    def run(self, batch: np.ndarray) -> list[np.ndarray]:
        parts: list[list[np.ndarray]] = []
        done = 0
        while done < len(batch):
            part = batch[done : done + self.max_batch]
            try:
                parts.append(self._run_padded(part))
            except Exception as error:  # ONNX Runtime's errors share no base class
                if not any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
                    raise
                if len(part) == 1:
                    raise MemoryError from error
                self.max_batch = _power_of_two(len(part)) // 2
                continue
            done += len(part)
        return (
            parts[0] if len(parts) == 1 else [np.concatenate(output) for output in zip(*parts, strict=True)]
        )

    def _run_padded(self, part: np.ndarray) -> list[np.ndarray]:
        count = len(part)
        if self.device == "cuda":
            part = np.pad(part, [(0, _power_of_two(count) - count)] + [(0, 0)] * (part.ndim - 1))
        return [output[:count] for output in self._session.run(None, {self._input: part})]


def _power_of_two(count: int) -> int:
    return 1 << (count - 1).bit_length()


def _open(path: Path, placement: Placement) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Processes, not threads, fill the cores: they need no synchronising, and decoding is serial anyway.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A memory plan is kept for every input shape ever seen.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    providers: list[str | tuple[str, dict[str, object]]] = [CPU]
    if (
        placement.device != "cpu"
        and CUDA in onnxruntime.get_available_providers()
        and (total := gpu_memory())
    ):
        # Finds the CUDA libraries that the `gpu` extra installs.
        onnxruntime.preload_dlls()
        settings = {
            "gpu_mem_limit": int(total * placement.memory_share),
            "arena_extend_strategy": "kSameAsRequested",
            "cudnn_conv_algo_search": "HEURISTIC",
            # TF32 would move scores away from those that the thresholds were fitted on.
            "use_tf32": 0,
        }
        providers.insert(0, (CUDA, settings))
    session = onnxruntime.InferenceSession(str(path), options, providers=providers)
    # Otherwise an error on the GPU silently moves the session to the CPU.
    session.disable_fallback()
    return session


def gpu_memory() -> int:
    """The bytes of memory on the first GPU, or 0 without one."""
    device, total = ctypes.c_int(), ctypes.c_size_t()
    with contextlib.suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1")
        if driver.cuInit(0) == 0 and driver.cuDeviceGet(ctypes.byref(device), 0) == 0:
            driver.cuDeviceTotalMem_v2(ctypes.byref(total), device)
    return total.value
