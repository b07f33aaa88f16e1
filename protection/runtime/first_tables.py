"""An empty database gets today's tables at once. Replaying every migration takes seconds, and ever more.

A test compares the two ways. A migration that leaves anything but the models' tables needs a line here.
"""

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from protection.audit import triggers


def are_needed() -> bool:
    return not connection.introspection.table_names()


def create() -> None:
    """In one transaction, so an interrupted start leaves the database empty."""
    record = MigrationRecorder.Migration
    migrations = sorted(MigrationLoader(None).graph.nodes)
    models: list[type[Model]] = [record, *apps.get_models()]
    with connection.schema_editor() as editor:
        for model in models:
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        triggers.install(connection)
        record.objects.bulk_create(record(app=app, name=name) for app, name in migrations)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
