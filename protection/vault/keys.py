"""One random key for each case and a few for the installation, all wrapped by the master key."""

import hmac
import time
from collections.abc import Iterable, Mapping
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


def wrap(row: WrappedKey, key: bytes, master_key: bytes) -> WrappedKey:
    row.wrapped, row.master_id = cipher.seal(master_key, key, f"key:{row.name}"), master.identify(master_key)
    return row


def _unwrap(name: str, wrapped: bytes | memoryview, master_id: str, masters: dict[str, bytes]) -> bytes:
    if master_id not in masters:
        raise master.MasterKeyError("This master key is not the one that the database was encrypted with.")
    return cipher.unseal(masters[master_id], bytes(wrapped), f"key:{name}")


def unwrap(row: WrappedKey, masters: dict[str, bytes]) -> bytes:
    return _unwrap(row.name, row.wrapped, row.master_id, masters)


def create(owner: Owner) -> None:
    key, master_key = cipher.new_key(), master.load()
    row = wrap(WrappedKey(name=str(owner)), key, master_key)
    with transaction.atomic():
        _row, made = WrappedKey.objects.get_or_create(
            name=row.name, defaults={"wrapped": row.wrapped, "master_id": row.master_id}
        )
        # A rotation that began before the insert may have missed this row. A later one waits for it.
        if made and (newest := master.load()) != master_key:
            wrap(row, key, newest).save()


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
    masters = master.by_id()
    wanted = WrappedKey.objects.filter(name__in={str(owner) for owner in owners})
    rows = list(wanted.values_list("name", "wrapped", "master_id"))
    if any(master_id not in masters for _name, _wrapped, master_id in rows):
        masters = master.by_id()  # a rotation may have run between the two reads
    found = {name: _unwrap(name, wrapped, master_id, masters) for name, wrapped, master_id in rows}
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
    transaction.on_commit(flush_traces)


def flush_traces() -> None:
    """Call it after a key was destroyed or wrapped anew."""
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


def unseal_all(label: str, sealed: Mapping[UUID, bytes]) -> dict[UUID, bytes]:
    """One value of each of many cases. Those whose key was destroyed meanwhile are left out."""
    found = preload(sealed)
    return {
        owner: cipher.unseal(found[name], value, f"{name}:{label}")
        for owner, value in sealed.items()
        if (name := str(owner)) in found
    }


def lookup_hash(purpose: str, value: str) -> str:
    """Lets a secret value be found by equality. Hashes made for different purposes cannot be joined."""
    message = f"{purpose}\0{value}".encode(errors="surrogatepass")
    return hmac.digest(get(InstallationKey.LOOKUP), message, "sha256").hex()
