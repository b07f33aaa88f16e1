"""The installation's Ed25519 signature, for evidence manifests and audit checkpoints."""

import hashlib

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_public_key

from protection.vault import keys


def _private_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(keys.get(keys.InstallationKey.SIGNING))


def sign(data: bytes) -> bytes:
    """The raw 64-byte signature, as `openssl pkeyutl -verify -rawin` reads it."""
    return _private_key().sign(data)


def public_key_pem() -> str:
    return _private_key().public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def installation_id() -> str:
    """Names this installation. It stays the same through key rotation and a restore."""
    return key_id(public_key_pem())


def key_id(public_key: str) -> str:
    raw = load_pem_public_key(public_key.encode()).public_bytes(Encoding.Raw, PublicFormat.Raw)
    return hashlib.sha256(raw).hexdigest()[:32]


def verify(data: bytes, signature: bytes, public_key: str | None = None) -> bool:
    """Checks against `public_key`, in PEM, or else against this installation's own."""
    try:
        key = load_pem_public_key((public_key or public_key_pem()).encode())
        if not isinstance(key, Ed25519PublicKey):
            return False
        key.verify(signature, data)
    except (InvalidSignature, UnsupportedAlgorithm, ValueError):
        return False
    return True
