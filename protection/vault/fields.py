"""Model fields that are encrypted under the key of the row's case.

    note = SealedText("note.text")  # the row has a `case_id`
    name = SealedText("case.name", owner="id")  # the row is the case

The label is part of the stored format: a value opens only under the label that sealed it, so a label
never changes. Values are decrypted when first read, and written by `save` and `bulk_create`.
"""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast
from uuid import UUID

from django.db import models
from django.db.models.query_utils import DeferredAttribute

from protection.vault import keys

T = TypeVar("T")


class Ciphertext(bytes):
    """Marks bytes that are already sealed."""


class _OpensOnRead(DeferredAttribute):
    field: "_Sealed[Any]"

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        value = super().__get__(instance, cls)
        if isinstance(value, Ciphertext):
            plain = keys.unseal(getattr(instance, self.field.owner), self.field.label, value)
            value = instance.__dict__[self.field.attname] = self.field.decode(plain)
        return value

    def __set__(self, instance: Any, value: Any) -> None:
        instance.__dict__[self.field.attname] = value


class _Sealed(models.Field, Generic[T]):
    descriptor_class = _OpensOnRead

    def __init__(self, label: str, *, owner: str = "case_id", **options: Any) -> None:
        self.label = label
        self.owner = owner
        super().__init__(**options)

    if TYPE_CHECKING:

        def __get__(self, instance: Any, owner: Any) -> T: ...  # type: ignore[override]

    def encode(self, value: T) -> bytes:
        raise NotImplementedError

    def decode(self, plain: bytes) -> T:
        raise NotImplementedError

    def deconstruct(self) -> Any:
        name, path, _args, options = super().deconstruct()
        return name, path, [self.label], options | {"owner": self.owner}

    def get_internal_type(self) -> str:
        return "BinaryField"

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Ciphertext | None:
        return None if value is None else Ciphertext(value)

    def pre_save(self, model_instance: models.Model, add: bool) -> Ciphertext | None:
        value = model_instance.__dict__[self.attname]
        if isinstance(value, Ciphertext) or (value is None and self.null):
            return value
        return Ciphertext(keys.seal(getattr(model_instance, self.owner), self.label, self.encode(value)))

    def get_prep_value(self, value: Any) -> bytes | None:
        if value is None:
            return None
        if not isinstance(value, Ciphertext):
            # update(), bulk_update() and filter() would send the value to the database in clear.
            raise TypeError(f"{self.label} is encrypted: write it with save() or bulk_create()")
        return bytes(value)


def open_all(model: type[models.Model], name: str, sealed: Mapping[UUID, Any]) -> dict[UUID, Any]:
    """Opens one field's stored values, by case, without making rows of them. Erased cases are left out."""
    field = cast(_Sealed[Any], model._meta.get_field(name))
    return {owner: field.decode(plain) for owner, plain in keys.unseal_all(field.label, sealed).items()}


class SealedText(_Sealed[str]):
    def encode(self, value: str) -> bytes:
        return value.encode(errors="replace")

    def decode(self, plain: bytes) -> str:
        return plain.decode()


class SealedBytes(_Sealed[bytes]):
    def encode(self, value: bytes) -> bytes:
        return value or b""

    def decode(self, plain: bytes) -> bytes:
        return plain


class SealedJSON(_Sealed[Any]):
    def encode(self, value: Any) -> bytes:
        return json.dumps(value, allow_nan=False).encode()

    def decode(self, plain: bytes) -> Any:
        return json.loads(plain)
