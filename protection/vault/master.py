"""The master key: 32 bytes in URL-safe base64, from the environment or a private file."""

import base64
import hashlib
import os
import secrets
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from protection.documents.text import UNICODE
from protection.documents.text import decode as decode_text
from protection.vault import cipher

# 32 random bytes hold about 30 different values. A made-up key holds few.
LEAST_VARIETY = 18


class MasterKeyError(ImproperlyConfigured):
    pass


def encode(key: bytes) -> str:
    return base64.urlsafe_b64encode(key).decode()


def decode(text: str) -> bytes:
    try:
        key = base64.urlsafe_b64decode(text.strip() + "==")
    except ValueError:
        key = b""
    if len(key) != cipher.KEY_BYTES or len(set(key)) < LEAST_VARIETY:
        raise MasterKeyError("The master key must be 32 random bytes in base64.")
    return key


def identify(key: bytes) -> str:
    """Names a key without giving anything of it away."""
    return hashlib.sha256(b"protection.master" + key).hexdigest()[:16]


def is_available() -> bool:
    return bool(settings.MASTER_KEY) or settings.MASTER_KEY_FILE.exists()


def read_file(file: Path) -> list[bytes]:
    return parse(decode_text(file.read_bytes(), UNICODE) or "")


def parse(text: str) -> list[bytes]:
    return [decode(part) for part in text.replace(",", " ").split() or [""]]


def ring() -> list[bytes]:
    """The key that wraps new keys, then any older ones that a rotation has yet to finish with."""
    if settings.MASTER_KEY:
        return parse(settings.MASTER_KEY)
    file = settings.MASTER_KEY_FILE
    if not file.exists():
        raise MasterKeyError(f"The master key is missing. Put it in {file}, or set PROTECTION_MASTER_KEY.")
    if os.name == "posix" and file.stat().st_mode & 0o077:
        raise MasterKeyError(f"Other users can read the master key. Run: chmod 600 {file}")
    return read_file(file)


def load() -> bytes:
    return ring()[0]


def by_id() -> dict[str, bytes]:
    return {identify(key): key for key in ring()}


def create() -> None:
    write_private(settings.MASTER_KEY_FILE, encode(cipher.new_key()))


def write_private(file: Path, text: str) -> None:
    """A crash leaves the old contents or the new ones, never a part."""
    partial = file.with_name(f"{file.name}.{secrets.token_hex(4)}.partial")
    with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as out:
        out.write(text + "\n")
        out.flush()
        os.fsync(out.fileno())
    move_into_place(partial, file)


def move_into_place(partial: Path, file: Path) -> None:
    """Also syncs the folder, without which a power cut could undo the move."""
    partial.replace(file)
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
