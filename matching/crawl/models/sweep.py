from django.db import models
from django.utils import timezone

from matching.crawl.models.frontier import DUE, Host
from matching.crawl.models.sources import Source
from protection.jobs.models import Leased


class Lap(models.Model):
    """Files that were analysed without something that is now looked for. It goes when none is left."""

    class Seeks(models.IntegerChoices):
        FACES = 0
        COPIES = 1
        EVERYTHING = 2
        SKIPPED_FACES = 3  # in the files that were analysed without the face models

    # A keyed hash of the case that is waiting. Empty if everybody is.
    owner = models.CharField(max_length=64, blank=True, db_index=True)
    seeks = models.SmallIntegerField(choices=Seeks)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    # The generations of those files. `before` is null while what the lap seeks is still not looked for.
    since = models.BigIntegerField(default=0)
    before = models.BigIntegerField(null=True)
    # Files that were first analysed before `since` are known to have been searched.
    new_only = models.BooleanField(default=False)
    resting = models.BooleanField(default=False)
    urgent = models.BooleanField(default=False)
    opened_at = models.DateTimeField(default=timezone.now)

    # The stored hashes, or the look-back index, have been searched and the hits asked for.
    looked_up = models.BooleanField(default=True)
    # The first day of the look-back index that was searched.
    indexed_from = models.DateField(null=True)
    # Some of the watched pictures can be recognised in a crop, which their hashes miss.
    crops = models.BooleanField(default=False)


class Sweep(Leased):
    """A cursor that circles one host's files, newest first, for all the open laps at once."""

    TOP = 2**63 - 1

    host = models.ForeignKey(Host, models.CASCADE, related_name="sweeps", db_index=False)
    # Crops have a cursor of their own, so that their daily budget holds no new client back.
    for_crops = models.BooleanField()
    # The files below `position` come next. The round ends at `stop_at`, after passing the top if it `wraps`.
    position = models.BigIntegerField(default=TOP)
    stop_at = models.BigIntegerField(default=0)
    wraps = models.BooleanField(default=False)
    # How often it has been asked for a round, and how many of those requests its present round serves.
    asked = models.PositiveIntegerField(default=0)
    served = models.PositiveIntegerField(default=0)
    hurried = models.BooleanField(default=False)
    # It goes on when the files that it queued have been fetched.
    waits = models.BooleanField(default=False)
    spent = models.PositiveIntegerField(default=0)
    spent_on = models.DateField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["host", "for_crops"], name="sweep_once")]
        indexes = [models.Index(fields=["due_at"], condition=DUE, name="sweep_due")]


class Census(Leased):
    """A source's pages and files as they were last counted, for those too many to count for a page."""

    source = models.OneToOneField(Source, models.CASCADE, related_name="census")
    counts = models.JSONField(null=True)  # a `counting.SourceCounts`
    counted_at = models.DateTimeField(null=True)
    # Laps up to this generation were taken into account.
    generation = models.BigIntegerField(default=0)
    changed = models.BooleanField(default=True)
    not_before = models.DateTimeField(default=timezone.now)


class Arrears(models.Model):
    """What a census found left for one owner of laps. There is no row where nothing is."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+")
    owner = models.CharField(max_length=64, blank=True)
    files = models.BigIntegerField()
    crops = models.BigIntegerField()
    # The latest analysis among the other files.
    searched_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "source"], name="arrears_once")]
