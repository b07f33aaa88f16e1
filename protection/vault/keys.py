"""One random key for each case and a few for the installation, all wrapped by the master key."""

import hmac
import time
from collections.abc import Iterable
from enum import StrEnum
from uuid import UUID

from django.db import connection, transaction

from protection.vault import cipher, master
from protection.vault.models import WrappedKey

# A page reads many values of one case. The cache is short because another process may erase that case.
CACHE_SECONDS = 10


class InstallationKey(StrEnum):
    LOOKUP = "lookup"
    SIGNING = "signing"
    STAFF = "staff"


Owner = UUID | InstallationKey


class KeyDestroyed(Exception):
    """The case was erased."""


_cache: dict[str, tuple[bytes, float]] = {}


def create(owner: Owner) -> None:
    master_key = master.load()
    wrapped = cipher.seal(master_key, cipher.new_key(), f"key:{owner}")
    WrappedKey.objects.get_or_create(
        name=str(owner), defaults={"wrapped": wrapped, "master_id": master.identify(master_key)}
    )


def ensure_installation_keys() -> None:
    """Also proves that the master key is the one that this database was made with."""
    for owner in InstallationKey:
        create(owner)
        get(owner)


def preload(owners: Iterable[Owner]) -> dict[str, bytes]:
    """Reads many keys in one query. Call it before showing a list that spans cases."""
    now = time.monotonic()
    for name, (_key, expires) in list(_cache.items()):
        if expires <= now:
            _cache.pop(name, None)
    rows = list(WrappedKey.objects.filter(name__in={str(owner) for owner in owners}))
    master_key = master.load()
    if any(row.master_id != master.identify(master_key) for row in rows):
        raise master.MasterKeyError("This master key is not the one that the database was encrypted with.")
    found = {row.name: cipher.unseal(master_key, bytes(row.wrapped), f"key:{row.name}") for row in rows}
    _cache.update({name: (key, now + CACHE_SECONDS) for name, key in found.items()})
    return found


def get(owner: Owner) -> bytes:
    cached = _cache.get(str(owner))
    if cached and cached[1] > time.monotonic():
        return cached[0]
    try:
        return preload([owner])[str(owner)]
    except KeyError:
        raise KeyDestroyed(str(owner)) from None


def destroy(case_id: UUID) -> None:
    """Makes everything sealed for the case unreadable, wherever a copy of it lies."""
    WrappedKey.objects.filter(name=str(case_id)).delete()
    _cache.pop(str(case_id), None)
    transaction.on_commit(_flush_traces)


def _flush_traces() -> None:
    clear_cache()
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # secure_delete wipes the page, but the write-ahead log still holds its older versions.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def clear_cache() -> None:
    _cache.clear()


def seal(owner: Owner, label: str, plain: bytes) -> bytes:
    return cipher.seal(get(owner), plain, f"{owner}:{label}")


def unseal(owner: Owner, label: str, sealed: bytes) -> bytes:
    return cipher.unseal(get(owner), sealed, f"{owner}:{label}")


def lookup_hash(purpose: str, value: str) -> str:
    """Lets a secret value be found by equality. Hashes made for different purposes cannot be joined."""
    message = f"{purpose}\0{value}".encode(errors="surrogatepass")
    return hmac.digest(get(InstallationKey.LOOKUP), message, "sha256").hex()
