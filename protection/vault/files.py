"""Files encrypted under a case key, stored as `cases/<case id>/<random name>`."""

import uuid
from contextlib import suppress
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from protection.vault import keys


def _folder(case_id: UUID) -> str:
    return f"cases/{case_id}"


def put(case_id: UUID, label: str, data: bytes) -> str:
    """Returns the 32-character name to keep in the row. The file opens only under that name and label."""
    name = uuid.uuid4().hex
    sealed = keys.seal(case_id, f"{label}:{name}", data)
    default_storage.save(f"{_folder(case_id)}/{name}", ContentFile(sealed))
    return name


def get(case_id: UUID, label: str, name: str) -> bytes:
    with default_storage.open(f"{_folder(case_id)}/{name}") as file:
        return keys.unseal(case_id, f"{label}:{name}", file.read())


def delete(case_id: UUID, name: str) -> None:
    """Takes effect when the transaction commits, so that a rollback leaves no row without its file."""
    if name:
        transaction.on_commit(lambda: default_storage.delete(f"{_folder(case_id)}/{name}"), robust=True)


def names(case_id: UUID) -> list[str]:
    try:
        return default_storage.listdir(_folder(case_id))[1]
    except FileNotFoundError:
        return []


def delete_all(case_id: UUID) -> None:
    """Takes effect at once, and is safe to repeat."""
    for name in names(case_id):
        default_storage.delete(f"{_folder(case_id)}/{name}")
    with suppress(OSError):
        default_storage.delete(_folder(case_id))
