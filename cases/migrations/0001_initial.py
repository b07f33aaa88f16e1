import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import protection.vault.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("answers", protection.vault.fields.SealedJSON("draft.answers", owner="id")),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("reference", models.CharField(max_length=12, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "New intake"),
                            ("open", "Open"),
                            ("verified", "Identity checked"),
                            ("active", "Approved for search"),
                            ("paused", "Paused"),
                            ("withdrawn", "Withdrawn"),
                            ("closed", "Closed"),
                            ("erased", "Erased"),
                        ],
                        default="new",
                        max_length=12,
                    ),
                ),
                ("display_name", protection.vault.fields.SealedText("case.name", null=True, owner="id")),
                ("contact", protection.vault.fields.SealedText("case.contact", null=True, owner="id")),
                ("story", protection.vault.fields.SealedText("case.story", null=True, owner="id")),
                (
                    "language",
                    models.CharField(
                        choices=[("en", "English"), ("ja", "日本語")], default="en", max_length=8
                    ),
                ),
                ("urgent", models.BooleanField(default=False)),
                ("look_alike", models.BooleanField(default=False)),
                ("age_in_doubt", models.BooleanField(default=False)),
                ("legal_hold", models.BooleanField(default=False)),
                (
                    "sensitivity",
                    models.CharField(
                        choices=[("strict", "Strict"), ("normal", "Normal"), ("wide", "Wide")],
                        default="normal",
                        max_length=8,
                    ),
                ),
                ("receipt_hash", models.CharField(blank=True, db_index=True, max_length=64)),
                ("verified_at", models.DateTimeField(null=True)),
                (
                    "check_method",
                    models.CharField(
                        blank=True,
                        choices=[("video_call", "On a video call"), ("in_person", "In person")],
                        max_length=12,
                    ),
                ),
                (
                    "age_basis",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("document", "I saw an identity document, and kept no copy"),
                            ("referral", "A professional who knows the client confirmed it"),
                            ("interview", "From our conversation, with no document"),
                        ],
                        max_length=12,
                    ),
                ),
                ("approved_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("copy_requested_at", models.DateTimeField(null=True)),
                ("erasure_requested_at", models.DateTimeField(null=True)),
                (
                    "approved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("assignees", models.ManyToManyField(related_name="cases", to=settings.AUTH_USER_MODEL)),
                (
                    "verified_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Address",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("url", protection.vault.fields.SealedText("address.url", owner="case_id")),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("passed_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="addresses", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["added_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="ConsentText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=12)),
                ("language", models.CharField(max_length=8)),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("kind", "language", "version"), name="one_wording")
                ],
            },
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("search", "Searching with photos of the face"),
                            ("evidence", "Keeping evidence"),
                            ("removal", "Sending removal requests"),
                            ("naming", "Giving the name in a request"),
                        ],
                        max_length=12,
                    ),
                ),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(db_index=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[("withdrawn", "Withdrawn"), ("expired", "Expired"), ("renewed", "Renewed")],
                        max_length=12,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="consents", to="cases.case"
                    ),
                ),
                (
                    "recorded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "wording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.consenttext"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Authority",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("signed_name", protection.vault.fields.SealedText("authority.name", owner="case_id")),
                ("signed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "witnessed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="authorities",
                        to="cases.case",
                    ),
                ),
                (
                    "wording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.consenttext"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", protection.vault.fields.SealedText("message.text", owner="case_id")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("read_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="MinorStop",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("urls", protection.vault.fields.SealedJSON("minor.urls", owner="case_id")),
                ("purge", models.BooleanField()),
                ("stopped_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("hotline", protection.vault.fields.SealedText("minor.hotline", default="", owner="case_id")),
                (
                    "hotline_reference",
                    protection.vault.fields.SealedText("minor.reference", default="", owner="case_id"),
                ),
                ("referred_at", models.DateTimeField(null=True)),
                (
                    "age_evidence",
                    protection.vault.fields.SealedText("minor.evidence", default="", owner="case_id"),
                ),
                ("lifted_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="minor_stops",
                        to="cases.case",
                    ),
                ),
                (
                    "lift_proposed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "lifted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "stopped_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["stopped_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", protection.vault.fields.SealedText("note.text", owner="case_id")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Photo",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("file", models.CharField(max_length=32)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Not checked yet"),
                            ("accepted", "Usable"),
                            ("rejected", "Not usable"),
                        ],
                        default="waiting",
                        max_length=12,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("no_face", "No face was found. Try one taken from the front, in good light."),
                            ("face_too_small", "The face is too small. Try one taken from closer."),
                            ("blurred", "The face is blurred. Try a sharper one, with no filter."),
                            ("several_faces", "It shows several faces. Try one with nobody else in it."),
                            (
                                "duplicate",
                                "It repeats another photo. One from a different day would help more.",
                            ),
                            ("unreadable", "The file could not be read. Try saving it again as a JPEG."),
                            ("left_out", "It was not chosen for the search."),
                        ],
                        max_length=24,
                    ),
                ),
                (
                    "concern",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unlike_the_rest", "This face is unlike the client’s other photos."),
                            ("matches_another_case", "This face matches the client of another case."),
                        ],
                        max_length=24,
                    ),
                ),
                ("from_candidate", models.BooleanField(default=False)),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "approved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="photos", to="cases.case"
                    ),
                ),
                (
                    "verified_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["added_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("consent_days", models.PositiveIntegerField(default=365)),
                ("unverified_days", models.PositiveIntegerField(default=90)),
                ("closed_days", models.PositiveIntegerField(default=365)),
                ("purge_minors", models.BooleanField(default=True)),
                ("texts", models.JSONField(default=dict)),
                ("wordings_reviewed_at", models.DateTimeField(null=True)),
                (
                    "on_duty",
                    models.ManyToManyField(blank=True, related_name="+", to=settings.AUTH_USER_MODEL),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reminder",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", protection.vault.fields.SealedText("reminder.text", owner="case_id")),
                ("due_on", models.DateField()),
                ("done_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reminders", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["due_on", "id"],
            },
        ),
        migrations.CreateModel(
            name="StoppedUrl",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hash", models.CharField(db_index=True, max_length=64)),
                (
                    "stop",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="hashes",
                        to="cases.minorstop",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["state"], name="cases_case_state_eb7bcb_idx"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["-urgent", "-created_at"], name="cases_case_urgent_430595_idx"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("case", "kind"), name="one_consent"
            ),
        ),
    ]
