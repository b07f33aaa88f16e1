import uuid
from datetime import datetime
from enum import IntEnum, StrEnum

from django.db import models
from django.db.models import Q
from django.utils import timezone


class Queue(StrEnum):
    INTERACTIVE = "interactive"
    CASEWORK = "casework"
    CRAWL = "crawl"
    BROWSER = "browser"
    IMAGE = "gpu.image"
    VIDEO = "gpu.video"


class Priority(IntEnum):
    """Lower goes first. Any number in between may be used."""

    URGENT = 0
    NORMAL = 100
    BACKGROUND = 200


class Leased(models.Model):
    """A row that is also a piece of pending work. Give each such table indexes for `lease` and its order."""

    LEDGER_FIELDS = ("due_at", "attempts", "lease")

    # Null when there is nothing to do.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    priority = models.SmallIntegerField(default=int(Priority.NORMAL))
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True)

    class Meta:
        abstract = True

    def settle(self, due_at: datetime | None = None) -> None:
        """Marks the work as done, in memory, for a `bulk_update` that includes `LEDGER_FIELDS`."""
        self.due_at, self.attempts, self.lease = due_at, 0, None


class Lease(models.Model):
    """One batch of rows, on its way to a worker or being worked on."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    stream = models.CharField(max_length=64)
    started_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()


class Job(Leased):
    """A call of a named handler. A finished job is deleted; one that kept failing stays as a dead letter."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=64)
    queue = models.CharField(max_length=16)
    arguments = models.JSONField(default=dict)
    repeats = models.BooleanField(default=False)
    # The same for equal calls, so that a call that is still waiting is not queued again.
    signature = models.CharField(max_length=64, db_index=True)
    case_id = models.UUIDField(null=True, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    died_at = models.DateTimeField(null=True)
    # A code or the name of an exception, never its text.
    failure = models.CharField(max_length=64, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "priority", "due_at"]),
            models.Index(fields=["lease"], condition=Q(lease__isnull=False), name="job_leased"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=Q(repeats=True), name="one_repeating_job")
        ]


class CurrentGear(models.Model):
    """The one row that holds the present gear."""

    gear = models.CharField(max_length=16)
    confirmed_at = models.DateTimeField()


class Totals(models.Model):
    """The one row to which workers add their counts."""

    counts = models.JSONField(default=dict)
    pulses = models.JSONField(default=dict)


class Worker(models.Model):
    """What a process that takes work last said about itself."""

    name = models.CharField(primary_key=True, max_length=100)
    queues = models.JSONField(default=list)
    # `cpu` or `cuda`, as a loaded model reports it; `unusable` if none loads; empty if none was asked.
    device = models.CharField(max_length=16, blank=True)
    analysers = models.PositiveSmallIntegerField(default=0)
    # Its meters over the last minute, for each second.
    rates = models.JSONField(default=dict)
    gpus = models.JSONField(default=list)
    memory_free = models.BigIntegerField()
    disk_free = models.BigIntegerField()
    seen_at = models.DateTimeField()


class Clock(models.Model):
    """The one row that remembers what the clock has said."""

    seen_at = models.DateTimeField()
    # The latest reading that followed on from the one before, or that a person vouched for.
    trusted_at = models.DateTimeField()
    # The first reading since the clock fell far behind, while it is.
    behind_from = models.DateTimeField(null=True)
