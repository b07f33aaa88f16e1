from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that has been sent. See `protection.web.submissions`."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    finished = models.BooleanField(default=False)
    # Encrypted under a key that only the form itself gives. Null until it is finished, and again soon after.
    answer = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["at"], condition=models.Q(answer__isnull=False), name="submission_answered")
        ]
