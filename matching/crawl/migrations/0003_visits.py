import uuid
from typing import Any

import django.utils.timezone
from django.db import migrations, models


def _judge_what_is_known(apps: Any, _editor: Any) -> None:
    pages, sources = (apps.get_model("crawl", name).objects for name in ("Page", "Source"))
    absent = models.Q(problem__in=("http_404", "http_410", "not_a_page", "barred"))
    links_out = models.Q(problem="left_source", role=0, depth__gt=0)
    pages.filter(absent | links_out | models.Q(role=3) | models.Q(role=1, problem__gt="")).update(
        incidental=True
    )
    sources.filter(pages_known__gte=models.F("max_pages")).update(cut_off=True)
    # Pages hold more than was read from them before, so none counts as unchanged.
    pages.update(etag="", last_modified="", digest=None, next_pass=0)


class Migration(migrations.Migration):
    dependencies = [
        ("crawl", "0002_frame_link"),
    ]

    operations = [
        migrations.CreateModel(
            name="RenderRequest",
            fields=[
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("priority", models.SmallIntegerField(default=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answered_at", models.DateTimeField(null=True)),
                ("scratch", models.CharField(max_length=48)),
                ("size", models.BigIntegerField()),
                ("problem", models.CharField(blank=True, max_length=32)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="media",
            name="link",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="media",
            name="linked",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="media",
            name="referer",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="media",
            name="renewals",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="page",
            name="cookies",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="page",
            name="has_player",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="page",
            name="incidental",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="page",
            name="referer",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="cut_off",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="page",
            name="role",
            field=models.SmallIntegerField(
                choices=[
                    (0, "Page"),
                    (1, "Listing"),
                    (2, "Frame"),
                    (3, "Stylesheet"),
                    (4, "File"),
                    (5, "Viewer"),
                ],
                default=0,
            ),
        ),
        migrations.AlterField(
            model_name="page",
            name="tier",
            field=models.SmallIntegerField(choices=[(0, "Http"), (1, "Browser"), (2, "Held")], default=0),
        ),
        migrations.AlterField(
            model_name="source",
            name="health",
            field=models.CharField(
                choices=[
                    ("unknown", "Not visited yet"),
                    ("good", "Working"),
                    ("partial", "Partly searched"),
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
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("problem", "link_expired")), fields=["page"], name="media_to_renew"
            ),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("partly_searched", True)), fields=["source"], name="media_in_part"
            ),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(condition=models.Q(("tier", 2)), fields=["source"], name="page_held"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(
                condition=models.Q(
                    ("incidental", False),
                    models.Q(("problem__gt", ""), ("fetched_at__isnull", True), _connector="OR"),
                ),
                fields=["source", "problem"],
                name="page_unread",
            ),
        ),
        migrations.RunPython(_judge_what_is_known, migrations.RunPython.noop),
    ]
