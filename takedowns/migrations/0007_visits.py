from typing import Any

from django.db import migrations, models

import protection.vault.fields


def _confirm_again(apps: Any, _editor: Any) -> None:
    """A check that could not tell used to undo a confirmed removal."""
    findings, checks = (apps.get_model("takedowns", name).objects for name in ("Finding", "Check"))
    last = checks.filter(finding=models.OuterRef("pk"), state="removed").order_by("-at").values("reason")[:1]
    undone = findings.filter(models.Exists(last), state="unknown", verified_at__isnull=False)
    undone.exclude(reason="by_hand").update(state="removed", reason=models.Subquery(last))


class Migration(migrations.Migration):
    dependencies = [
        ("takedowns", "0006_fragments"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="file_moved_to",
            field=protection.vault.fields.SealedText("finding.file_moved_to", null=True, owner="case_id"),
        ),
        migrations.AddField(
            model_name="finding",
            name="page_moved_to",
            field=protection.vault.fields.SealedText("finding.page_moved_to", null=True, owner="case_id"),
        ),
        migrations.AddField(
            model_name="finding",
            name="render_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="check",
            name="reason",
            field=models.CharField(
                choices=[
                    ("unchecked", "It has not been checked yet."),
                    ("reviewed", "It was confirmed in review."),
                    ("by_hand", "A member of staff looked at it."),
                    ("served", "The same picture or video is served."),
                    ("moved", "The same picture or video is served at another address."),
                    ("file_remains", "It is gone from the page, but the file is still served."),
                    ("thumbnail_remains", "The file is gone, but a thumbnail remains."),
                    ("copy_remains", "The file is gone, but another size or copy of it is still served."),
                    ("site_closed", "A member of staff saw that the site has closed."),
                    ("not_found", "The site answers that it does not exist."),
                    ("replaced", "A page without it is served in its place."),
                    ("placeholder", "A different picture is served in its place."),
                    ("never_seen", "It was never seen at this address. Check the address for a mistake."),
                    ("no_hash", "The page answers, but we have no picture or video to compare."),
                    ("unpicked", "The page is gone, but pictures that it showed may still be served."),
                    ("answers_again", "The page was gone and now answers again. Please look at it."),
                    ("refused", "The site refused our request."),
                    ("site_fault", "The site is busy or has a fault."),
                    ("wall", "A sign-in, age check or robot check is in the way."),
                    ("unreachable", "The site could not be reached."),
                    ("not_allowed", "This installation may not fetch that address."),
                    ("unreadable", "Something is served that could not be compared."),
                    ("scripted", "The page is drawn by scripts, so we cannot see what it shows."),
                    (
                        "no_browser",
                        "The page needs a browser. Ask an admin to install Chromium, or look at it.",
                    ),
                    ("browser_failed", "Our browser could not show the page. Please look at it."),
                    ("link_expired", "Its link may only have expired. Add the page that gives a fresh one."),
                    (
                        "redirected",
                        "It leads to a file of another name. Look at it, and pick it if it is the client’s.",
                    ),
                    (
                        "site_silent",
                        "The whole site refuses us, its home page too. See whether it has closed.",
                    ),
                    ("too_many", "The page has more pictures than one check compares."),
                    ("check_failed", "The check failed on our side."),
                ],
                max_length=24,
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="reason",
            field=models.CharField(
                choices=[
                    ("unchecked", "It has not been checked yet."),
                    ("reviewed", "It was confirmed in review."),
                    ("by_hand", "A member of staff looked at it."),
                    ("served", "The same picture or video is served."),
                    ("moved", "The same picture or video is served at another address."),
                    ("file_remains", "It is gone from the page, but the file is still served."),
                    ("thumbnail_remains", "The file is gone, but a thumbnail remains."),
                    ("copy_remains", "The file is gone, but another size or copy of it is still served."),
                    ("site_closed", "A member of staff saw that the site has closed."),
                    ("not_found", "The site answers that it does not exist."),
                    ("replaced", "A page without it is served in its place."),
                    ("placeholder", "A different picture is served in its place."),
                    ("never_seen", "It was never seen at this address. Check the address for a mistake."),
                    ("no_hash", "The page answers, but we have no picture or video to compare."),
                    ("unpicked", "The page is gone, but pictures that it showed may still be served."),
                    ("answers_again", "The page was gone and now answers again. Please look at it."),
                    ("refused", "The site refused our request."),
                    ("site_fault", "The site is busy or has a fault."),
                    ("wall", "A sign-in, age check or robot check is in the way."),
                    ("unreachable", "The site could not be reached."),
                    ("not_allowed", "This installation may not fetch that address."),
                    ("unreadable", "Something is served that could not be compared."),
                    ("scripted", "The page is drawn by scripts, so we cannot see what it shows."),
                    (
                        "no_browser",
                        "The page needs a browser. Ask an admin to install Chromium, or look at it.",
                    ),
                    ("browser_failed", "Our browser could not show the page. Please look at it."),
                    ("link_expired", "Its link may only have expired. Add the page that gives a fresh one."),
                    (
                        "redirected",
                        "It leads to a file of another name. Look at it, and pick it if it is the client’s.",
                    ),
                    (
                        "site_silent",
                        "The whole site refuses us, its home page too. See whether it has closed.",
                    ),
                    ("too_many", "The page has more pictures than one check compares."),
                    ("check_failed", "The check failed on our side."),
                ],
                default="unchecked",
                max_length=24,
            ),
        ),
        migrations.RunPython(_confirm_again, migrations.RunPython.noop),
    ]
