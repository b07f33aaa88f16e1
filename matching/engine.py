"""This process's pool of analysers: the only way in which untrusted media is opened."""

import atexit
import threading

from django.conf import settings

from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig

_lock = threading.Lock()
_pools: dict[VisionConfig, Analyser] = {}


def vision_config() -> VisionConfig:
    return VisionConfig(
        cache_dir=settings.CACHE_DIR,
        model_dir=settings.MODEL_DIR,
        device=settings.DEVICE,
        embedder_manifest=settings.EMBEDDER_MANIFEST,
        content_manifest=settings.CONTENT_MANIFEST,
        gpu_memory_share=settings.GPU_MEMORY_SHARE,
        max_video_seconds=settings.MAX_VIDEO_SECONDS,
        max_video_bytes=settings.MAX_VIDEO_BYTES,
    )


def analyser() -> Analyser:
    config = vision_config()
    with _lock:
        if config not in _pools:
            _pools[config] = Analyser(config, workers=settings.ANALYSERS)
        return _pools[config]


@atexit.register
def close() -> None:
    with _lock:
        while _pools:
            _pools.popitem()[1].close()
