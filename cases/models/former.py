from django.db import models
from django.utils import timezone

from cases.models.case import Case
from protection.vault.fields import SealedText


class FormerRecord(models.Model):
    """What a case was in the ledger that it was imported from."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="former")
    ledger_id = models.UUIDField()
    # As the ledger had them. Null after erasure.
    number = SealedText("former.number", null=True)
    name = SealedText("former.name", null=True)
    # Keyed hashes. They outlive erasure, so that the same ledger cannot bring the client back.
    marks = models.JSONField(default=list)
    # Retention counts from here at the earliest, so that an import erases nothing that it has just brought.
    imported_at = models.DateTimeField(default=timezone.now)
    # It came without a current consent, and has not been worked on since.
    lacked_consent = models.BooleanField(default=False)


def awaits_consent(case: Case) -> bool:
    """Such a case is history only: it is not resumed until the client has agreed to something."""
    lacked = FormerRecord.objects.filter(case=case, lacked_consent=True).exists()
    return lacked and not case.consents.in_force().exists()
