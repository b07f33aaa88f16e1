"""The database and the kernel really refuse these writes, under limits that end with each test."""

import resource
from contextlib import contextmanager

import pytest
from django.db import connection

from protection.jobs import disk_space
from protection.operations import incidents, readiness
from protection.operations.readings import machine
from protection.staff.models import Staff
from tests.ledger import drain
from tests.staff import api_as

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def full_database(*tables):
    """The next row for one of these tables needs more pages than the database may have."""
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite can be given a size")
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(
                f"CREATE TEMP TRIGGER fill_{table} BEFORE INSERT ON {table} "
                "BEGIN UPDATE django_migrations SET name = zeroblob(1000000); END"
            )
        cursor.execute("PRAGMA max_page_count = 1")
    try:
        yield
    finally:
        connection.close()


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch):
    monkeypatch.setattr(readiness, "FRESH_SECONDS", 0)
    monkeypatch.setattr(readiness, "_fresh_until", 0)
    monkeypatch.setattr(disk_space, "_refused_at", disk_space._refused_at)


def test_a_full_disk_is_explained_to_clients_and_scripts(client, caseworker):
    script = api_as(caseworker)
    client.raise_request_exception = script.raise_request_exception = False
    with full_database("cases_draft", "audit_entry"):
        form = client.post("/intake/", {"adult": "yes", "minor_in_images": "no"})
        listing = script.get("/api/v1/cases/")
    assert form.status_code == 503 and "your last step was not kept" in form.text
    assert (listing.status_code, listing.json()["code"]) == (503, "disk_full")


def test_a_server_that_cannot_write_is_not_ready(client, settings):
    if settings.FILES_BUCKET:
        pytest.skip("its data is on other servers")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (disk_space.PROBE_BYTES // 2, limits[1]))
    try:
        answer = client.get("/readyz")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert answer.status_code == 503
    assert answer.json() == {"status": "unavailable", "database": False, "broker": True, "files": False}
    assert client.get("/readyz").status_code == 200


def test_admins_are_mailed_once_even_if_the_warning_cannot_be_stored(
    admin, settings, mailoutbox, monkeypatch
):
    settings.EMAIL_HOST = "mail.invalid"
    Staff.objects.update(email="admin@organisation.invalid")
    monkeypatch.setattr(machine, "disk_free", lambda: 0)
    with full_database("operations_incident"):
        incidents.watch()
        incidents.watch()
        assert len(mailoutbox) == 1
    incidents.watch()
    drain("jobs.casework")
    assert [mail.subject for mail in mailoutbox] == ["[Protection] The disk is nearly full"]
