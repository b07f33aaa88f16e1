import uuid
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from cases.models import Case, UnerasedManager
from protection.core.links import is_inline, without_anchor
from protection.jobs.models import Leased
from protection.staff.models import Staff
from protection.vault.fields import SealedJSON, SealedText


class State(models.TextChoices):
    LIVE = "live", pgettext_lazy("finding", "Still up")
    PARTLY_REMOVED = "partly_removed", pgettext_lazy("finding", "Partly removed")
    REMOVED = "removed", pgettext_lazy("finding", "Removed")
    UNKNOWN = "unknown", pgettext_lazy("finding", "Not known")
    REAPPEARED = "reappeared", pgettext_lazy("finding", "Back again")


class Reason(models.TextChoices):
    """Why a check gave its state."""

    UNCHECKED = "unchecked", _("It has not been checked yet.")
    REVIEWED = "reviewed", _("It was confirmed in review.")
    BY_HAND = "by_hand", _("A member of staff looked at it.")
    LEDGER = "ledger", _("The imported ledger says so. It has not been checked since.")
    SERVED = "served", _("The same picture or video is served.")
    MOVED = "moved", _("The same picture or video is served at another address.")
    FILE_REMAINS = "file_remains", _("It is gone from the page, but the file is still served.")
    THUMBNAIL_REMAINS = "thumbnail_remains", _("The file is gone, but a thumbnail remains.")
    COPY_REMAINS = "copy_remains", _("The file is gone, but another size or copy of it is still served.")
    DETAILS_REMAIN = "details_remain", _("The picture is gone, but the client’s personal details remain.")
    SITE_CLOSED = "site_closed", _("A member of staff saw that the site has closed.")
    NOT_FOUND = "not_found", _("The site answers that it does not exist.")
    REPLACED = "replaced", _("A page without it is served in its place.")
    PLACEHOLDER = "placeholder", _("A different picture is served in its place.")
    NEVER_SEEN = "never_seen", _("It was never seen at this address. Check the address for a mistake.")
    NO_HASH = "no_hash", _("The page answers, but we have no picture or video to compare.")
    UNPICKED = "unpicked", _("The page is gone, but pictures that it showed may still be served.")
    PROBABLY_REMOVED = "probably_removed", _("All of the page’s own pictures and videos have gone.")
    MEDIA_GONE = "media_gone", _("The page’s own pictures and videos have gone, and staff confirmed that.")
    ANSWERS_AGAIN = "answers_again", _("The page was gone and now answers again. Please look at it.")
    REFUSED = "refused", _("The site refused our request.")
    SITE_FAULT = "site_fault", _("The site is busy or has a fault.")
    WALL = "wall", _("A sign-in, age check or robot check is in the way.")
    UNREACHABLE = "unreachable", _("The site could not be reached.")
    NOT_ALLOWED = "not_allowed", _("This installation may not fetch that address.")
    UNREADABLE = "unreadable", _("Something is served that could not be compared.")
    SCRIPTED = "scripted", _("The page is drawn by scripts, so we cannot see what it shows.")
    NO_BROWSER = "no_browser", _("The page needs Chromium, which is not installed. Please look at it.")
    BROWSER_FAILED = "browser_failed", _("Our browser could not show the page. Please look at it.")
    LINK_EXPIRED = "link_expired", _("Its link may only have expired. Add the page that gives a fresh one.")
    REDIRECTED = (
        "redirected",
        _("It leads to a file of another name. Look at it, and pick it if it is the client’s."),
    )
    SITE_SILENT = "site_silent", _("The whole site refuses us, its home page too. See whether it has closed.")
    TOO_MANY = "too_many", _("The page has more pictures than one check compares.")
    CHECK_FAILED = "check_failed", _("The check failed on our side.")


SITE_IS_DOWN = (Reason.SITE_SILENT, Reason.UNREACHABLE)


