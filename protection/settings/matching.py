"""The face models and where they run."""

import os

import platformdirs
import psutil

from protection.settings import environment as env

# A chosen data folder holds everything. Otherwise the demo and the real installation share one download.
CACHE_DIR = env.path("PROTECTION_CACHE_DIR") or (
    env.DATA_DIR / "cache"
    if env.text("PROTECTION_DATA_DIR") and not env.PRACTICE
    else platformdirs.user_cache_path("protection", appauthor=False)
)
MODEL_DIR = env.path("PROTECTION_MODEL_DIR")
EMBEDDER_MANIFEST = env.path("PROTECTION_EMBEDDER_MANIFEST")
CONTENT_MANIFEST = env.path("PROTECTION_CONTENT_MANIFEST")
DEVICE = env.choice("PROTECTION_DEVICE", ["auto", "cpu", "cuda"])


def _share(value: str) -> float:
    if not 0 < float(value) <= 1:
        raise ValueError(value)
    return float(value)


GPU_MEMORY_SHARE = env.parsed("PROTECTION_GPU_MEMORY_SHARE", _share, 0.8, "a number above 0, at most 1")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_GIGABYTES = psutil.virtual_memory().total // 1024**3
# Each analyser works on one core, and with its share of videos and large pictures wants about a gigabyte.
ANALYSERS = env.integer("PROTECTION_ANALYSERS", max(1, min(_CORES, _GIGABYTES)), least=1)

# A video is searched up to the first of these, and then marked as partly searched.
MAX_VIDEO_SECONDS = 60.0 * env.integer("PROTECTION_MAX_VIDEO_MINUTES", 240, least=1)
MAX_VIDEO_BYTES = 1024**2 * env.integer("PROTECTION_MAX_VIDEO_MB", 4096, least=1)

LOOKBACK_DAYS = env.integer("PROTECTION_LOOKBACK_DAYS", 0)
