from django.db import models

from protection.staff.models import Staff


class Policy(models.Model):
    """One row: what the admin decides about casework."""

    consent_days = models.PositiveIntegerField(default=365)
    unverified_days = models.PositiveIntegerField(default=90)
    closed_days = models.PositiveIntegerField(default=365)
    # Purging is the default because possession is an offence more widely than destruction is.
    purge_minors = models.BooleanField(default=True)
    # Assigned to each new intake. With nobody here, the supervisors do the triage.
    on_duty = models.ManyToManyField(Staff, related_name="+", blank=True)
    # The organisation's own words for the public pages, as {"crisis_lines_ja": "…"}.
    texts = models.JSONField(default=dict)
    wordings_reviewed_at = models.DateTimeField(null=True)

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.filter(pk=1).first() or cls(pk=1)
