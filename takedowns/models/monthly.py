"""What the monthly report keeps. The first three tables are erased with their cases."""

from django.db import models
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from cases.models import Case
from protection.vault.fields import SealedJSON
from takedowns.models.findings import Finding

# Of every `counts` below. `reports.monthly.tally` describes the keys.
COUNTS_VERSION = 1


class Harm(models.TextChoices):
    POSTED = "posted", pgettext_lazy("harm", "Images posted without consent")
    THREATENED = "threatened", pgettext_lazy("harm", "Threats or blackmail")
    COVERT = "covert", pgettext_lazy("harm", "Filmed without their knowledge")
    FAKED = "faked", pgettext_lazy("harm", "Faked or altered images")
    COMMERCIAL = "commercial", pgettext_lazy("harm", "Harm from appearing in commercial videos")
    EXPOSED = "exposed", pgettext_lazy("harm", "Personal details published")
    OTHER = "other", pgettext_lazy("harm", "Other harm")


class Classification(models.Model):
    """What staff say of a case for the report."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    # By kind: the month in which staff ticked it, or null where they unticked what the case itself shows.
    harms = SealedJSON("case.harms.1", default=dict)
    # A duplicate, a test or spam.
    left_out = models.BooleanField(default=False)


class ImportedEnd(models.Model):
    """When an imported case had ended. The audit log never saw that, and reopening clears the case's date."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField()
    # Otherwise it arrived paused, as history only, and `at` is the last thing that happened in it.
    closed = models.BooleanField(default=True)


class ImportedRemoval(models.Model):
    """A removal that an import brought. It counts on the office's word, since many are never checked."""

    finding = models.OneToOneField(Finding, models.CASCADE, primary_key=True, related_name="imported_removal")
    at = models.DateTimeField()


class Freeze(models.Model):
    """The one row that says which months are frozen. Whoever writes a month's totals locks it."""

    # Every earlier month is frozen, with or without a row of totals.
    first_open = models.DateField(null=True)
    # What was recorded before this moment is in the frozen months, if it happened in them.
    at = models.DateTimeField(null=True)
    # Raised by each writer, so that a count made without the lock can tell whether it still holds.
    revision = models.PositiveBigIntegerField(default=0)


class MonthTotals(models.Model):
    """A frozen month's totals, amendments included. For an open month, only those of erased cases."""

    month = models.DateField(primary_key=True)
    version = models.PositiveSmallIntegerField(default=COUNTS_VERSION)
    counts = models.JSONField(default=dict)


class Amendment(models.Model):
    """What one import has added to one frozen month."""

    month = models.DateField()
    source = models.UUIDField()
    at = models.DateTimeField(default=timezone.now)
    version = models.PositiveSmallIntegerField(default=COUNTS_VERSION)
    counts = models.JSONField(default=dict)

    class Meta:
        ordering = ["month", "at", "id"]
        constraints = [models.UniqueConstraint(fields=["source", "month"], name="one_amendment")]