class FindingQuerySet(models.QuerySet["Finding"]):
    def visible_to(self, staff: Staff) -> "FindingQuerySet":
        return self.filter(case__in=Case.objects.visible_to(staff)).defer("memory")

    def standing(self) -> "FindingQuerySet":
        """Neither retracted nor stopped."""
        return self.filter(retracted_at=None, stopped=False)

    def not_gone(self) -> "FindingQuerySet":
        return self.standing().exclude(state=State.REMOVED)


FindingManager = UnerasedManager.from_queryset(FindingQuerySet)

# All that a client may be told is gone.
VERIFIED_GONE = Q(state=State.REMOVED, verified_at__isnull=False)
PROBABLY_REMOVED = Q(state=State.UNKNOWN, reason=Reason.PROBABLY_REMOVED)


class Finding(Leased):
    """One location that should come down. It is due when its next check is."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="findings")
    candidate_id = models.UUIDField(null=True, db_index=True)
    page_url = SealedText("finding.page_url")
    media_url = SealedText("finding.media_url", default="")
    # Where a check last saw the page and the file, if elsewhere. Notices name these too.
    page_moved_to = SealedText("finding.page_moved_to", null=True)
    file_moved_to = SealedText("finding.file_moved_to", null=True)
    # The framed player or the viewer page that names the file.
    player_url = SealedText("finding.player_url", null=True)
    # The new origin of each host whose move staff have applied. The addresses above stay as they were given.
    new_origins = SealedJSON("finding.new_origins.1", null=True)
    # Keyed hashes, which find equal addresses and group by site.
    page_key = models.CharField(max_length=64, db_index=True)
    media_key = models.CharField(max_length=64, db_index=True, blank=True)
    site_key = models.CharField(max_length=64)
    # Where an address has an anchor, its key without that: a stop holds for the whole page or file.
    whole_page_key = models.CharField(max_length=64, db_index=True, blank=True)
    whole_media_key = models.CharField(max_length=64, db_index=True, blank=True)
    # It was opened by a release that dropped anchors, so it may have been typed with any.
    anchor_unknown = models.BooleanField(default=False)
    # It was imported from the office's ledger.
    from_ledger = models.BooleanField(default=False, db_default=False)
    # A `checks.memory.Memory`.
    memory = SealedJSON("finding.memory", default=dict)

    state = models.CharField(max_length=16, choices=State, default=State.UNKNOWN)
    reason = models.CharField(max_length=24, choices=Reason, default=Reason.UNCHECKED)
    client_confirmed = models.BooleanField(default=False)
    # Its page holds one of the case's terms.
    shows_details = models.BooleanField(default=False)
    # It may show a minor.
    stopped = models.BooleanField(default=False)
    wants_capture = models.BooleanField(default=True)
    # Staff picked it out, and the next check that sees it puts it on the watch list.
    wants_watch = models.BooleanField(default=False)
    picked_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    # The browser's look at the page, for which its check is waiting.
    render_id = models.UUIDField(null=True)

    created_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(null=True)
    # The last change of state or sent notice, from which the checks slow down.
    last_activity_at = models.DateTimeField(default=timezone.now)
    last_seen_at = models.DateTimeField(null=True)
    removed_at = models.DateTimeField(null=True)
    verified_at = models.DateTimeField(null=True)
    reappeared_at = models.DateTimeField(null=True)
    google_delisted_at = models.DateTimeField(null=True)
    bing_delisted_at = models.DateTimeField(null=True)
    exhausted_at = models.DateTimeField(null=True)
    retracted_at = models.DateTimeField(null=True)

    objects = FindingManager()

    class Meta:
        ordering = ["created_at", "id"]
        constraints = [models.UniqueConstraint(fields=["case", "page_key", "media_key"], name="one_finding")]
        indexes = [
            models.Index(fields=["due_at"]),
            models.Index(fields=["lease"], condition=Q(lease__isnull=False), name="finding_leased"),
            models.Index(
                fields=["priority", "site_key", "due_at"],
                condition=Q(due_at__isnull=False),
                name="finding_in_line",
            ),
            models.Index(fields=["case", "site_key", "id"]),
            models.Index(fields=["state", "reason"]),
            models.Index(fields=["state", "verified_at"]),
            models.Index(fields=["case"], condition=Q(shows_details=True), name="finding_shows_details"),
        ]

    def relocated(self, url: str) -> str:
        """The address after any move of its host."""
        if not self.new_origins or not url:
            return url
        parts = urlsplit(url)
        origin = self.new_origins.get(parts.hostname)
        return origin + url.removeprefix(f"{parts.scheme}://{parts.netloc}") if origin else url

    @property
    def page_urls(self) -> list[str]:
        return self._listed(self.page_url, self.page_moved_to)

    @property
    def urls(self) -> list[str]:
        """In the order in which a visitor meets them."""
        return self._listed(
            self.page_url, self.page_moved_to, self.player_url, self.media_url, self.file_moved_to
        )

    def _listed(self, *urls: str | None) -> list[str]:
        """A picture that is written into its page has no address but the page's."""
        present = (self.relocated(url) for url in urls if url)
        return list(dict.fromkeys(without_anchor(url) if is_inline(url) else url for url in present))

    @property
    def host(self) -> str:
        return urlsplit(self.relocated(self.page_url)).hostname or ""

    @property
    def is_standing(self) -> bool:
        return self.retracted_at is None and not self.stopped

    @property
    def is_verified_gone(self) -> bool:
        return self.state == State.REMOVED and self.verified_at is not None

    @property
    def is_due(self) -> bool:
        return self.due_at is not None and self.due_at <= timezone.now()

    @property
    def needs_picking(self) -> bool:
        """Only its page is known, so a check has nothing to compare, or its file is in doubt."""
        is_bare = not self.media_url and self.reason in (Reason.NO_HASH, Reason.UNPICKED)
        return is_bare or self.reason == Reason.REDIRECTED

    @property
    def is_page_up(self) -> bool:
        """The last check reached its page, but has nothing to compare."""
        return self.reason == Reason.NO_HASH and self.last_seen_at == self.checked_at

    @property
    def site_may_have_closed(self) -> bool:
        return self.reason in SITE_IS_DOWN and self.last_seen_at is not None and self.state != State.REMOVED

    @property
    def state_label(self) -> str:
        if self.stopped or self.retracted_at:
            return gettext("Stopped: may show a minor") if self.stopped else gettext("Retracted")
        if self.state == State.REMOVED and not self.verified_at:
            return gettext("Removed, to be confirmed")
        if self.is_page_up:
            return gettext("Page still up")
        if self.reason == Reason.PROBABLY_REMOVED:
            return gettext("Probably removed")
        return gettext("Not checked yet") if self.reason == Reason.UNCHECKED else self.get_state_display()

    @property
    def tone(self) -> str:
        """The colour that goes with `state_label`."""
        if self.stopped or (self.state == State.REAPPEARED and not self.retracted_at):
            return "bad"
        if self.retracted_at or (self.state == State.UNKNOWN and not self.is_page_up):
            return ""
        if self.state == State.REMOVED:
            return "good" if self.verified_at else "info"
        return "warn"

    def change(self, **fields: object) -> None:
        """Writes only these fields: a worker may have leased the row since it was read."""
        for name, value in fields.items():
            setattr(self, name, value)
        self.save(update_fields=list(fields))


class Check(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="checks")
    at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=16, choices=State)
    reason = models.CharField(max_length=24, choices=Reason)
    # Null for an automatic check.
    by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    note = SealedText("check.note", default="")

    class Meta:
        ordering = ["-at"]


class Import(models.Model):
    """What was understood of a list of addresses, kept until staff have looked at it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    # The fields of each `address_lists.Line`.
    lines = SealedJSON("import.lines.1")
    created_at = models.DateTimeField(default=timezone.now)


class ImportPart(models.Model):
    """Addresses that were confirmed, and wait for their turn to become findings."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    # The same for all parts of one list.
    batch = models.UUIDField()
    # `locations`, as pairs of page and file, and `ahead`, for `schedule.spread`.
    content = SealedJSON("import.part.1")
    created_at = models.DateTimeField(default=timezone.now)
