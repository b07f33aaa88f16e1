import hashlib

from django.db import models
from django.db.models import Q
from django.utils import timezone

from matching.crawl.models.sources import Source
from protection.jobs.models import Leased

DUE = Q(due_at__isnull=False)
LEASED = Q(lease__isnull=False)
UNREAD = Q(incidental=False) & (Q(problem__gt="") | Q(fetched_at__isnull=True))


def key_of(value: str | bytes) -> int:
    """A short stand-in for an address, so that indexes stay small however long addresses get."""
    data = value.encode() if isinstance(value, str) else value
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


class Host(Leased):
    """A server. It is due while any of its pages or media are, and its lease covers them all."""

    name = models.CharField(max_length=270, unique=True)  # with the port, if that is unusual
    # Requests up to this moment are already promised to some worker, or were refused by the host.
    not_before = models.DateTimeField(default=timezone.now)
    robots = models.TextField(blank=True)
    robots_at = models.DateTimeField(null=True)
    # Requests in a row that the server did not take.
    failures = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=DUE, name="host_due"),
            models.Index(fields=["lease"], condition=LEASED, name="host_leased"),
        ]


class Page(Leased):
    """A document to read. It is leased by itself only while it waits for the browser."""

    class Role(models.IntegerChoices):
        PAGE = 0
        LISTING = 1  # a sitemap or feed
        FRAME = 2  # an embedded document, which may be on any host
        STYLESHEET = 3
        FILE = 4  # a link that turned out to be a picture or video
        VIEWER = 5  # another host's page for one file, which a post links to

    class Tier(models.IntegerChoices):
        HTTP = 0
        BROWSER = 1
        HELD = 2  # a viewer that is not fetched while it may be an advertisement

    SHOWN_IN_OTHERS = (Role.FRAME, Role.VIEWER)

    source = models.ForeignKey(Source, models.CASCADE, related_name="pages", db_index=False)
    host = models.ForeignKey(Host, models.PROTECT, related_name="pages", db_index=False)
    key = models.BigIntegerField()
    url = models.TextField()
    final_url = models.TextField(blank=True)  # where redirects ended, if elsewhere
    role = models.SmallIntegerField(choices=Role, default=Role.PAGE)
    tier = models.SmallIntegerField(choices=Tier, default=Tier.HTTP)
    parent = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    depth = models.SmallIntegerField(default=0)
    shape = models.CharField(max_length=120)
    via = models.CharField(max_length=120, blank=True)  # the parent's shape
    referer = models.TextField(null=True)  # noqa: DJ001 - null for what a browser sends from the parent by default
    cookies = models.TextField(blank=True)  # as its last reading left them, for fetching what it shows

    fetched_at = models.DateTimeField(null=True)
    problem = models.CharField(max_length=32, blank=True)  # see matching.crawl.problems
    etag = models.TextField(blank=True)
    last_modified = models.TextField(blank=True)
    digest = models.BigIntegerField(null=True)
    # Passes in a row that found it unchanged, and the pass at which to look again.
    unchanged = models.PositiveSmallIntegerField(default=0)
    next_pass = models.PositiveIntegerField(default=0)
    has_content = models.BooleanField(default=False)
    needs_browser = models.BooleanField(default=False)
    has_player = models.BooleanField(default=False)
    # No picture is missed if it cannot be read: a style sheet, or a page for signing in.
    incidental = models.BooleanField(default=False)
    # See `TextDemand`.
    text_generation = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="page_once")]
        indexes = [
            models.Index(fields=["host", "tier", "priority", "due_at"], condition=DUE, name="page_by_host"),
            models.Index(fields=["source", "due_at"], condition=DUE, name="page_by_source"),
            models.Index(
                fields=["tier", "priority", "due_at"], condition=DUE & Q(tier=1), name="page_to_render"
            ),
            models.Index(fields=["lease"], condition=LEASED, name="page_leased"),
            models.Index(fields=["source"], condition=Q(tier=2), name="page_held"),
            models.Index(fields=["source", "problem"], condition=UNREAD, name="page_unread"),
        ]

    @property
    def address(self) -> str:
        return self.final_url or self.url


class FrameLink(models.Model):
    """A page shows a frame, or links to a viewer, so whatever is in that is seen on the page."""

    frame = models.ForeignKey(Page, models.CASCADE, related_name="+", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["frame", "page"], name="frame_link_once")]


class Shape(models.Model):
    """What a source has taught us about one kind of page, such as `/posts/*`."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="shapes", db_index=False)
    name = models.CharField(max_length=120)
    # New pages in a row, in this pass, that neither had new media nor linked to a page that did.
    barren = models.PositiveIntegerField(default=0)
    last_media = models.BigIntegerField(default=0)
    renders = models.PositiveIntegerField(default=0)
    renders_paid = models.PositiveIntegerField(default=0)
    skill_paid = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "name"], name="shape_once")]
