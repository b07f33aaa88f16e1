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
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Drafting",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("total", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
                ("notices", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("note", protection.vault.fields.SealedText("hold.note", default="", owner="case_id")),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
            ],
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
                ("reminder_days", models.PositiveSmallIntegerField(default=7)),
                ("send_by_mail", models.BooleanField(default=False)),
                ("ask_registries", models.BooleanField(default=False)),
                ("timestamp_url", models.URLField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("candidate_id", models.UUIDField(db_index=True, null=True)),
                ("page_url", protection.vault.fields.SealedText("finding.page_url", owner="case_id")),
                (
                    "media_url",
                    protection.vault.fields.SealedText("finding.media_url", default="", owner="case_id"),
                ),
                ("page_key", models.CharField(db_index=True, max_length=64)),
                ("media_key", models.CharField(blank=True, db_index=True, max_length=64)),
                ("site_key", models.CharField(max_length=64)),
                (
                    "memory",
                    protection.vault.fields.SealedJSON("finding.memory", default=dict, owner="case_id"),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("live", "Still up"),
                            ("partly_removed", "Partly removed"),
                            ("removed", "Removed"),
                            ("unknown", "Not known"),
                            ("reappeared", "Back again"),
                        ],
                        default="unknown",
                        max_length=16,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("unchecked", "It has not been checked yet."),
                            ("reviewed", "It was confirmed in review."),
                            ("by_hand", "A member of staff looked at it."),
                            ("served", "The same picture or video is served."),
                            ("moved", "The same picture or video is served at another address."),
                            ("file_remains", "It is gone from the page, but the file is still served."),
                            ("thumbnail_remains", "The file is gone, but a thumbnail remains."),
                            ("not_found", "The site answers that it does not exist."),
                            ("replaced", "A page without it is served in its place."),
                            ("placeholder", "A different picture is served in its place."),
                            (
                                "never_seen",
                                "It was never seen at this address. Check the address for a mistake.",
                            ),
                            ("no_hash", "The page answers, but we have no picture or video to compare."),
                            (
                                "unpicked",
                                "The page is gone, but pictures that it showed may still be served.",
                            ),
                            ("answers_again", "The page was gone and now answers again. Please look at it."),
                            ("refused", "The site refused our request."),
                            ("site_fault", "The site is busy or has a fault."),
                            ("wall", "A sign-in, age check or robot check is in the way."),
                            ("unreachable", "The site could not be reached."),
                            ("not_allowed", "This installation may not fetch that address."),
                            ("unreadable", "Something is served that could not be compared."),
                            ("scripted", "The page is drawn by scripts, so we cannot see what it shows."),
                            ("too_many", "The page has more pictures than one check compares."),
                            ("check_failed", "The check failed on our side."),
                        ],
                        default="unchecked",
                        max_length=24,
                    ),
                ),
                ("client_confirmed", models.BooleanField(default=False)),
                ("stopped", models.BooleanField(default=False)),
                ("wants_capture", models.BooleanField(default=True)),
                ("wants_watch", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("checked_at", models.DateTimeField(null=True)),
                ("stirred_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_seen_at", models.DateTimeField(null=True)),
                ("removed_at", models.DateTimeField(null=True)),
                ("verified_at", models.DateTimeField(null=True)),
                ("reappeared_at", models.DateTimeField(null=True)),
                ("google_delisted_at", models.DateTimeField(null=True)),
                ("bing_delisted_at", models.DateTimeField(null=True)),
                ("exhausted_at", models.DateTimeField(null=True)),
                ("retracted_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("live", "Still up"),
                            ("partly_removed", "Partly removed"),
                            ("removed", "Removed"),
                            ("unknown", "Not known"),
                            ("reappeared", "Back again"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("unchecked", "It has not been checked yet."),
                            ("reviewed", "It was confirmed in review."),
                            ("by_hand", "A member of staff looked at it."),
                            ("served", "The same picture or video is served."),
                            ("moved", "The same picture or video is served at another address."),
                            ("file_remains", "It is gone from the page, but the file is still served."),
                            ("thumbnail_remains", "The file is gone, but a thumbnail remains."),
                            ("not_found", "The site answers that it does not exist."),
                            ("replaced", "A page without it is served in its place."),
                            ("placeholder", "A different picture is served in its place."),
                            (
                                "never_seen",
                                "It was never seen at this address. Check the address for a mistake.",
                            ),
                            ("no_hash", "The page answers, but we have no picture or video to compare."),
                            (
                                "unpicked",
                                "The page is gone, but pictures that it showed may still be served.",
                            ),
                            ("answers_again", "The page was gone and now answers again. Please look at it."),
                            ("refused", "The site refused our request."),
                            ("site_fault", "The site is busy or has a fault."),
                            ("wall", "A sign-in, age check or robot check is in the way."),
                            ("unreachable", "The site could not be reached."),
                            ("not_allowed", "This installation may not fetch that address."),
                            ("unreadable", "Something is served that could not be compared."),
                            ("scripted", "The page is drawn by scripts, so we cannot see what it shows."),
                            ("too_many", "The page has more pictures than one check compares."),
                            ("check_failed", "The check failed on our side."),
                        ],
                        max_length=24,
                    ),
                ),
                ("note", protection.vault.fields.SealedText("check.note", default="", owner="case_id")),
                (
                    "by",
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.case"
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checks",
                        to="takedowns.finding",
                    ),
                ),
            ],
            options={
                "ordering": ["-at"],
            },
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("record", protection.vault.fields.SealedBytes("capture.record", owner="case_id")),
                ("files", protection.vault.fields.SealedJSON("capture.files", owner="case_id")),
                (
                    "timestamp",
                    protection.vault.fields.SealedBytes("capture.timestamp", default=b"", owner="case_id"),
                ),
                ("stamped_at", models.DateTimeField(null=True)),
                (
                    "added_by",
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="captures", to="cases.case"
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="captures",
                        to="takedowns.finding",
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("lines", protection.vault.fields.SealedJSON("import.lines.1", owner="case_id")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lookup",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "suggestions",
                    protection.vault.fields.SealedJSON("lookup.suggestions.1", default=list, owner="case_id"),
                ),
                ("incomplete", models.BooleanField(default=False)),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.case"
                    ),
                ),
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lookup",
                        to="takedowns.finding",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("reference", models.CharField(max_length=20, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("approved", "Approved, not sent"),
                            ("queued", "Waiting to be sent"),
                            ("sending", "Being sent"),
                            ("uncertain", "May or may not have been sent"),
                            ("sent", "Sent"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="draft",
                        max_length=12,
                    ),
                ),
                ("route", models.CharField(max_length=24)),
                ("language", models.CharField(max_length=12)),
                (
                    "signer",
                    models.CharField(
                        choices=[
                            ("organisation", "The organisation"),
                            ("client", "The client"),
                            ("lawyer", "A lawyer"),
                        ],
                        default="organisation",
                        max_length=12,
                    ),
                ),
                ("host", protection.vault.fields.SealedText("notice.host", default="", owner="case_id")),
                (
                    "answers",
                    protection.vault.fields.SealedJSON("notice.answers.1", default=dict, owner="case_id"),
                ),
                ("frozen", protection.vault.fields.SealedJSON("notice.letter.1", null=True, owner="case_id")),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("site", "First request"),
                            ("reminder", "Reminder"),
                            ("host", "Hosting provider"),
                            ("cdn", "CDN"),
                            ("registrar", "Domain registrar"),
                            ("search", "Search engines"),
                            ("regulator", "Regulator or hotline"),
                            ("lawyer", "Lawyer"),
                        ],
                        default="site",
                        max_length=12,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("approved_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("deadline_at", models.DateTimeField(null=True)),
                ("remind_at", models.DateTimeField(null=True)),
                ("followed_at", models.DateTimeField(null=True)),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="cases.case"
                    ),
                ),
                (
                    "follows",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="followers",
                        to="takedowns.notice",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="takedowns.finding",
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="takedowns.notice",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("sent_by_hand", "Sent by a member of staff"),
                            ("mailed", "Sent by mail from here"),
                            ("mail_failed", "The mail server did not take it, so it was not sent"),
                            ("mail_uncertain", "Sending was cut off, so it may or may not have gone"),
                            ("not_sent", "Found not to have been sent"),
                            ("reply", "A reply"),
                            ("refusal", "A refusal"),
                            ("counter_notice", "A counter-notice"),
                            ("extension", "The recipient extended the deadline"),
                            ("order", "The regulator gave its own notice"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("note", protection.vault.fields.SealedText("event.note", default="", owner="case_id")),
                (
                    "by",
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.case"
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="takedowns.notice",
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Pack",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("receiver", protection.vault.fields.SealedText("pack.receiver", owner="case_id")),
                (
                    "basis",
                    models.CharField(
                        choices=[
                            ("consent", "The client agreed to this pack, for this receiver"),
                            ("legal_order", "A legal order requires it"),
                        ],
                        max_length=12,
                    ),
                ),
                ("basis_note", protection.vault.fields.SealedText("pack.basis", owner="case_id")),
                ("with_imagery", models.BooleanField(default=False)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("approved_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="packs", to="cases.case"
                    ),
                ),
                (
                    "requested_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-requested_at"],
            },
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("site", "The site itself"),
                            ("host", "Hosting provider"),
                            ("cdn", "CDN"),
                            ("registrar", "Domain registrar"),
                            ("search", "Search engine"),
                            ("regulator", "Regulator or hotline"),
                            ("lawyer", "Lawyer"),
                        ],
                        default="site",
                        max_length=12,
                    ),
                ),
                ("name", protection.vault.fields.SealedText("recipient.name", owner="KEY")),
                ("hosts", protection.vault.fields.SealedJSON("recipient.hosts", default=list, owner="KEY")),
                ("email", protection.vault.fields.SealedText("recipient.email", default="", owner="KEY")),
                (
                    "form_url",
                    protection.vault.fields.SealedText("recipient.form_url", default="", owner="KEY"),
                ),
                ("note", protection.vault.fields.SealedText("recipient.note", default="", owner="KEY")),
                ("language", models.CharField(blank=True, max_length=12)),
                ("route", models.CharField(blank=True, max_length=24)),
                ("country", models.CharField(blank=True, max_length=2)),
                ("designated", models.BooleanField(default=False)),
                ("guessed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "confirmed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="notice",
            name="recipient",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="notices",
                to="takedowns.recipient",
            ),
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=24)),
                ("language", models.CharField(max_length=12)),
                ("text", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "language"), name="one_notice_wording")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["due_at"], name="takedowns_f_due_at_1b07d3_idx"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("lease__isnull", False)), fields=["lease"], name="finding_leased"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["case", "site_key"], name="takedowns_f_case_id_c08ce4_idx"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("case", "page_key", "media_key"), name="one_finding"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("notice", "finding"), name="one_item"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                fields=["state", "followed_at", "remind_at"], name="takedowns_n_state_08b60a_idx"
            ),
        ),
    ]
