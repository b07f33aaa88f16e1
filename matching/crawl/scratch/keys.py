"""The scratch store's own key, so that crawl workers need no master key."""

import hashlib
import os
import tempfile
from contextlib import suppress

from django.conf import settings

from protection.vault import cipher


def scratch_key() -> bytes:
    if settings.SCRATCH_KEY:
        return hashlib.sha256(settings.SCRATCH_KEY.encode()).digest()
    path = settings.DATA_DIR / "scratch.key"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(cipher.new_key().hex().encode())
            draft.flush()
            # A link appears whole or not at all, so processes that start together agree on one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return hashlib.sha256(path.read_bytes().strip()).digest()
