import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Barred",
            fields=[
                ("key", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="ModelUse",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("calls", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("url", models.TextField()),
                ("key", models.BigIntegerField(unique=True)),
                ("site", models.CharField(db_index=True, max_length=270)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Awaiting approval"),
                            ("active", "Active"),
                            ("paused", "Paused"),
                            ("declined", "Declined"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("approved_by", models.CharField(blank=True, max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("requests_per_second", models.FloatField(default=1)),
                ("revisit_hours", models.PositiveIntegerField(default=24)),
                ("max_pages", models.PositiveIntegerField(default=500000)),
                ("within_path", models.BooleanField(default=False)),
                ("robots_override_reason", models.TextField(blank=True)),
                ("cookie", models.TextField(blank=True)),
                (
                    "health",
                    models.CharField(
                        choices=[
                            ("unknown", "Not visited yet"),
                            ("good", "Working"),
                            ("empty", "No pictures found"),
                            ("errors", "Many errors"),
                            ("unreachable", "Cannot be reached"),
                            ("moved", "Moved to another site"),
                            ("robots", "Closed by robots.txt"),
                            ("login", "Behind a login"),
                            ("captcha", "Behind a CAPTCHA"),
                            ("blocked", "Blocks us"),
                            ("enter_screen", "Behind an entry screen"),
                            ("needs_browser", "May need a browser"),
                        ],
                        default="unknown",
                        max_length=16,
                    ),
                ),
                ("passes", models.PositiveIntegerField(default=0)),
                ("pass_started_at", models.DateTimeField(null=True)),
                ("last_pass_at", models.DateTimeField(null=True)),
                ("pages_known", models.PositiveIntegerField(default=0)),
                ("media_found", models.PositiveIntegerField(default=0)),
                ("requests", models.BigIntegerField(default=0)),
                ("bytes_fetched", models.BigIntegerField(default=0)),
                ("links_skipped", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("name", models.CharField(max_length=270, unique=True)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("robots", models.TextField(blank=True)),
                ("robots_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="host_due"
                    ),
                    models.Index(
                        condition=models.Q(("lease__isnull", False)), fields=["lease"], name="host_leased"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("key", models.BigIntegerField()),
                ("url", models.TextField()),
                ("final_url", models.TextField(blank=True)),
                (
                    "role",
                    models.SmallIntegerField(
                        choices=[(0, "Page"), (1, "Listing"), (2, "Frame"), (3, "Stylesheet"), (4, "File")],
                        default=0,
                    ),
                ),
                ("tier", models.SmallIntegerField(choices=[(0, "Http"), (1, "Browser")], default=0)),
                ("depth", models.SmallIntegerField(default=0)),
                ("shape", models.CharField(max_length=120)),
                ("via", models.CharField(blank=True, max_length=120)),
                ("fetched_at", models.DateTimeField(null=True)),
                ("problem", models.CharField(blank=True, max_length=32)),
                ("etag", models.TextField(blank=True)),
                ("last_modified", models.TextField(blank=True)),
                ("digest", models.BigIntegerField(null=True)),
                ("unchanged", models.PositiveSmallIntegerField(default=0)),
                ("next_pass", models.PositiveIntegerField(default=0)),
                ("has_content", models.BooleanField(default=False)),
                ("needs_browser", models.BooleanField(default=False)),
                (
                    "host",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pages",
                        to="crawl.host",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawl.page",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="crawl.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Media",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("key", models.BigIntegerField(unique=True)),
                ("url", models.TextField()),
                ("kind", models.CharField(max_length=5)),
                (
                    "stage",
                    models.SmallIntegerField(
                        choices=[(0, "Fetch"), (1, "Image"), (2, "Video"), (3, "Analysed"), (4, "Failed")],
                        default=0,
                    ),
                ),
                ("problem", models.CharField(blank=True, max_length=32)),
                ("scratch", models.CharField(blank=True, max_length=48)),
                ("size", models.BigIntegerField(default=0)),
                ("cut_short", models.BooleanField(default=False)),
                ("losses", models.PositiveSmallIntegerField(default=0)),
                ("resume_at", models.FloatField(default=0)),
                ("resume_generation", models.BigIntegerField(null=True)),
                ("resume_faces", models.PositiveIntegerField(default=0)),
                ("analysed_at", models.DateTimeField(null=True)),
                ("generation", models.BigIntegerField(null=True)),
                ("faces", models.PositiveIntegerField(default=0)),
                ("fingerprint", models.BinaryField(default=bytes)),
                ("partly_searched", models.BooleanField(default=False)),
                (
                    "host",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="media",
                        to="crawl.host",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawl.page",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="media",
                        to="crawl.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "frame",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crawl.page",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="crawl.page"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("frame", "page"), name="embedding_once")],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                (
                    "media",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="crawl.media",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="crawl.page",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="sighting_due"
                    ),
                    models.Index(
                        condition=models.Q(("lease__isnull", False)), fields=["lease"], name="sighting_leased"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("media", "page"), name="sighting_once")],
            },
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField()),
                ("interface", models.PositiveSmallIntegerField(default=1)),
                (
                    "language",
                    models.CharField(choices=[("python", "Python"), ("css", "CSS selectors")], max_length=8),
                ),
                ("code", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Awaiting approval"),
                            ("active", "In use"),
                            ("retired", "Not in use"),
                            ("failed", "Did not pass"),
                        ],
                        max_length=16,
                    ),
                ),
                ("author", models.CharField(max_length=150)),
                ("by_model", models.BooleanField(default=False)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("trial", models.JSONField(default=list)),
                ("approved_by", models.CharField(blank=True, max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("misses", models.PositiveIntegerField(default=0)),
                ("needs_repair", models.BooleanField(default=False)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="skills", to="crawl.source"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("source", "version"), name="skill_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("state", "active")), fields=("source",), name="one_active_skill"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Shape",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                ("barren", models.PositiveIntegerField(default=0)),
                ("last_media", models.BigIntegerField(default=0)),
                ("renders", models.PositiveIntegerField(default=0)),
                ("renders_paid", models.PositiveIntegerField(default=0)),
                ("skill_paid", models.BooleanField(default=False)),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shapes",
                        to="crawl.source",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("source", "name"), name="shape_once")],
            },
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["host", "tier", "priority", "due_at"],
                name="page_by_host",
            ),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["source", "due_at"],
                name="page_by_source",
            ),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("tier", 1)),
                fields=["tier", "priority", "due_at"],
                name="page_to_render",
            ),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(
                condition=models.Q(("lease__isnull", False)), fields=["lease"], name="page_leased"
            ),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(fields=("source", "key"), name="page_once"),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["host", "stage", "kind", "priority", "due_at"],
                name="media_by_host",
            ),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["stage", "priority", "due_at"],
                name="media_by_stage",
            ),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                fields=["source", "stage", "generation", "faces", "analysed_at"], name="media_coverage"
            ),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("analysed_at__isnull", False)),
                fields=["analysed_at"],
                name="media_analysed",
            ),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("lease__isnull", False)), fields=["lease"], name="media_leased"
            ),
        ),
    ]
