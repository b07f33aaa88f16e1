from collections.abc import Iterable

from django.db import models
from django.db.models import Q

from matching.crawl.extraction import normalise
from matching.crawl.extraction.links.signed import unsigned
from matching.crawl.models.frontier import DUE, LEASED, Host, Page, key_of
from matching.crawl.models.sources import Source
from protection.core.chunking import chunks
from protection.core.links import is_inline
from protection.jobs.models import Leased


class Media(Leased):
    """One picture or video, by its normalised address."""

    class Stage(models.IntegerChoices):
        FETCH = 0
        IMAGE = 1  # in the scratch store, waiting for analysis
        VIDEO = 2  # likewise
        ANALYSED = 3
        FAILED = 4

    WAITING = (Stage.IMAGE, Stage.VIDEO)

    key = models.BigIntegerField(unique=True)
    url = models.TextField()
    link = models.TextField(blank=True)  # the same address as its page last signed it, if that differs
    kind = models.CharField(max_length=5)  # an extraction.Kind; a guess until the first fetch
    stage = models.SmallIntegerField(choices=Stage, default=Stage.FETCH)
    # It is fetched on this source's terms, with this document as the Referer.
    source = models.ForeignKey(Source, models.CASCADE, related_name="media", db_index=False)
    page = models.ForeignKey(Page, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    host = models.ForeignKey(Host, models.PROTECT, related_name="media", db_index=False)
    referer = models.TextField(null=True)  # noqa: DJ001 - null for what a browser sends from `page` by default
    linked = models.BooleanField(default=False)  # see extraction.Found
    # How often its page has been read again for a fresh link or cookie since it was last fetched.
    renewals = models.PositiveSmallIntegerField(default=0)
    problem = models.CharField(max_length=32, blank=True)  # see matching.crawl.problems

    scratch = models.CharField(max_length=48, blank=True)  # its name in the scratch store
    size = models.BigIntegerField(default=0)
    cut_short = models.BooleanField(default=False)  # only its beginning was fetched
    losses = models.PositiveSmallIntegerField(default=0)

    # How far a long video has been searched, the oldest generation among those pieces, and their faces.
    resume_at = models.FloatField(default=0)
    resume_generation = models.BigIntegerField(null=True)
    resume_faces = models.PositiveIntegerField(default=0)
    resume_faces_skipped = models.BooleanField(default=False)

    analysed_at = models.DateTimeField(null=True)
    # The generation at which it was last compared, and the same without the times that the sweep brought it.
    generation = models.BigIntegerField(null=True)
    first_generation = models.BigIntegerField(null=True)
    faces = models.PositiveIntegerField(default=0)
    # It was analysed without the face models, so it may show a face whatever `faces` says.
    faces_skipped = models.BooleanField(default=False)
    fingerprint = models.BinaryField(default=bytes)  # a video has `VideoHashes` instead
    partly_searched = models.BooleanField(default=False)
    # The first half of its SHA-256. It is not keyed, so that it cannot be joined with a case's rows.
    digest = models.UUIDField(null=True)
    # The day on which every one of its faces went into the look-back index.
    indexed_on = models.DateField(null=True)
    # It gave no face during a backlog, so it has yet to be searched for small turned ones.
    owes_closer_search = models.BooleanField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["host", "stage", "kind", "priority", "due_at"], condition=DUE, name="media_by_host"
            ),
            models.Index(fields=["stage", "priority", "due_at"], condition=DUE, name="media_by_stage"),
            models.Index(
                fields=["source", "stage", "generation", "faces", "analysed_at"], name="media_coverage"
            ),
            models.Index(
                fields=["analysed_at"], condition=Q(analysed_at__isnull=False), name="media_analysed"
            ),
            models.Index(fields=["lease"], condition=LEASED, name="media_leased"),
            models.Index(fields=["page"], condition=Q(problem="link_expired"), name="media_to_renew"),
            models.Index(fields=["source"], condition=Q(partly_searched=True), name="media_in_part"),
            models.Index(fields=["id"], condition=Q(owes_closer_search=True), name="media_owes_search"),
            models.Index(fields=["host", "id"], name="media_sweep"),
            models.Index(fields=["digest"], condition=Q(digest__isnull=False), name="media_by_digest"),
        ]


class VideoHashes(models.Model):
    """An analysed video's frames, as `frames_to_bytes` writes them. They can take megabytes."""

    media = models.OneToOneField(Media, models.CASCADE, primary_key=True, related_name="+")
    frames = models.BinaryField()


class Sighting(Leased):
    """Media seen on a page. It is due if the media may have been analysed before it was seen there."""

    # Without constraints, writing a sighting takes no lock on a row that analysis may be holding.
    media = models.ForeignKey(
        Media, models.CASCADE, related_name="sightings", db_index=False, db_constraint=False
    )
    page = models.ForeignKey(Page, models.CASCADE, related_name="sightings", db_constraint=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["media", "page"], name="sighting_once")]
        indexes = [
            models.Index(fields=["due_at"], condition=DUE, name="sighting_due"),
            models.Index(fields=["lease"], condition=LEASED, name="sighting_leased"),
        ]


class Barred(models.Model):
    """An address that is never fetched. Only its hash is kept."""

    key = models.BigIntegerField(primary_key=True)

    @staticmethod
    def keys_of(url: str) -> set[int]:
        """Under any of which the address may be barred."""
        forms = [url if is_inline(url) else normalise(url), normalise(url, page=True)]
        return {key_of(each) for form in forms if form for each in (form, unsigned(form))}

    @classmethod
    def among(cls, keys: Iterable[int]) -> set[int]:
        barred = cls.objects.values_list("key", flat=True)
        return {key for chunk in chunks(keys) for key in barred.filter(key__in=chunk)}
