"""Where fetched media waits for analysis: bounded, encrypted, and safe to lose."""

import functools
from pathlib import Path

from django.conf import settings
from django.utils.module_loading import import_string

from matching.crawl.scratch.backends import Backend, Full
from matching.crawl.scratch.items import Area, Lost, Scratch
from matching.crawl.scratch.keys import scratch_key

__all__ = ["Area", "Backend", "Full", "Lost", "Scratch", "store"]


def store() -> Scratch:
    return _store(settings.SCRATCH_BACKEND, settings.SCRATCH_DIR, settings.SCRATCH_BYTES)


@functools.lru_cache(maxsize=1)
def _store(backend: str, _folder: Path, capacity: int) -> Scratch:
    return Scratch(import_string(backend)(), scratch_key(), capacity)
