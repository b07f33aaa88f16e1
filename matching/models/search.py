"""What is being searched for."""

import uuid

import numpy as np
from django.db import models
from django.utils import timezone

from cases.models import Case, Photo, UnerasedManager
from matching.vision.results import Variants, Vector
from protection.staff.models import Staff
from protection.vault.fields import SealedBytes

# How a vector is stored.
VECTOR_TYPE = np.dtype("<f4")
VARIANTS_VERSION = 1


class Search(models.Model):
    """One row: the state of the search as a whole."""

    # Rises when there is something new to look for. Each file notes the one that it was compared at.
    generation = models.PositiveIntegerField(default=0)
    # Changes with any change, so that each process knows when to reload what it compares with.
    revision = models.UUIDField(default=uuid.uuid4)
    model_id = models.CharField(max_length=100, blank=True)
    # An adopted calibration file. Empty means the one that ships with the model.
    calibration = models.TextField(blank=True)
    # Below the default, `matching.upgrade` has work to do that needs the keys, which migrations lack.
    data_version = models.PositiveSmallIntegerField(default=4)
    # Up to this day, a file's note that its faces are in the look-back index is not to be believed.
    unindexed_until = models.DateField(null=True)

    @classmethod
    def current(cls) -> "Search":
        return cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def locked(cls) -> "Search":
        """Lock it after any case, and before the audit log."""
        return cls.objects.select_for_update().get_or_create(pk=1)[0]


class Reference(models.Model):
    """The face in one of the client's photos, as one model sees it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="references")
    photo = models.OneToOneField(Photo, models.CASCADE, related_name="reference")
    model_id = models.CharField(max_length=100)
    embedding = SealedBytes("reference.embedding")
    crop = SealedBytes("reference.crop")
    # See `pack_variants`. Null in a reference of the first release, until its photo has been embedded again.
    packed_variants = SealedBytes("reference.variants", null=True)

    @property
    def vector(self) -> Vector:
        return np.frombuffer(self.embedding, VECTOR_TYPE)

    @property
    def variants(self) -> Variants | None:
        if not self.packed_variants or self.packed_variants[0] != VARIANTS_VERSION:
            return None
        mirrored, *covered = np.frombuffer(self.packed_variants[1:], VECTOR_TYPE).reshape(
            -1, len(self.vector)
        )
        return Variants(mirrored, tuple(covered))

    @staticmethod
    def pack_variants(variants: Variants) -> bytes:
        return (
            bytes([VARIANTS_VERSION])
            + np.array([variants.mirrored, *variants.covered], VECTOR_TYPE).tobytes()
        )


class WatchedQuerySet(models.QuerySet["Watched"]):
    def in_use(self) -> "WatchedQuerySet":
        return self.filter(waiting=False, stopped=False)

    def to_approve(self) -> "WatchedQuerySet":
        return self.filter(waiting=True, stopped=False)


WatchedManager = UnerasedManager.from_queryset(WatchedQuerySet)


class Watched(models.Model):
    """A picture or video whose copies are searched for."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="watched")
    # The candidate or finding in which staff saw it. Null for an imported hash, which nobody here has seen.
    origin = models.UUIDField(null=True, db_index=True)
    is_video = models.BooleanField(default=False)
    # `frames_to_bytes`; a picture is one frame.
    frames = SealedBytes("watched.frames")
    keypoints = SealedBytes("watched.keypoints", null=True)
    added_at = models.DateTimeField(default=timezone.now)
    added_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    # Nothing shows that it is the client's, so a second person must approve it.
    waiting = models.BooleanField(default=False)
    # An imported hash of an item that may show a minor. It is neither searched for nor exported.
    stopped = models.BooleanField(default=False)
    # The generation since which it is searched for. Null until it is.
    generation = models.PositiveIntegerField(null=True)

    objects = WatchedManager()

    class Meta:
        indexes = [
            models.Index(fields=["case"], condition=models.Q(waiting=True), name="watched_waiting"),
            # A row's keypoints lie in the way of these columns, and reading past them is slow.
            models.Index(fields=["case", "waiting", "stopped", "generation", "id"], name="watched_in_use"),
        ]


class Enrolment(models.Model):
    """What scanning compares with for one case. It is empty while the case may not be searched for."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="enrolment")
    references = models.JSONField(default=list)
    sensitivity = models.CharField(max_length=8, blank=True)
    watching = models.BooleanField(default=False)
    terms = models.JSONField(default=list)
    # When this client last came to be looked for in a new way.
    generation = models.PositiveIntegerField(default=0)
    # What old files have been, or are being, searched with. Anything less finds nothing new in them.
    widest_references = models.JSONField(default=list)
    widest_sensitivity = models.CharField(max_length=8, blank=True)
