import gc
import json
import re
import zlib
from functools import cache
from importlib import import_module

import pytest
from django.conf import settings
from django.db import connection
from django.utils import translation

from matching.models import Search
from protection.audit import triggers
from protection.core import buckets
from protection.devtools import translations
from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from protection.vault import keys

pytest_plugins = [
    "tests.staff",
    "tests.browser",
    "tests.mail",
    "tests.dovecot",
    "tests.matching.scenery",
    "tests.skips",
]


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        for label in translations.APPS:
            translations.Catalogue(label).compile()


def _uses_database(test):
    return test.get_closest_marker("django_db") or {"db", "transactional_db"} & set(test.fixturenames)


def _differs_by_database(test):
    near_the_database = test.path.parent.name in ("lookback", "jobs", "audit", "vault")
    return near_the_database or test.get_closest_marker("races") or _names_a_database(test.path)


@cache
def _names_a_database(path):
    return re.search("POSTGRES|connection.vendor", path.read_text()) is not None


def _is_in_the_sample(test):
    """A fixed third."""
    return zlib.crc32(test.originalname.encode()) % 3 == 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    met = set()
    for test in filter(_uses_database, items):
        test.add_marker("services")
        function = test.path, test.originalname
        is_spare = not _differs_by_database(test) and (function in met or not _is_in_the_sample(test))
        if is_spare or "chromium" in test.fixturenames:
            test.add_marker("repeat")
        met.add(function)
    # The longest go first, so that no process is left with one at the end.
    items.sort(key=lambda test: test.path.parent.name != "whole")


def pytest_collection_finish():
    # A view that was first imported while a test had changed a constant would keep the changed value.
    import_module(settings.ROOT_URLCONF)
    # All that is loaded by now lives to the end, so the garbage collector need not walk it again and again.
    gc.freeze()


def _empty(address):
    buckets.ensure(address)
    buckets.resource(address).Bucket(address.bucket).objects.delete()


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    """Lets Django empty the tables after a transactional test, which the audit triggers would refuse."""
    flush = type(connection.ops).execute_sql_flush

    def flush_past_the_triggers(operations, statements):
        triggers.remove(operations.connection)
        flush(operations, statements)
        triggers.install(operations.connection)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(connection.ops), "execute_sql_flush", flush_past_the_triggers)
        # It would make Django's permission rows again after each test, which is slow, and nothing reads them.
        patch.setattr("django.core.management.commands.flush.emit_post_migrate_signal", lambda *_: None)
        yield


@pytest.fixture(autouse=True)
def _fresh_installation(request):
    translation.deactivate()
    keys.clear_cache()
    if _uses_database(request.node):
        for address in filter(None, [settings.FILES_BUCKET, settings.SCRATCH_BUCKET]):
            _empty(address)
        request.getfixturevalue("_django_db_helper")
        keys.ensure_installation_keys()
        # Test pictures are drawn, so the installation is calibrated for drawn people, as the demo is.
        drawn = DRAWN_CALIBRATION.read_text()
        Search.objects.update_or_create(
            pk=1, defaults={"calibration": drawn, "model_id": json.loads(drawn)["model_id"]}
        )
