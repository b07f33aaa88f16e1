"""The master key: 32 bytes in URL-safe base64, from the environment or a private file."""

import base64
import hashlib
import os
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from protection.vault import cipher


class MasterKeyError(ImproperlyConfigured):
    pass


def encode(key: bytes) -> str:
    return base64.urlsafe_b64encode(key).decode()


def decode(text: str) -> bytes:
    try:
        key = base64.urlsafe_b64decode(text.strip() + "==")
    except ValueError:
        key = b""
    if len(key) != cipher.KEY_BYTES:
        raise MasterKeyError("The master key must be 32 random bytes in base64.")
    return key


def identify(key: bytes) -> str:
    """Names a key without giving anything of it away."""
    return hashlib.sha256(b"protection.master" + key).hexdigest()[:16]


def is_available() -> bool:
    return bool(settings.MASTER_KEY) or settings.MASTER_KEY_FILE.exists()


def load() -> bytes:
    if settings.MASTER_KEY:
        return decode(settings.MASTER_KEY)
    file = settings.MASTER_KEY_FILE
    if not file.exists():
        raise MasterKeyError(f"The master key is missing. Put it in {file}, or set PROTECTION_MASTER_KEY.")
    if os.name == "posix" and file.stat().st_mode & 0o077:
        raise MasterKeyError(f"Other users can read the master key. Run: chmod 600 {file}")
    return decode(file.read_text(encoding="utf-8-sig", errors="replace"))


def create() -> None:
    write_private(settings.MASTER_KEY_FILE, encode(cipher.new_key()))


def write_private(file: Path, text: str) -> None:
    """A crash leaves the old contents or the new ones, never a part."""
    partial = file.with_name(file.name + ".partial")
    partial.unlink(missing_ok=True)
    with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as out:
        out.write(text + "\n")
        out.flush()
        os.fsync(out.fileno())
    partial.replace(file)
