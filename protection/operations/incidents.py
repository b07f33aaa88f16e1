"""What all staff must know, such as a stalled search or a failed backup. Admins are mailed once."""

import time
from collections.abc import Mapping
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db import DatabaseError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.team import assignment
from matching.crawl.frontier import scheduling
from protection.audit import checkpoints
from protection.jobs import clock, disk_space, streams, totals
from protection.jobs.models import Lease, Queue, Worker
from protection.operations.models import Incident
from protection.operations.readings import backlogs, backups, machine, workers
from protection.operations.webhooks import subscriptions
from protection.staff import alerts
from protection.staff.models import Staff
from protection.staff.roles import Role

# Longer than all the retries of one row, and than any rest that the gears ask for.
STALL_SECONDS = 15 * 60
# A disk must regain this much more before it is well, or one that hovers would be mailed about each minute.
DISK_RECOVERY = 1.25
SEARCH_STAGES = (
    scheduling.PASSES,
    scheduling.HOSTS,
    scheduling.BROWSER,
    scheduling.IMAGES,
    scheduling.VIDEOS,
    scheduling.LOCATIONS,
    scheduling.TEXTS,
)


class IncidentKind(StrEnum):
    STALLED = "search_stalled"
    DISK_LOW = "disk_low"
    BACKUP_FAILED = "backup_failed"
    AUDIT_BROKEN = "audit_broken"
    CLOCK_JUMPED = "clock_jumped"
    CASES_ORPHANED = "cases_orphaned"


# Stands in for the row that a full disk has no room for.
_mailed_about_full_disk = False


def _has_stalled(stage: str, pulse: totals.Pulse, backlog: backlogs.Backlog | None) -> bool:
    stream, long_ago = streams.registry[stage], time.time() - STALL_SECONDS
    # A slow site may put the browser off for hours, through no fault of ours.
    if stage != scheduling.BROWSER and pulse.stuck_since and pulse.stuck_since < long_ago < pulse.tried_at:
        return stream.rows().filter(due_at__isnull=False).exists()
    if pulse.moved_at >= long_ago or (backlog or backlogs.of(stream)).oldest_seconds <= STALL_SECONDS:
        return False
    running = Lease.objects.filter(stream=stage, started_at__isnull=False, expires_at__gt=timezone.now())
    return not running.exists()


def stalled_stages(counted: Mapping[str, backlogs.Backlog] | None = None) -> list[str]:
    """Where work waits and nobody takes it, or where all of it is handed back again and again.

    `counted` holds the backlogs that the caller has just read.
    """
    pulses, counted = totals.pulses(), counted or {}
    return [
        stage
        for stage in SEARCH_STAGES
        if _has_stalled(stage, pulses.get(stage, totals.Pulse()), counted.get(stage))
    ]


def present() -> set[IncidentKind]:
    free = min([machine.disk_free(), *(worker.disk_free for worker in workers.living())])
    was_low = Incident.objects.filter(kind=IncidentKind.DISK_LOW).exists()
    found = {
        IncidentKind.STALLED: stalled_stages(),
        IncidentKind.DISK_LOW: free < settings.LOW_DISK_BYTES * (DISK_RECOVERY if was_low else 1),
        IncidentKind.BACKUP_FAILED: settings.BACKUP_DIR and backups.has_failed(),
        IncidentKind.AUDIT_BROKEN: checkpoints.known_fault(),
        IncidentKind.CLOCK_JUMPED: not clock.is_trusted(),
        IncidentKind.CASES_ORPHANED: assignment.has_orphans(),
    }
    return {kind for kind, is_so in found.items() if is_so}


def _was_mailed(kind: IncidentKind) -> bool:
    """By the job that found it."""
    if kind is IncidentKind.BACKUP_FAILED:
        return not backups.has_failed_unannounced()
    return kind is IncidentKind.AUDIT_BROKEN or (kind is IncidentKind.DISK_LOW and _mailed_about_full_disk)


def watch() -> None:
    global _mailed_about_full_disk
    try:
        _record_changes()
        _mailed_about_full_disk = False
    except (DatabaseError, OSError) as error:
        if not disk_space.explains(error):
            raise
        if not _mailed_about_full_disk:
            for admin in Staff.with_role(Role.ADMIN):
                alerts.send_now(admin, IncidentKind.DISK_LOW)
            _mailed_about_full_disk = True


def _record_changes() -> None:
    now, known = present(), set(Incident.objects.values_list("kind", flat=True))
    if now == known:
        return
    with transaction.atomic():
        Incident.objects.exclude(kind__in=now).delete()
        for kind in sorted(now):
            if Incident.objects.get_or_create(kind=kind)[1]:
                subscriptions.announce(f"system.{kind}")
                if not _was_mailed(kind):
                    alerts.alert(Staff.with_role(Role.ADMIN), kind)


def _nobody_is_watching() -> bool:
    heard = list(Worker.objects.values_list("seen_at", "queues"))
    since = timezone.now() - timedelta(seconds=STALL_SECONDS)
    return bool(heard) and not any(at > since and Queue.CASEWORK in queues for at, queues in heard)


def warning() -> str | None:
    kinds = set(Incident.objects.values_list("kind", flat=True))
    sentences = []
    if IncidentKind.STALLED in kinds:
        sentences.append(_("The search has stalled, so new posts may be missed."))
    if IncidentKind.DISK_LOW in kinds:
        sentences.append(_("The disk is nearly full. Searching stops when it runs out."))
    if IncidentKind.CLOCK_JUMPED in kinds and not clock.is_trusted():
        sentences.append(_("The server’s date has jumped, so automatic erasure is on hold."))
    if IncidentKind.CASES_ORPHANED in kinds:
        sentences.append(_("There are cases that nobody can open, because there is no supervisor."))
    if not settings.EMBEDDED and _nobody_is_watching():
        sentences.append(_("Background work has stopped: rechecks and mail are waiting."))
    return " ".join(sentences) or None
