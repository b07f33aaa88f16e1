import uuid
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from matching.crawl.scope import Scope
from protection.jobs.models import Leased


class Source(Leased):
    """A site to search. It is due when its next pass should begin."""

    class State(models.TextChoices):
        PROPOSED = "proposed", _("Awaiting approval")
        ACTIVE = "active", _("Active")
        PAUSED = "paused", _("Paused")
        DECLINED = "declined", _("Declined")

    class Health(models.TextChoices):
        UNKNOWN = "unknown", _("Not visited yet")
        GOOD = "good", _("Working")
        PARTIAL = "partial", _("Partly searched")
        EMPTY = "empty", _("No pictures found")
        ERRORS = "errors", _("Many errors")
        UNREACHABLE = "unreachable", _("Cannot be reached")
        MOVED = "moved", _("Moved to another site")
        ROBOTS = "robots", _("Closed by robots.txt")
        LOGIN = "login", _("Behind a login")
        CAPTCHA = "captcha", _("Behind a CAPTCHA")
        BLOCKED = "blocked", _("Blocks us")
        ENTER_SCREEN = "enter_screen", _("Behind an entry screen")
        NEEDS_BROWSER = "needs_browser", _("May need a browser")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    url = models.TextField()
    key = models.BigIntegerField(unique=True)
    site = models.CharField(max_length=270, db_index=True)  # see Scope.site
    state = models.CharField(max_length=16, choices=State)
    reason = models.TextField(blank=True)
    approved_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    requests_per_second = models.FloatField(default=1)
    revisit_hours = models.PositiveIntegerField(default=24)
    max_pages = models.PositiveIntegerField(default=500_000)
    within_path = models.BooleanField(default=False)
    # Not empty only while robots.txt is overridden.
    robots_override_reason = models.TextField(blank=True)
    cookie = models.TextField(blank=True)

    health = models.CharField(max_length=16, choices=Health, default=Health.UNKNOWN)
    passes = models.PositiveIntegerField(default=0)  # begun so far
    pass_started_at = models.DateTimeField(null=True)  # null between passes
    last_pass_at = models.DateTimeField(null=True)  # when the last full one ended
    pages_known = models.PositiveIntegerField(default=0)
    media_found = models.PositiveIntegerField(default=0)
    requests = models.BigIntegerField(default=0)
    bytes_fetched = models.BigIntegerField(default=0)
    # In this pass: links left alone because of a trap or a limit.
    links_skipped = models.PositiveIntegerField(default=0)
    cut_off = models.BooleanField(default=False)  # it has more pages than `max_pages`

    @cached_property
    def scope(self) -> Scope:
        return Scope.of(self.url, within_path=self.within_path)


class Skill(models.Model):
    """One version of a source's own extractor. A version never changes once it is saved."""

    class State(models.TextChoices):
        PROPOSED = "proposed", _("Awaiting approval")
        ACTIVE = "active", _("In use")
        RETIRED = "retired", _("Not in use")
        FAILED = "failed", _("Did not pass")

    class Language(models.TextChoices):
        PYTHON = "python", _("Python")
        CSS = "css", _("CSS selectors")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    source = models.ForeignKey(Source, models.CASCADE, related_name="skills")
    version = models.PositiveIntegerField()
    # Of the functions that the code may call.
    interface = models.PositiveSmallIntegerField(default=1)
    language = models.CharField(max_length=8, choices=Language)
    code = models.TextField()
    state = models.CharField(max_length=16, choices=State)
    author = models.CharField(max_length=150)  # a member of staff, or the model's name
    by_model = models.BooleanField(default=False)
    tries = models.PositiveSmallIntegerField(default=0)
    trial = models.JSONField(default=list)  # a trials.Trial for each sample page
    approved_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Pages in a row that gave nothing, among kinds of page that used to.
    misses = models.PositiveIntegerField(default=0)
    needs_repair = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "version"], name="skill_version"),
            models.UniqueConstraint(fields=["source"], condition=Q(state="active"), name="one_active_skill"),
        ]

    @property
    def crashed(self) -> bool:
        return any(trial.get("error") for trial in self.trial)


class ModelUse(models.Model):
    """Calls to the language model on one day."""

    day = models.DateField(primary_key=True)
    calls = models.PositiveIntegerField(default=0)
