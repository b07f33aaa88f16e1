"""Writing many crawl rows at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, connections, models, transaction

T = TypeVar("T")

# Under the oldest SQLite limit on a statement's parameters.
CHUNK = 900
_LOCK = int.from_bytes(b"crawl")


@contextmanager
def frontier_lock() -> Iterator[None]:
    """A transaction in which nobody else adds crawl rows or makes them due. Take it before row locks.

    Sources share hosts and media, so bulk writers would otherwise deadlock on PostgreSQL. SQLite has
    one writer in any case.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        yield


def chunks(values: Iterable[T]) -> Iterator[list[T]]:
    listed = list(values)
    for start in range(0, len(listed), CHUNK):
        yield listed[start : start + CHUNK]


def save_all(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    """`bulk_update` builds a CASE for each field and row, which costs more than fetching the page did."""
    if not rows:
        return
    meta, database = rows[0]._meta, connections["default"]
    by_name = {field.name: field for field in meta.concrete_fields}
    fields, quote = [by_name[name] for name in names], database.ops.quote_name
    assignments = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    values = [
        [field.get_db_prep_save(getattr(row, field.attname), database) for field in (*fields, meta.pk)]
        for row in rows
    ]
    with database.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(meta.db_table)} SET {assignments} WHERE id = %s", values)
