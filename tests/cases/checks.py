"""Assertions that several test files make."""

from contextlib import contextmanager

import pytest
from django.conf import settings
from django.db import connection

from protection.core import buckets
from protection.core.refusals import Refused


@contextmanager
def refused(code):
    with pytest.raises(Refused) as caught:
        yield
    assert caught.value.code == code


def everything_stored():
    """Every value in every table, and every stored file."""
    found = [file.read_bytes() for file in (settings.DATA_DIR / "files").rglob("*") if file.is_file()]
    if address := settings.FILES_BUCKET:
        stored = buckets.resource(address).Bucket(address.bucket).objects.all()
        found += [each.get()["Body"].read() for each in stored]
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            for value in (value for row in cursor.fetchall() for value in row):
                found.append(bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode())
    return b"\n".join(found)
