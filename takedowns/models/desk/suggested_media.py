import uuid

from django.db import models
from django.utils import timezone

from cases.models import Case, UnerasedManager
from protection.vault.fields import SealedBytes, SealedJSON, SealedText
from takedowns.models.findings import Finding


class Resemblance(models.IntegerChoices):
    """Of a file to what is known of the client. The higher comes first."""

    OTHER_FACES = 0
    NOT_KNOWN = 1
    FACE = 2
    COPY = 3


class SuggestedMedia(models.Model):
    """A file that a bare page shows as its own, until staff say whether it is the client's."""

    class Form(models.TextChoices):
        PICTURE = "picture"
        VIDEO = "video"
        LOCKER = "locker"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="suggested_media")
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="suggested_media", db_index=False)
    url = SealedText("suggestion.url")
    media_key = models.CharField(max_length=64, db_index=True)
    # Of its bytes if they were served, so that a banner is known under any address.
    content_key = models.CharField(max_length=64)
    form = models.CharField(max_length=8, choices=Form)
    # A `Memory` with its hashes, which its finding starts from.
    memory = SealedJSON("suggestion.memory", default=dict)
    # Tiny, grey and blurred. It is dropped once nobody needs to decide.
    thumbnail = SealedBytes("suggestion.thumbnail", null=True)
    # It is only the thumbnail of a link to another page.
    is_teaser = models.BooleanField(default=False)
    # The site's home page shows it too, and not as this post.
    is_on_home = models.BooleanField(default=False)
    resemblance = models.SmallIntegerField(choices=Resemblance, default=Resemblance.NOT_KNOWN)
    # Unless it is known to show no clear face: which references its faces were compared with.
    compared_with = models.CharField(max_length=64, null=True)  # noqa: DJ001 - empty means with none
    is_gone = models.BooleanField(default=False)
    # Null until staff decide.
    chosen = models.BooleanField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = UnerasedManager["SuggestedMedia"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "media_key"], name="one_suggestion")]
        indexes = [
            models.Index(
                fields=["case"], condition=models.Q(chosen=None, is_gone=False), name="suggestion_waiting"
            )
        ]
