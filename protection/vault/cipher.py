"""Authenticated encryption.

Format 1 is the byte 1, a 24-byte salt, then AES-256-GCM ciphertext and tag. Each message has its own key
and nonce, derived from the salt with HKDF-SHA256, so no number of messages wears a key out. The context
is authenticated but not stored: a value opens only in the place for which it was sealed.
"""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

VERSION = b"\x01"
KEY_BYTES = 32
SALT_BYTES = 24
NONCE_BYTES = 12
TAG_BYTES = 16
HEADER_BYTES = len(VERSION) + SALT_BYTES
OVERHEAD_BYTES = HEADER_BYTES + TAG_BYTES


class Unreadable(Exception):
    """The value was changed, moved, or sealed under another key."""


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def _derive(key: bytes, header: bytes) -> tuple[AESGCM, bytes]:
    material = HKDF(SHA256(), KEY_BYTES + NONCE_BYTES, salt=header, info=b"protection.vault").derive(key)
    return AESGCM(material[:KEY_BYTES]), material[KEY_BYTES:]


def seal(key: bytes, plain: bytes, context: str) -> bytes:
    header = VERSION + os.urandom(SALT_BYTES)
    aead, nonce = _derive(key, header)
    return header + aead.encrypt(nonce, plain, context.encode())


def unseal(key: bytes, sealed: bytes, context: str) -> bytes:
    if sealed[:1] != VERSION or len(sealed) < OVERHEAD_BYTES:
        raise Unreadable("not a known format")
    aead, nonce = _derive(key, bytes(sealed[:HEADER_BYTES]))
    try:
        return aead.decrypt(nonce, memoryview(sealed)[HEADER_BYTES:], context.encode())
    except InvalidTag:
        raise Unreadable("wrong key or context, or changed since it was sealed") from None
