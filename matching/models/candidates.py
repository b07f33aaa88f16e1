"""What the search found."""

import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from cases.models import Case, Photo, PhotoView, UnerasedManager
from cases.models.case import WORKING, belongs_to
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault.fields import SealedBytes, SealedJSON, SealedText


class MatchKind(models.TextChoices):
    FACE = "face", pgettext_lazy("candidate", "Face")
    COPY = "copy", pgettext_lazy("candidate", "Copy")
    SAME_POST = "same_post", pgettext_lazy("candidate", "Same post")
    TERM = "term", pgettext_lazy("candidate", "Term")


# Nothing in the picture itself was recognised: only its page links it to the client.
BY_PAGE = (MatchKind.SAME_POST, MatchKind.TERM)


class CandidateState(models.TextChoices):
    OPEN = "open", pgettext_lazy("candidate", "Waiting for review")
    UNSURE = "unsure", pgettext_lazy("candidate", "Needs a second opinion")
    # Staff have already looked at this picture; only where it is now is new.
    REPOSTED = "reposted", pgettext_lazy("candidate", "Seen in a new place")
    CONFIRMED = "confirmed", pgettext_lazy("candidate", "To be removed")
    LEFT = "left", pgettext_lazy("candidate", "Left online")
    REJECTED = "rejected", pgettext_lazy("candidate", "Not the client")
    MINOR = "minor", pgettext_lazy("candidate", "Stopped: may be a minor")


TO_LOOK_AT = (CandidateState.OPEN, CandidateState.UNSURE)
# The undecided rest of a confirmed picture's post, which the console leaves to the sheet.
ON_A_SHEET = models.Q(state=CandidateState.OPEN, beside__isnull=False)
UNDECIDED = (*TO_LOOK_AT, CandidateState.REPOSTED)
DECIDED = (CandidateState.CONFIRMED, CandidateState.LEFT, CandidateState.REJECTED)
# In every other state the pictures are gone, or sealed.
VIEWABLE = (*UNDECIDED, CandidateState.CONFIRMED)


class Decision(models.TextChoices):
    REMOVE = "remove", _("The client: remove it")
    LEAVE = "leave", _("The client: leave it")
    NOT_CLIENT = "not_client", _("Not the client")
    UNSURE = "unsure", _("Unsure")
    MINOR = "minor", _("May be a minor")


class CandidateQuerySet(models.QuerySet["Candidate"]):
    def visible_to(self, staff: Staff) -> "CandidateQuerySet":
        """A reviewer sees the candidates of every case in hand, and nothing else of those cases."""
        cases = Case.objects.visible_to(staff)
        if staff.has_role(Role.REVIEWER):
            cases = Case.objects.filter(models.Q(pk__in=cases) | models.Q(state__in=WORKING))
        # Asked of each row, so that a page is read off an index without sorting every candidate.
        return self.filter(belongs_to(cases))


CandidateManager = UnerasedManager.from_queryset(CandidateQuerySet)


class Candidate(models.Model):
    """One picture or video that may show one client, or a page without one that holds a term of theirs."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="candidates", db_index=False)
    kind = models.CharField(max_length=9, choices=MatchKind)
    state = models.CharField(max_length=10, choices=CandidateState, default=CandidateState.OPEN)
    score = models.FloatField()
    # Review order, highest first: the score, raised by what the content classifier saw.
    rank = models.FloatField()
    is_video = models.BooleanField(default=False)
    # `frames_to_bytes`; a picture is one frame. It outlives the pictures, so that a copy is recognised.
    frames = SealedBytes("candidate.frames")
    # The stretches of a video in which the client appears, as [start, end] in seconds.
    moments = SealedJSON("candidate.moments", default=list)
    crop_file = models.CharField(max_length=32, blank=True)
    picture_file = models.CharField(max_length=32, blank=True)
    found_at = models.DateTimeField(default=timezone.now)
    # How the face is turned, if it is good enough to become a reference.
    view = models.CharField(max_length=5, choices=PhotoView, blank=True)

    # Of the same post: the id of the confirmed location that it stood beside, and its picture for the sheet.
    beside = models.BigIntegerField(null=True)
    blurred_file = models.CharField(max_length=32, blank=True)
    # Of a term: what stood before it on the page, the term as it was written there, and what followed.
    words = SealedJSON("candidate.words.1", null=True)

    # The reference photo that was cut from it, which must go if the confirmation does.
    promoted_to = models.OneToOneField(Photo, models.SET_NULL, null=True, related_name="+")
    # The watched candidate or finding that it was found as a copy of.
    copy_of = models.UUIDField(null=True, db_index=True)
    # Where it returns to if the stop is lifted.
    state_before_stop = models.CharField(max_length=10, choices=CandidateState, blank=True)

    # For each decision that stands, the `state`, `by` and `at` that undoing it brings back.
    history = models.JSONField(default=list)
    decided_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    claimed_by = models.ForeignKey(Staff, models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)

    objects = CandidateManager()

    class Meta:
        indexes = [
            models.Index(fields=["state", "-rank"]),
            models.Index(fields=["case", "state", "-rank"]),
            models.Index(fields=["-found_at"]),
            models.Index(
                fields=["state", "found_at"], condition=models.Q(beside__isnull=False), name="on_a_sheet"
            ),
        ]

    @property
    def places(self) -> list["Location"]:
        """The locations that staff may read: none of a stranger's picture, or of a possible minor's."""
        if self.state in (CandidateState.REJECTED, CandidateState.MINOR):
            return []
        return [location for location in self.locations.all() if location.page_url]


class LocationState(models.TextChoices):
    NEW = "new"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    RETRACTED = "retracted"


class Location(models.Model):
    """Where a candidate was seen. Only keyed hashes tie it to the crawler's rows."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="locations")
    state = models.CharField(max_length=10, choices=LocationState, default=LocationState.NEW)
    # The place in the candidate's `history` of the decision that settled it, from 1.
    decision = models.PositiveSmallIntegerField(default=0)
    # Both are empty once the picture is known to be a stranger's. A term's page may have no file.
    page_url = SealedText("location.page")
    media_url = SealedText("location.media")
    # Then this alone lets the crawler say where it was, should the decision be undone.
    crawl_key = SealedJSON("location.crawl_key", null=True)
    # Null for a still, else the best moment in the video.
    seconds = models.FloatField(null=True)
    place_hash = models.CharField(max_length=64)
    page_hash = models.CharField(max_length=64, db_index=True, blank=True)
    media_hash = models.CharField(max_length=64, db_index=True)
    content_hash = models.CharField(max_length=64, db_index=True)
    seen_at = models.DateTimeField(default=timezone.now)

    objects = UnerasedManager["Location"]()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["candidate", "place_hash"], name="one_row_a_place")]
