from django.db import models

GENESIS = "0" * 64


class Entry(models.Model):
    """Holds ids only, so erasing a case leaves the chain whole. Triggers refuse updates and deletes."""

    sequence = models.PositiveBigIntegerField(primary_key=True)
    version = models.PositiveSmallIntegerField()
    at = models.DateTimeField(db_index=True)
    # "system", "client", or the id of a member of staff.
    actor = models.CharField(max_length=36)
    action = models.CharField(max_length=64)
    case_id = models.UUIDField(null=True)
    subject = models.CharField(max_length=64)
    facts = models.JSONField()
    previous = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        indexes = [models.Index(fields=[field, "sequence"]) for field in ("actor", "action", "case_id")]


class Head(models.Model):
    """The one row that writers lock, which keeps the sequence gapless and the chain unforked."""

    sequence = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)


class Verification(models.Model):
    """The one row that holds the latest verdict. It proves nothing: verifying works it out anew."""

    at = models.DateTimeField()
    entries = models.PositiveBigIntegerField()
    # The fields of a `chain.Fault`, or null if the log was whole.
    fault = models.JSONField(null=True)
    # The checkpoint that showed the fault. Each machine has its own, and another's must not clear the alarm.
    witness = models.JSONField(null=True)
