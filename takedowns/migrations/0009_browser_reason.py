"""Rewords two labels. No table changes."""

from django.db import migrations, models

REASONS = [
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
    ("no_browser", "The page needs Chromium, which is not installed. Please look at it."),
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
]
STATES = [
    ("draft", "Draft"),
    ("approved", "Approved, not sent"),
    ("queued", "Waiting to be sent"),
    ("sending", "Being sent"),
    ("uncertain", "Not known if sent"),
    ("sent", "Sent"),
    ("cancelled", "Cancelled"),
]


class Migration(migrations.Migration):
    dependencies = [("takedowns", "0008_steps_and_turns")]

    operations = [
        migrations.AlterField(
            "notice", "state", models.CharField(choices=STATES, default="draft", max_length=12)
        ),
        migrations.AlterField("check", "reason", models.CharField(choices=REASONS, max_length=24)),
        migrations.AlterField(
            "finding", "reason", models.CharField(choices=REASONS, default="unchecked", max_length=24)
        ),
    ]
