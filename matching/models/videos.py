"""What the pieces of a long video have yielded so far. The rows go when its search ends."""

from django.db import models
from django.utils import timezone

from cases.models import Case
from protection.vault.fields import SealedBytes, SealedJSON


class _Progress(models.Model):
    media_hash = models.CharField(max_length=64, db_index=True)
    noted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class PieceFrames(_Progress):
    # `frames_to_bytes`.
    frames = models.BinaryField()
    # Where those were hashed densely because a client appears, the usual ones, which give nothing away.
    usual_frames = models.BinaryField(null=True)
    partial = models.BooleanField()


class PieceMatch(_Progress):
    case = models.ForeignKey(Case, models.CASCADE, related_name="piece_matches")
    score = models.FloatField()
    seconds = models.FloatField()
    moments = SealedJSON("piece.moments")
    crop = SealedBytes("piece.crop")
    still = SealedBytes("piece.still")
    view = models.CharField(max_length=5, blank=True)
