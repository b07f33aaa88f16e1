"""Table rows as compressed JSON that any database can take. Encrypted values stay as they are."""

import base64
import json
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.apps.registry import Apps
from django.db import connection, models
from django.utils.duration import duration_iso_string

# Sessions must not outlive a restore, and Django makes the rows of the other two by itself.
LEFT_OUT = {"sessions", "contenttypes", "auth"}
# A row may hold a picture, so few are in memory at once.
BATCH = 200


def tables(apps: Apps) -> list[type[models.Model]]:
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.app_label not in LEFT_OUT
    ]


def _plain(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, date | time | UUID | Decimal):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def dump(model: type[models.Model]) -> Iterator[bytes]:
    columns = [field.attname for field in model._meta.local_concrete_fields if not field.generated]
    ordered = model._base_manager.order_by("pk").values_list("pk", *columns)
    batch = list(ordered[:BATCH])
    while batch:
        table = {"columns": columns, "rows": [row[1:] for row in batch]}
        yield zlib.compress(json.dumps(table, default=_plain).encode(), 1)
        batch = list(ordered.filter(pk__gt=batch[-1][0])[:BATCH])


def _stored(field: Any, value: Any) -> Any:
    kind = field.get_internal_type()
    if kind == "JSONField" and not field.null:  # where None stands for JSON's null
        return connection.ops.adapt_json_value(value, field.encoder)
    if value is None:
        return None
    if kind == "BinaryField":
        return base64.b64decode(value)
    return field.get_db_prep_save(field.to_python(value), connection)


def load(model: type[models.Model], body: bytes) -> None:
    """Plain SQL, because saving a model would set its automatic dates to today."""
    table = json.loads(zlib.decompress(body))
    by_name = {field.attname: field for field in model._meta.local_concrete_fields}
    fields = [by_name[name] for name in table["columns"]]
    quote = connection.ops.quote_name
    names, places = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({places})",
            [list(map(_stored, fields, row)) for row in table["rows"]],
        )
