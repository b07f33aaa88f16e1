import uuid

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Engaged",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("gear", models.CharField(max_length=16)),
                ("confirmed_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("stream", models.CharField(max_length=64)),
                ("started_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Totals",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("counts", models.JSONField(default=dict)),
                ("pulses", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("queues", models.JSONField(default=list)),
                ("device", models.CharField(blank=True, max_length=16)),
                ("analysers", models.PositiveSmallIntegerField(default=0)),
                ("rates", models.JSONField(default=dict)),
                ("gpus", models.JSONField(default=list)),
                ("memory_free", models.BigIntegerField()),
                ("disk_free", models.BigIntegerField()),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=64)),
                ("queue", models.CharField(max_length=16)),
                ("arguments", models.JSONField(default=dict)),
                ("repeats", models.BooleanField(default=False)),
                ("signature", models.CharField(db_index=True, max_length=64)),
                ("case_id", models.UUIDField(db_index=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("died_at", models.DateTimeField(null=True)),
                ("failure", models.CharField(blank=True, max_length=64)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["queue", "priority", "due_at"], name="jobs_job_queue_bd22a1_idx"),
                    models.Index(
                        condition=models.Q(("lease__isnull", False)), fields=["lease"], name="job_leased"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("repeats", True)), fields=("name",), name="one_repeating_job"
                    )
                ],
            },
        ),
    ]
