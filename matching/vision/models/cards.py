"""What NVIDIA's driver says about the first GPU, and whether the pinned ONNX Runtime can use it."""

import ctypes
from dataclasses import dataclass

from matching.vision.errors import EngineUnavailable

LEAST_CUDA = 13
# The wheel has machine code for these compute capabilities, and no PTX to compile for others.
# Code for 8.0 also runs on 8.7.
CAPABILITIES = ((7, 5), (8, 0), (8, 6), (8, 7), (8, 9), (9, 0), (12, 0))
REQUIREMENTS = (
    "A GPU needs NVIDIA's driver 580 or later (CUDA 13), and compute capability 7.5, 8.x, 9.0 or 12.0: "
    "from the T4 and RTX 20 to the H200 and RTX 50."
)
_MAJOR_ATTRIBUTE, _MINOR_ATTRIBUTE = 75, 76


@dataclass(frozen=True)
class GraphicsCard:
    name: str
    capability: tuple[int, int]
    memory: int
    # The newest version of CUDA that the driver runs.
    cuda: tuple[int, int]

    def __str__(self) -> str:
        capability, cuda = (f"{major}.{minor}" for major, minor in (self.capability, self.cuda))
        return f"{self.name}, {self.memory / 1024**3:.0f} GB, compute capability {capability}, CUDA {cuda}"

    def check(self) -> None:
        if self.capability not in CAPABILITIES:
            raise EngineUnavailable(f"ONNX Runtime has no code for this card ({self}).")
        if self.cuda[0] < LEAST_CUDA:
            raise EngineUnavailable(f"NVIDIA's driver is too old ({self}).")


def driver() -> ctypes.CDLL | None:
    """Loading it does not yet touch a GPU."""
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def first_card() -> GraphicsCard:
    library = driver()
    if library is None:
        raise EngineUnavailable("NVIDIA's CUDA driver (libcuda.so.1) is not installed.")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(library, function)(*arguments):
            name = ctypes.c_char_p()
            library.cuGetErrorName(status, ctypes.pointer(name))
            raise EngineUnavailable(f"NVIDIA's driver answered {(name.value or b'').decode() or status}.")

    device, version, major, minor = (ctypes.c_int() for _ in range(4))
    memory, name = ctypes.c_size_t(), ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDriverGetVersion", ctypes.pointer(version))
    call("cuDeviceGet", ctypes.pointer(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceGetAttribute", ctypes.pointer(major), _MAJOR_ATTRIBUTE, device)
    call("cuDeviceGetAttribute", ctypes.pointer(minor), _MINOR_ATTRIBUTE, device)
    call("cuDeviceTotalMem_v2", ctypes.pointer(memory), device)
    cuda = version.value // 1000, version.value % 1000 // 10
    return GraphicsCard(name.value.decode(errors="replace"), (major.value, minor.value), memory.value, cuda)
