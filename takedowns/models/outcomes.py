"""Figures that a job counts, because they take every notice that was ever sent."""

from django.db import models

from takedowns.models.recipients import Recipient


class TrackRecord(models.Model):
    recipient = models.OneToOneField(Recipient, models.CASCADE, primary_key=True, related_name="+")
    asked = models.PositiveIntegerField()
    removed = models.PositiveIntegerField()
    median_days = models.FloatField(null=True)


class KeptReport(models.Model):
    """The report on all cases. A migration that changes its shape deletes the row."""

    counted_at = models.DateTimeField()
    # The fields of each `outcomes.RemovalRate`, by section. It holds no site's name.
    sections = models.JSONField()
