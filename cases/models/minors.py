import uuid

from django.db import models
from django.utils import timezone

from protection.staff.models import Staff
from protection.vault.fields import SealedJSON, SealedText


class MinorStop(models.Model):
    """One item that may show somebody under 18."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="minor_stops")
    urls = SealedJSON("minor.urls")
    # The policy when the stop was made: destroy stored copies, or keep them where nobody can open them.
    purge = models.BooleanField()
    stopped_by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    stopped_at = models.DateTimeField(default=timezone.now)

    hotline = SealedText("minor.hotline", default="")
    hotline_reference = SealedText("minor.reference", default="")
    referred_at = models.DateTimeField(null=True)

    age_evidence = SealedText("minor.evidence", default="")
    lift_proposed_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    lifted_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["stopped_at", "id"]


class StoppedUrl(models.Model):
    """A keyed hash. It outlives the erasure of its case, so that the item is never fetched again."""

    stop = models.ForeignKey(MinorStop, models.SET_NULL, null=True, related_name="hashes")
    hash = models.CharField(max_length=64, db_index=True)
