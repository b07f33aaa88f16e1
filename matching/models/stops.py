"""What a stopped item is known by, besides its addresses. `item` is the id of its `MinorStop`."""

from django.db import models

from cases.models import Case
from protection.vault.fields import SealedBytes
from protection.vault.keys import InstallationKey


class StoppedFile(models.Model):
    """A keyed digest, or PDQ hashes. It outlives the erasure of its case, and is never exported."""

    key_owner = InstallationKey.LOOKUP

    item = models.UUIDField()
    # Of the file's bytes or, with `frames`, of those.
    digest = models.CharField(max_length=64, db_index=True)
    # False for a mere match, which may be wrong.
    certain = models.BooleanField(default=False)
    # `frames_to_bytes`; a picture is one frame.
    frames = SealedBytes("stop.frames", owner="key_owner", null=True)
    is_video = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "digest"], name="one_stopped_file")]


class StoppedRow(models.Model):
    """A candidate, finding or watched hash that is part of the item."""

    item = models.UUIDField()
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    row = models.UUIDField(db_index=True)
    # Only then may its stored copies be purged.
    certain = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "row"], name="one_stopped_row")]
