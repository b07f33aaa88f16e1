import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from protection.staff.models import Staff
from protection.vault.fields import SealedJSON, SealedText

# It has an address that no hotline has been told of.
TO_REPORT = Q(referred_at=None) | Q(unreported__gt=0)


class MinorStop(models.Model):
    """One item that may show somebody under 18. Its id is the item's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="minor_stops")
    # The hotline list. It only grows, at its end.
    urls = SealedJSON("minor.urls")
    # Pages that show the item. They are reported with it, but are not stopped.
    pages = SealedJSON("minor.pages", null=True)
    # For each listed address that this case did not know, the id of the case that did, or "".
    foreign = SealedJSON("minor.foreign", null=True)
    # Two people had approved searching for the item in this case.
    traced = models.BooleanField(default=False)
    # The policy when the stop was made: destroy stored copies, or keep them where nobody can open them.
    purge = models.BooleanField()
    # Null when this case took the stop over from one that was erased, or a restore repeated it.
    stopped_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    stopped_at = models.DateTimeField(default=timezone.now)
    # Null while some stored hashes have yet to be compared with the item's.
    searched_at = models.DateTimeField(null=True)

    hotline = SealedText("minor.hotline", default="")
    hotline_reference = SealedText("minor.reference", default="")
    referred_at = models.DateTimeField(null=True)
    # So many addresses at the end of `urls` came after the report.
    unreported = models.PositiveIntegerField(default=0)

    age_evidence = SealedText("minor.evidence", default="")
    lift_proposed_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    lifted_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["stopped_at", "id"]

    @property
    def is_reported(self) -> bool:
        return self.referred_at is not None and not self.unreported


class StoppedUrl(models.Model):
    """A keyed hash. It outlives the erasure of its case, so that the item is never fetched again."""

    stop = models.ForeignKey(MinorStop, models.SET_NULL, null=True, related_name="hashes")
    item = models.UUIDField(default=uuid.uuid4, db_index=True)
    hash = models.CharField(max_length=64, db_index=True)
    # False for the address of a mere match, which may be wrong.
    certain = models.BooleanField(default=True)
