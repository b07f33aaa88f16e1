import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from protection.staff.models import Staff


class PhotoState(models.TextChoices):
    WAITING = "waiting", pgettext_lazy("photo", "Not checked yet")
    ACCEPTED = "accepted", pgettext_lazy("photo", "Usable")
    REJECTED = "rejected", pgettext_lazy("photo", "Not usable")


class PhotoReason(models.TextChoices):
    NO_FACE = "no_face", _("No face was found. Try one taken from the front, in good light.")
    FACE_TOO_SMALL = "face_too_small", _("The face is too small. Try one taken from closer.")
    BLURRED = "blurred", _("The face is blurred. Try a sharper one, with no filter.")
    SEVERAL_FACES = "several_faces", _("It shows several faces. Try one with nobody else in it.")
    DUPLICATE = "duplicate", _("It repeats another photo. One from a different day would help more.")
    UNREADABLE = "unreadable", _("The file could not be read. Try saving it again as a JPEG.")
    LEFT_OUT = "left_out", _("It was not chosen for the search.")


class PhotoView(models.TextChoices):
    """Left and right are the client's own."""

    FRONT = "front", pgettext_lazy("photo", "From the front")
    LEFT = "left", pgettext_lazy("photo", "Left side")
    RIGHT = "right", pgettext_lazy("photo", "Right side")


class Concern(models.TextChoices):
    """For the approving supervisor only: it could tell a client something about another."""

    UNLIKE_THE_REST = "unlike_the_rest", _("This face is unlike the client’s other photos.")
    MATCHES_ANOTHER_CASE = "matches_another_case", _("This face matches the client of another case.")


class Photo(models.Model):
    """A photo of the client's own face. It is searched with only after two people have vouched for it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="photos")
    file = models.CharField(max_length=32)
    state = models.CharField(max_length=12, choices=PhotoState, default=PhotoState.WAITING)
    reason = models.CharField(max_length=24, choices=PhotoReason, blank=True)
    concern = models.CharField(max_length=24, choices=Concern, blank=True)
    # Empty until the photo has been checked.
    view = models.CharField(max_length=5, choices=PhotoView, blank=True, db_default="")
    # A crop of a search result. The client is never shown that it exists.
    from_candidate = models.BooleanField(default=False)
    added_at = models.DateTimeField(default=timezone.now)
    verified_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    approved_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["added_at", "id"]

    @property
    def is_verified(self) -> bool:
        return self.verified_by_id is not None

    @property
    def is_approved(self) -> bool:
        return self.approved_by_id is not None
