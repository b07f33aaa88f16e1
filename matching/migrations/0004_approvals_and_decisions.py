import uuid
from collections import defaultdict
from datetime import datetime

from django.apps.registry import Apps
from django.db import migrations


def pause_unapproved_searches(apps: Apps, _editor: object) -> None:
    if (
        not apps.get_model("cases", "Case").objects.exists()
        and not apps.get_model("cases", "StoppedUrl").objects.exists()
    ):
        return
    apps.get_model("matching", "Watched").objects.filter(case__approved_at=None).update(waiting=True)
    apps.get_model("matching", "Enrolment").objects.filter(case__approved_at=None).update(watching=False)
    # `matching.upgrade` does the rest.
    apps.get_model("matching", "Search").objects.update_or_create(
        pk=1, defaults={"data_version": 1, "revision": uuid.uuid4()}
    )


def separate_decisions(apps: Apps, _editor: object) -> None:
    """The log says when each standing decision was made, and so which locations it settled."""
    standing: dict[str, list[tuple[str, datetime]]] = defaultdict(list)
    entries = apps.get_model("audit", "Entry").objects.filter(
        action__in=["candidate.decided", "candidate.undone"]
    )
    for entry in entries.order_by("sequence").iterator():
        if entry.action == "candidate.undone" or entry.facts["decision"] == "minor":
            standing.pop(entry.subject, None)
        elif entry.facts["decision"] != "unsure":
            standing[entry.subject].append((entry.actor, entry.at))
    candidates = apps.get_model("matching", "Candidate").objects
    for pk, decisions in standing.items():
        if len(decisions) < 2 or not (candidate := candidates.filter(pk=pk).first()):
            continue
        history: list[dict[str, str | None]] = [{"state": "open", "by": None, "at": None}]
        settled = candidate.locations.exclude(state="new")
        settled.update(decision=1)
        for actor, at in decisions[:-1]:
            history.append({"state": "reposted", "by": actor, "at": at.isoformat()})
            settled.filter(seen_at__gt=at).update(decision=len(history))
        candidates.filter(pk=pk).update(history=history)


class Migration(migrations.Migration):
    dependencies = [
        ("matching", "0003_whole_items"),
        ("cases", "0003_items_of_stopped_addresses"),
        ("audit", "0002_append_only"),
    ]
    operations = [migrations.RunPython(pause_unapproved_searches), migrations.RunPython(separate_decisions)]
