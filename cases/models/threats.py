from datetime import timedelta

from django.db import models
from django.utils import timezone

from cases.models.case import OPEN
from protection.staff.models import Staff
from protection.vault.fields import SealedText

# Time to reach a client who looks at their page once a day, and to go to the police with them.
NEAR = timedelta(hours=48)


class ThreatQuerySet(models.QuerySet["Threat"]):
    def awaited(self) -> "ThreatQuerySet":
        """With a deadline that is ahead, or that passed and has not been followed up."""
        return self.filter(
            deadline_at__isnull=False, followed_up_at=None, ended_at=None, case__state__in=OPEN
        )


class Threat(models.Model):
    """Somebody is threatening to post or send the client's images."""

    case = models.OneToOneField("cases.Case", models.CASCADE, primary_key=True, related_name="+")
    recorded_at = models.DateTimeField(default=timezone.now)
    # What the client said on the form.
    nothing_posted = models.BooleanField(default=False)
    # Free text. Nothing in it is fetched or searched for.
    accounts = SealedText("threat.accounts", default="")
    demand = SealedText("threat.demand", default="")
    deadline_at = models.DateTimeField(null=True, db_index=True)
    # Staff have been in touch with the client since it passed, so it no longer presses.
    followed_up_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    objects = ThreatQuerySet.as_manager()

    @property
    def has_passed(self) -> bool:
        return self.deadline_at is not None and self.deadline_at <= timezone.now()

    @property
    def is_pressing(self) -> bool:
        if self.deadline_at is None or self.followed_up_at or self.ended_at:
            return False
        return self.deadline_at <= timezone.now() + NEAR


class ThreatStep(models.Model):
    """What the admin made of one step of the checklist. A built-in step has no row until they save it."""

    key = models.SlugField(primary_key=True, max_length=32)
    position = models.PositiveIntegerField()
    in_use = models.BooleanField(default=True)
    # Only the organisation's own words, as {"title": {"ja": "…"}, "advice": {}}.
    texts = models.JSONField(default=dict)


class ThreatTick(models.Model):
    """It names its step by the key, which no rewording or reordering changes."""

    threat = models.ForeignKey(Threat, models.CASCADE, related_name="ticks", db_index=False)
    step = models.SlugField(max_length=32, db_index=False)
    by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["threat", "step"], name="one_threat_tick")]
