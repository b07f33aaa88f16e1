"""What this machine has left."""

import csv
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import psutil
from django.conf import settings

CGROUP = Path("/sys/fs/cgroup")
NVIDIA_SECONDS = 4
_MEBIBYTE = 1024**2


class Gpu(TypedDict):
    """A figure that the driver does not give is None."""

    name: str
    use: float | None
    memory_used: float | None
    memory_total: float | None


def memory_free() -> int:
    """A container's limit counts, if it is the nearer one."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):  # no cgroup, or its limit is "max"
        limit, used = (int((CGROUP / name).read_text()) for name in ("memory.max", "memory.current"))
        figures = dict(line.split() for line in (CGROUP / "memory.stat").read_text().splitlines())
        free = min(free, limit - used + int(figures["active_file"]) + int(figures["inactive_file"]))
    return max(0, free)


def disk_free() -> int:
    folder = settings.WATCHED_DISK
    return shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free


def _number(text: str, unit: float) -> float | None:
    return int(text) * unit if text.isdecimal() else None


def gpus() -> list[Gpu]:
    """As the driver's own program reports them. Without it there are none."""
    fields = "--query-gpu=name,utilization.gpu,memory.used,memory.total"
    try:
        answer = subprocess.run(
            ["nvidia-smi", fields, "--format=csv,noheader,nounits"],
            capture_output=True,
            text=True,
            timeout=NVIDIA_SECONDS,
            check=True,
        )
        return [
            Gpu(
                name=name,
                use=_number(use, 0.01),
                memory_used=_number(used, _MEBIBYTE),
                memory_total=_number(total, _MEBIBYTE),
            )
            for name, use, used, total in csv.reader(answer.stdout.splitlines(), skipinitialspace=True)
        ]
    except (OSError, ValueError, subprocess.SubprocessError):
        return []
