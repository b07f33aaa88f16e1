"""The people who look: their limits, and what a client said."""

from django.db import models
from django.utils import timezone

from matching.models.candidates import Candidate
from protection.staff.models import Staff


class ReviewPolicy(models.Model):
    """One row. Zero turns a limit off."""

    break_after_minutes = models.PositiveSmallIntegerField(default=30)
    reveals_a_day = models.PositiveSmallIntegerField(default=100)

    @classmethod
    def current(cls) -> "ReviewPolicy":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class Shift(models.Model):
    """How much one person has looked at today."""

    staff = models.OneToOneField(Staff, models.CASCADE, primary_key=True, related_name="+")
    day = models.DateField(default=timezone.localdate)
    # The ids of the candidates whose whole picture was opened.
    revealed = models.JSONField(default=list)
    stretch_began_at = models.DateTimeField(default=timezone.now)
    last_active_at = models.DateTimeField(default=timezone.now)


class ClientAnswer(models.Model):
    """Staff showed this candidate to the client, and asked. Null means that the client could not say."""

    candidate = models.OneToOneField(Candidate, models.CASCADE, primary_key=True, related_name="answer")
    is_me = models.BooleanField(null=True)
    consented = models.BooleanField(null=True)
    asked_by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)
