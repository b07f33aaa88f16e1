"""Writing many crawl rows at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import connection, connections, models, transaction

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


def insert_all(like: models.Model, names: Sequence[str], rows: Sequence[Sequence[int | str | None]]) -> None:
    """Inserts copies of `like` that differ in the named columns, and skips those that exist.

    `bulk_create` prepares every default of every row, which took half of a crawl's time.
    """
    if not rows:
        return
    meta, database = like._meta, connections["default"]
    shared = [field for field in meta.concrete_fields if field.column not in names and not field.primary_key]
    values = [field.get_db_prep_save(getattr(like, field.attname), database) for field in shared]
    columns = [database.ops.quote_name(str(name)) for name in (*names, *(field.column for field in shared))]
    statement = f"INSERT INTO {database.ops.quote_name(meta.db_table)} ({', '.join(columns)})"
    statement += f" VALUES ({', '.join(['%s'] * len(columns))}) ON CONFLICT DO NOTHING"
    with database.cursor() as cursor:
        cursor.executemany(statement, [(*row, *values) for row in rows])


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
