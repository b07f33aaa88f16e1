"""The PostgreSQL role of the crawl and browser workers, which face hostile sites.

It reaches the crawl's tables and its own jobs. It cannot read a case, approve a source, lift a bar or
queue work for a worker that holds the master key.
"""

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import ProgrammingError, connection, transaction
from django.db.models import Model
from psycopg import sql

from matching.crawl.models import Barred, Source
from matching.crawl.visits.recording import SOURCE_FIELDS
from protection.jobs.models import CurrentGear, Job, Lease, Queue, Totals, Worker

QUEUES = (Queue.CRAWL, Queue.BROWSER)
POLICY = "crawler_own_jobs"
# A source's progress. Its address, state and terms are a supervisor's to change.
SOURCE_COLUMNS = (*Source.LEDGER_FIELDS, *SOURCE_FIELDS, "passes", "pass_started_at", "last_pass_at")
_ALL = "SELECT, INSERT, UPDATE, DELETE"


def name() -> str:
    """Roles belong to the whole server, so each database has its own."""
    return f"{connection.settings_dict['NAME']}_crawler"


def rights() -> dict[str, str]:
    """For each table that the role may use, how."""
    writable: list[type[Model]] = [*apps.get_app_config("crawl").get_models(), Job, Lease, Totals, Worker]
    return {model._meta.db_table: _ALL for model in writable} | {
        Source._meta.db_table: f"SELECT, UPDATE ({', '.join(SOURCE_COLUMNS)})",
        Barred._meta.db_table: "SELECT",
        CurrentGear._meta.db_table: "SELECT",
        "django_migrations": "SELECT",
    }


def _run(statement: str, **parts: sql.Composable) -> list[tuple[object, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql.SQL(statement).format(role=sql.Identifier(name()), **parts).as_string())
        return cursor.fetchall() if cursor.description else []


def exists() -> bool:
    return bool(_run("SELECT 1 FROM pg_roles WHERE rolname = {name}", name=sql.Literal(name())))


def ensure() -> None:
    """Makes the role if a password is set for it. One made by hand is given its rights too."""
    if settings.CRAWLER_PASSWORD:
        _set_password()
    if exists():
        _grant()


def _set_password() -> None:
    verb = "ALTER" if exists() else "CREATE"
    # Hashed here, so that the server's log cannot show it.
    hashed = connection.connection.pgconn.encrypt_password(
        settings.CRAWLER_PASSWORD.encode(), name().encode(), b"scram-sha-256"
    )
    try:
        _run(verb + " ROLE {role} LOGIN PASSWORD {password}", password=sql.Literal(hashed.decode()))
    except ProgrammingError:
        raise ImproperlyConfigured(
            f"This database user may not manage the role {name()}. Give it CREATEROLE, or make the role "
            "by hand and unset PROTECTION_CRAWLER_PASSWORD."
        ) from None


@transaction.atomic
def _grant() -> None:
    schema = sql.Identifier(str(_run("SELECT current_schema()")[0][0]))
    _run("REVOKE ALL ON ALL TABLES IN SCHEMA {schema} FROM {role}", schema=schema)
    _run("GRANT USAGE ON SCHEMA {schema} TO {role}", schema=schema)
    for table, allowed in rights().items():
        _run(f"GRANT {allowed} ON {{table}} TO {{role}}", table=sql.Identifier(table))
    # Changing a policy locks the whole table, so it is done only once. The table's owner is not bound by it.
    if not _run("SELECT 1 FROM pg_policies WHERE policyname = {policy}", policy=sql.Literal(POLICY)):
        jobs, queues = sql.Identifier(Job._meta.db_table), sql.Literal([str(queue) for queue in QUEUES])
        _run("ALTER TABLE {jobs} ENABLE ROW LEVEL SECURITY", jobs=jobs)
        _run(
            "CREATE POLICY {policy} ON {jobs} USING (current_user <> {name} OR queue = ANY ({queues}))",
            policy=sql.Identifier(POLICY),
            jobs=jobs,
            name=sql.Literal(name()),
            queues=queues,
        )
