"""What a start makes, and what it leaves unloaded."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import environ
import pytest
from django.core.management import call_command
from django.db import ConnectionHandler, connection, connections

from protection.audit import triggers
from protection.devtools.benchmarks.harness.databases import DatabaseServer
from protection.runtime import first_tables, installation
from tests import material
from tests.whole.server import MANAGE, embedded_environment

TRIGGERS = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type IN ('trigger', 'view') ORDER BY name",
    "postgresql": "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal ORDER BY tgname",
}


@contextmanager
def empty_database(file):
    own = connections["default"]
    with ExitStack() as stack:
        changes = {"NAME": file}
        if own.vendor == "postgresql":
            url = stack.enter_context(DatabaseServer("", os.environ["DATABASE_URL"]).empty_database())
            changes = {"NAME": environ.Env.db_url_config(url)["NAME"]}
        other = ConnectionHandler({"default": own.settings_dict | changes})["default"]
        connections["default"] = stack.enter_context(closing(other))
        stack.callback(connections.__setitem__, "default", own)
        yield


def contents():
    """Without the order of columns and the names that Django makes up, on which nothing depends."""
    look, found = connection.introspection, {}
    with connection.cursor() as cursor:
        # Django's own migration gives that unused table a wider id than its model does.
        for table in set(look.table_names()) - {"auth_group_permissions"}:
            columns = {
                (column.name, column.type_code, column.display_size, column.null_ok, column.default)
                for column in look.get_table_description(cursor, table)
            }
            rules = sorted(str(sorted(rule.items())) for rule in look.get_constraints(cursor, table).values())
            cursor.execute(f"SELECT count(*) FROM {table}")
            found[table] = columns, rules, cursor.fetchone()
        cursor.execute(TRIGGERS[connection.vendor])
        return found | {"triggers": cursor.fetchall()}


def test_a_first_start_makes_exactly_what_the_migrations_make(db, tmp_path):
    with empty_database(tmp_path / "replayed"):
        call_command("migrate", verbosity=0, skip_checks=True)
        replayed = contents()
    with empty_database(tmp_path / "direct"):
        assert first_tables.are_needed()
        installation.migrate()
        assert installation.is_migrated() and not first_tables.are_needed()
        assert contents() == replayed and replayed["triggers"]


def test_an_interrupted_first_start_leaves_the_database_empty(db, tmp_path, monkeypatch):
    def interrupt(_connection):
        raise KeyboardInterrupt

    monkeypatch.setattr(triggers, "install", interrupt)
    with empty_database(tmp_path / "direct"):
        with pytest.raises(KeyboardInterrupt):
            installation.migrate()
        assert first_tables.are_needed()


def test_the_embedded_server_starts_without_the_slow_libraries_that_it_may_never_need(tmp_path):
    program = """
import django, gc, sys
django.setup()
from protection.runtime import embedded
embedded.load_portal()
print(gc.isenabled(), *{"boto3", "openpyxl", "playwright", "redis"} & set(sys.modules))
"""
    settings = embedded_environment(
        tmp_path, DJANGO_SETTINGS_MODULE="protection.settings", PROTECTION_SECRET_KEY=os.urandom(32).hex()
    )
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=settings, cwd=material.ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["True"], done.stderr


def test_secrets_are_made_by_a_user_who_may_not_open_the_data_folder(tmp_path):
    (tmp_path / "data").mkdir(mode=0)
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    command = [*as_a_user, *MANAGE, "make_secrets", ".", "--host", "help.example.org"]
    settings = embedded_environment(tmp_path)
    done = subprocess.run(command, env=settings, cwd=tmp_path, capture_output=True, text=True)
    (tmp_path / "data").rmdir()
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "app.env").exists()


def test_a_command_runs_with_the_garbage_collector_on_and_what_was_loaded_set_aside(tmp_path):
    program = "import gc; print(gc.isenabled(), gc.get_freeze_count() > 0)"
    command = [*MANAGE, "shell", "--no-imports", "--command", program]
    done = subprocess.run(command, env=embedded_environment(tmp_path), capture_output=True, text=True)
    assert done.stdout.split() == ["True", "True"], done.stderr
