import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import protection.vault.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("staff", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Candidate",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(choices=[("face", "Face"), ("copy", "Copy")], max_length=4)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Waiting for review"),
                            ("unsure", "Needs a second opinion"),
                            ("reposted", "Seen in a new place"),
                            ("confirmed", "To be removed"),
                            ("left", "Left online"),
                            ("rejected", "Not the client"),
                            ("minor", "Stopped: may be a minor"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("score", models.FloatField()),
                ("rank", models.FloatField()),
                ("is_video", models.BooleanField(default=False)),
                ("frames", protection.vault.fields.SealedBytes("candidate.frames", owner="case_id")),
                (
                    "moments",
                    protection.vault.fields.SealedJSON("candidate.moments", default=list, owner="case_id"),
                ),
                ("crop_file", models.CharField(blank=True, max_length=32)),
                ("picture_file", models.CharField(blank=True, max_length=32)),
                ("found_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("decided_at", models.DateTimeField(null=True)),
                ("claimed_until", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="candidates",
                        to="cases.case",
                    ),
                ),
                (
                    "claimed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "promoted_to",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="cases.photo",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="enrolment",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("references", models.JSONField(default=list)),
                ("sensitivity", models.CharField(blank=True, max_length=8)),
                ("watching", models.BooleanField(default=False)),
                ("generation", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="PieceFrames",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("media_hash", models.CharField(db_index=True, max_length=64)),
                ("noted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("frames", models.BinaryField()),
                ("partial", models.BooleanField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReviewPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("break_after_minutes", models.PositiveSmallIntegerField(default=30)),
                ("reveals_a_day", models.PositiveSmallIntegerField(default=100)),
            ],
        ),
        migrations.CreateModel(
            name="Search",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("generation", models.PositiveIntegerField(default=0)),
                ("revision", models.UUIDField(default=uuid.uuid4)),
                ("model_id", models.CharField(blank=True, max_length=100)),
                ("calibration", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                (
                    "staff",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("day", models.DateField(default=django.utils.timezone.localdate)),
                ("revealed", models.JSONField(default=list)),
                ("stretch_began_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_active_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Location",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("new", "New"), ("confirmed", "Confirmed"), ("dismissed", "Dismissed")],
                        default="new",
                        max_length=10,
                    ),
                ),
                ("page_url", protection.vault.fields.SealedText("location.page", owner="case_id")),
                ("media_url", protection.vault.fields.SealedText("location.media", owner="case_id")),
                ("seconds", models.FloatField(null=True)),
                ("place_hash", models.CharField(max_length=64)),
                ("media_hash", models.CharField(db_index=True, max_length=64)),
                ("content_hash", models.CharField(db_index=True, max_length=64)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "candidate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="locations",
                        to="matching.candidate",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="PieceMatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("media_hash", models.CharField(db_index=True, max_length=64)),
                ("noted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("score", models.FloatField()),
                ("seconds", models.FloatField()),
                ("moments", protection.vault.fields.SealedJSON("piece.moments", owner="case_id")),
                ("crop", protection.vault.fields.SealedBytes("piece.crop", owner="case_id")),
                ("still", protection.vault.fields.SealedBytes("piece.still", owner="case_id")),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="piece_matches",
                        to="cases.case",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("model_id", models.CharField(max_length=100)),
                ("embedding", protection.vault.fields.SealedBytes("reference.embedding", owner="case_id")),
                ("crop", protection.vault.fields.SealedBytes("reference.crop", owner="case_id")),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="references",
                        to="cases.case",
                    ),
                ),
                (
                    "photo",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reference",
                        to="cases.photo",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Watched",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("origin", models.UUIDField(db_index=True, null=True)),
                ("is_video", models.BooleanField(default=False)),
                ("frames", protection.vault.fields.SealedBytes("watched.frames", owner="case_id")),
                (
                    "keypoints",
                    protection.vault.fields.SealedBytes("watched.keypoints", null=True, owner="case_id"),
                ),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="watched", to="cases.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClientAnswer",
            fields=[
                (
                    "candidate",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="answer",
                        serialize=False,
                        to="matching.candidate",
                    ),
                ),
                ("is_me", models.BooleanField(null=True)),
                ("consented", models.BooleanField(null=True)),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "asked_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(fields=["state", "-rank"], name="matching_ca_state_d9d543_idx"),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(fields=["case", "state", "-rank"], name="matching_ca_case_id_d3a94b_idx"),
        ),
        migrations.AddConstraint(
            model_name="location",
            constraint=models.UniqueConstraint(fields=("candidate", "place_hash"), name="one_row_a_place"),
        ),
    ]
