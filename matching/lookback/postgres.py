"""The production look-back index: a pgvector table for each model, with a partition for each day.

The tables are made on first use and not by a migration, so an installation without look-back never
needs the extension. They have no approximate index, because those drop matches silently.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from django.db import DatabaseError, connection, transaction
from numpy.typing import ArrayLike
from pgvector import HalfVector

from matching.lookback.index import (
    Day,
    IndexHit,
    IndexUnusable,
    Query,
    best_of_each_url,
    checked_faces,
    checked_model_id,
)
from matching.vision.faces.calibration import Calibration
from matching.vision.results import Vector

# The number is the version of the layout.
PREFIX = "lookback1_"
# Twice what rounding to half precision can move a unit vector by.
HALF_ERROR = 2.0**-10
# Any number that no other advisory lock in the database uses.
LAYOUT_LOCK = 0x6C6F6F6B


@dataclass(frozen=True)
class _Table:
    """Its names hold only letters, digits and underscores, so they are safe to write into SQL."""

    name: str
    model_id: str
    dimension: int
    days: tuple[date, ...]

    def partition(self, day: date) -> str:
        return f"{self.name}_{day.isoformat().replace('-', '')}"


class DayPartitions:
    """A `FaceIndex` in the default database. Its writes join the caller's transaction."""

    def add(self, model_id: str, faces: Sequence[tuple[str, Vector]], day: date) -> None:
        if not faces:
            return
        urls, vectors = checked_faces(faces)
        dimension = vectors.shape[1]
        table = _table(model_id)
        if table is None or day not in table.days:
            table = _make(model_id, dimension, day)
        if table.dimension != dimension:
            raise ValueError(f"The model {model_id} has vectors of {table.dimension} numbers.")
        statement = f"COPY {table.partition(day)} (url, vector) FROM STDIN (FORMAT binary)"
        with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
            # Both columns are already in their binary forms.
            copy.set_types(["bytea", "bytea"])
            for url, halves in zip(urls, vectors.astype(np.float16), strict=True):
                copy.write_row((url, HalfVector(halves).to_binary()))

    def search(
        self, calibration: Calibration, references: ArrayLike, threshold: float, since: date = date.min
    ) -> list[IndexHit]:
        query = Query(calibration, references, threshold)
        table = _table(query.model_id)
        if table is None or not len(query.references):
            return []
        query.check_dimension(table.dimension)
        values: dict[str, Any] = {
            "since": since,
            "mean": _literal(query.mean),
            "threshold": threshold - HALF_ERROR / query.least_length,
        }
        near, scores = [], []
        for n, reference in enumerate(query.references):
            values[f"reference{n}"] = _literal(reference)
            values[f"least{n}"] = float(query.least_products[n]) - 2 * HALF_ERROR
            near.append(f"inner_product(vector, %(reference{n})s::halfvec) >= %(least{n})s")
            scores.append(f"1 - cosine_distance(vector::vector - %(mean)s::vector, %(reference{n})s::vector)")
        score = f"greatest({', '.join(scores)})"
        rows = _run(
            f"SELECT url, day, {score} FROM {table.name} WHERE day >= %(since)s"
            f" AND CASE WHEN {' OR '.join(near)} THEN {score} >= %(threshold)s END",
            values,
        )
        return best_of_each_url(IndexHit(*row) for row in rows)

    def days(self) -> list[Day]:
        """Counting reads every row, so this takes about as long as a search."""
        return [
            Day(
                table.model_id,
                day,
                *_run(f"SELECT count(*), pg_total_relation_size('{name}') FROM {name}")[0],
            )
            for table in _tables()
            for day in table.days
            for name in [table.partition(day)]
        ]

    def expire(self, before: date) -> None:
        _drop([table.partition(day) for table in _tables() for day in table.days if day < before])

    def delete_all(self) -> None:
        _drop([table.name for table in _tables()])


def _run(statement: str, values: Any = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def _literal(vector: np.ndarray) -> str:
    return str(vector.tolist())


def _name(model_id: str) -> str:
    return PREFIX + hashlib.sha256(checked_model_id(model_id).encode()).hexdigest()[:16]


def _tables() -> list[_Table]:
    rows = _run(
        """
        SELECT parent.relname, obj_description(parent.oid, 'pg_class'), atttypmod, ARRAY(
            SELECT right(child.relname, 8) FROM pg_inherits JOIN pg_class child ON child.oid = inhrelid
            WHERE inhparent = parent.oid ORDER BY 1
        )
        FROM pg_class parent JOIN pg_attribute ON attrelid = parent.oid AND attname = 'vector'
        WHERE parent.relkind = 'p' AND parent.relname ~ %s AND pg_table_is_visible(parent.oid)
        ORDER BY 2
        """,
        [f"^{PREFIX}[0-9a-f]{{16}}$"],
    )
    return [
        _Table(name, model, size, tuple(map(date.fromisoformat, days))) for name, model, size, days in rows
    ]


def _table(model_id: str) -> _Table | None:
    name = _name(model_id)
    return next((table for table in _tables() if table.name == name), None)


@transaction.atomic
def _make(model_id: str, dimension: int, day: date) -> _Table:
    _run("SELECT pg_advisory_xact_lock(%s)", [LAYOUT_LOCK])
    table = _table(model_id)
    if table is None:
        table = _Table(_name(model_id), model_id, dimension, ())
        _require_extension()
        _run(
            f"CREATE TABLE {table.name} (day date NOT NULL, vector halfvec({dimension}) NOT NULL,"
            " url text NOT NULL) PARTITION BY LIST (day)"
        )
        _run(f"COMMENT ON TABLE {table.name} IS '{model_id}'")
    if day not in table.days:
        partition = table.partition(day)
        # Unlike CREATE TABLE ... PARTITION OF, attaching does not wait for running searches.
        _run(f"CREATE TABLE {partition} (LIKE {table.name})")
        _run(f"ALTER TABLE {partition} ALTER day SET DEFAULT '{day.isoformat()}'")
        _run(f"ALTER TABLE {table.name} ATTACH PARTITION {partition} FOR VALUES IN ('{day.isoformat()}')")
    return table


def _require_extension() -> None:
    try:
        _run("CREATE EXTENSION IF NOT EXISTS vector")
        _run("SELECT '[1]'::halfvec")
    except DatabaseError as error:
        raise IndexUnusable(
            "Look-back on PostgreSQL needs pgvector 0.7 or later. Install it and run CREATE EXTENSION vector"
            " in this database as a superuser, or set PROTECTION_LOOKBACK_DAYS to 0."
        ) from error


def _drop(names: list[str]) -> None:
    if names:
        with transaction.atomic():
            _run("SELECT pg_advisory_xact_lock(%s)", [LAYOUT_LOCK])
            _run(f"DROP TABLE IF EXISTS {', '.join(names)}")
