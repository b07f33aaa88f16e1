import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.models import Case, UnerasedManager
from protection.staff.models import Staff
from protection.vault.fields import SealedBytes, SealedJSON, SealedText
from takedowns.models.findings import Finding


class CaptureManager(UnerasedManager["Capture"]):
    def get_queryset(self) -> models.QuerySet["Capture"]:
        destroyed = DestroyedCapture.objects.filter(capture=models.OuterRef("pk"))
        return super().get_queryset().exclude(models.Exists(destroyed))


class Capture(models.Model):
    """What a site served at one moment, or a screenshot that staff added. Its record is never edited."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="captures")
    # Null for a screenshot of a threat.
    finding = models.ForeignKey(Finding, models.CASCADE, null=True, related_name="captures")
    at = models.DateTimeField(default=timezone.now)
    # Canonical JSON with the hash of each file, kept as the very bytes that were timestamped.
    record = SealedBytes("capture.record")
    # The vault's name for each file that the record names.
    files = SealedJSON("capture.files")
    timestamp = SealedBytes("capture.timestamp", default=b"")
    stamped_at = models.DateTimeField(null=True)
    # Null unless it is a screenshot.
    added_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")

    # The rest is only for a screenshot of a threat, which has no finding to be recognised and stopped by.
    content_key = models.CharField(max_length=64, blank=True, db_default="")
    fingerprint = SealedBytes("capture.fingerprint", null=True)
    # A small grey blur.
    thumbnail = SealedBytes("capture.thumbnail", null=True)
    stopped = models.BooleanField(db_default=False, default=False)

    objects = CaptureManager()

    class Meta:
        ordering = ["at", "id"]
        indexes = [
            models.Index(fields=["content_key"], condition=models.Q(finding=None), name="threat_screenshots")
        ]


class DestroyedCapture(models.Model):
    """Puts a capture out of reach until a job has deleted it. Thousands are marked in one statement."""

    capture = models.OneToOneField(
        Capture, models.CASCADE, primary_key=True, related_name="destroyed", db_constraint=False
    )


class PackBasis(models.TextChoices):
    CONSENT = "consent", _("The client agreed to this pack, for this receiver")
    LEGAL_ORDER = "legal_order", _("A legal order requires it")


class Pack(models.Model):
    """Two people's permission to hand a case's evidence to the police or a lawyer."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="packs")
    receiver = SealedText("pack.receiver")
    basis = models.CharField(max_length=12, choices=PackBasis)
    basis_note = SealedText("pack.basis")
    with_imagery = models.BooleanField(default=False)
    requested_by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    approved_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-requested_at"]

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
