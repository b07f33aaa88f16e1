import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from protection.staff.models import Staff
from protection.vault.fields import SealedText


class ConsentKind(models.TextChoices):
    SEARCH = "search", _("Searching with photos of the face")
    EVIDENCE = "evidence", _("Keeping evidence")
    REMOVAL = "removal", _("Sending removal requests")
    NAMING = "naming", _("Giving the name in a request")


class ConsentText(models.Model):
    """One version of a wording. It is never edited, so a consent that points here keeps its exact text."""

    # A ConsentKind, or "authority".
    kind = models.CharField(max_length=12)
    language = models.CharField(max_length=8)
    version = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "language", "version"], name="one_wording")]


class Ending(models.TextChoices):
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    RENEWED = "renewed"


class ConsentQuerySet(models.QuerySet["Consent"]):
    def in_force(self) -> "ConsentQuerySet":
        # By the clock, so that a consent ends on time even if the job that notes its expiry is late.
        return self.filter(ended_at=None, expires_at__gt=timezone.now())


class Consent(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="consents")
    kind = models.CharField(max_length=12, choices=ConsentKind)
    wording = models.ForeignKey(ConsentText, models.PROTECT, related_name="+")
    # Null when the client gave it on their own page.
    recorded_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    given_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(db_index=True)
    ended_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=12, choices=Ending, blank=True)

    objects = ConsentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "kind"], condition=Q(ended_at=None), name="one_consent")
        ]

    @property
    def is_in_force(self) -> bool:
        return self.ended_at is None and self.expires_at > timezone.now()


class Authority(models.Model):
    """The client's signed permission for the organisation to act in their name."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="authorities")
    wording = models.ForeignKey(ConsentText, models.PROTECT, related_name="+")
    signed_name = SealedText("authority.name")
    signed_at = models.DateTimeField(default=timezone.now)
    witnessed_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    revoked_at = models.DateTimeField(null=True)
