import uuid

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from cases.models.consent import Consent, ConsentKind
from cases.models.contact import SafeContact, WayToReach
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault.fields import SealedText


class CaseState(models.TextChoices):
    NEW = "new", pgettext_lazy("case", "New intake")
    OPEN = "open", pgettext_lazy("case", "Open")
    VERIFIED = "verified", pgettext_lazy("case", "Identity checked")
    ACTIVE = "active", pgettext_lazy("case", "Approved for search")
    PAUSED = "paused", pgettext_lazy("case", "Paused")
    WITHDRAWN = "withdrawn", pgettext_lazy("case", "Withdrawn")
    CLOSED = "closed", pgettext_lazy("case", "Closed")
    ERASED = "erased", pgettext_lazy("case", "Erased")


WORKING = frozenset({CaseState.OPEN, CaseState.VERIFIED, CaseState.ACTIVE})
ENDED = frozenset({CaseState.WITHDRAWN, CaseState.CLOSED})
OPEN = WORKING | {CaseState.NEW, CaseState.PAUSED}

_STOPS = ENDED | {CaseState.PAUSED}
# Erasure is not listed: it is possible from every state, and leads nowhere.
MOVES: dict[str, frozenset[CaseState]] = {
    CaseState.NEW: ENDED | {CaseState.OPEN},
    CaseState.OPEN: _STOPS | {CaseState.VERIFIED},
    CaseState.VERIFIED: _STOPS | {CaseState.ACTIVE},
    CaseState.ACTIVE: _STOPS,
    CaseState.PAUSED: WORKING | ENDED,
    CaseState.WITHDRAWN: WORKING,
    CaseState.CLOSED: WORKING | {CaseState.WITHDRAWN},
}


class Sensitivity(models.TextChoices):
    STRICT = "strict", pgettext_lazy("sensitivity", "Strict")
    NORMAL = "normal", pgettext_lazy("sensitivity", "Normal")
    WIDE = "wide", pgettext_lazy("sensitivity", "Wide")


class CheckMethod(models.TextChoices):
    VIDEO_CALL = "video_call", _("On a video call")
    IN_PERSON = "in_person", _("In person")


class AgeBasis(models.TextChoices):
    DOCUMENT = "document", _("I saw an identity document, and kept no copy")
    REFERRAL = "referral", _("A professional who knows the client confirmed it")
    INTERVIEW = "interview", _("From our conversation, with no document")


class ClientChange(models.TextChoices):
    CONSENT_WITHDRAWN = "consent_withdrawn", _("The client withdrew a consent.")
    WORK_STOPPED = "work_stopped", _("The client stopped all work.")
    ADDRESS_REPEATED = "address_reported_again", _("The client reported an address again. It may be back.")


class CaseQuerySet(models.QuerySet["Case"]):
    def visible_to(self, staff: Staff) -> "CaseQuerySet":
        """The one gate to case data."""
        if not staff.has_role(Role.CASEWORKER):
            return self.none()
        cases = self.exclude(state=CaseState.ERASED)
        return cases if staff.has_role(Role.SUPERVISOR) else cases.filter(assignees=staff)

    def open(self) -> "CaseQuerySet":
        """Not withdrawn, closed or erased."""
        return self.filter(state__in=OPEN)

    def working(self) -> "CaseQuerySet":
        return self.filter(state__in=WORKING)

    def consenting(self, kind: ConsentKind) -> "CaseQuerySet":
        return self.filter(Exists(Consent.objects.in_force().filter(case=OuterRef("pk"), kind=kind)))

    def searchable(self) -> "CaseQuerySet":
        return self.filter(state=CaseState.ACTIVE).consenting(ConsentKind.SEARCH)

    def locked(self) -> "CaseQuerySet":
        """Reading it locks them, always in one order, so that no two transactions wait for each other."""
        return self.order_by("pk").select_for_update(no_key=True)


def belongs_to(cases: CaseQuerySet) -> Exists:
    """Asks of each row, for a query that reads few, where listing all the cases first would cost more."""
    return Exists(cases.filter(pk=OuterRef("case")))


class Case(models.Model):
    """One client. After erasure only the id, the reference and the dates remain."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    reference = models.CharField(max_length=12, unique=True)
    state = models.CharField(max_length=12, choices=CaseState, default=CaseState.NEW)
    display_name = SealedText("case.name", owner="id", null=True)
    # How, if at all, it is safe to reach the client. `safe_contact` reads it.
    contact = SealedText("case.contact", owner="id", null=True)
    story = SealedText("case.story", owner="id", null=True)
    language = models.CharField(max_length=8, choices=settings.LANGUAGES, default="en")
    urgent = models.BooleanField(default=False)
    look_alike = models.BooleanField(default=False)
    # The client said that some images are, or may be, from before 18.
    age_in_doubt = models.BooleanField(default=False)
    legal_hold = models.BooleanField(default=False)
    sensitivity = models.CharField(max_length=8, choices=Sensitivity, default=Sensitivity.NORMAL)
    assignees = models.ManyToManyField(Staff, related_name="cases")
    receipt_hash = models.CharField(max_length=64, blank=True, db_index=True)

    verified_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    verified_at = models.DateTimeField(null=True)
    check_method = models.CharField(max_length=12, choices=CheckMethod, blank=True)
    age_basis = models.CharField(max_length=12, choices=AgeBasis, blank=True)
    approved_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)

    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    copy_requested_at = models.DateTimeField(null=True)
    erasure_requested_at = models.DateTimeField(null=True)
    # The latest thing that the client did on their own page, until the responsible staff have seen it.
    client_change = models.CharField(max_length=24, choices=ClientChange, blank=True)

    objects = CaseQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state"]), models.Index(fields=["-urgent", "-created_at"])]

    def locked(self) -> "Case":
        """A fresh copy, locked until the transaction ends. It may have been erased meanwhile."""
        # Without no_key, the lock would also block every insert that merely points at this case.
        return Case.objects.select_for_update(no_key=True).get(pk=self.pk)

    @property
    def is_working(self) -> bool:
        """Accepted by staff, and neither paused nor ended. Known URLs need nothing more."""
        return self.state in WORKING

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_erased(self) -> bool:
        return self.state == CaseState.ERASED

    @property
    def is_searchable(self) -> bool:
        return self.state == CaseState.ACTIVE and self.has_consent(ConsentKind.SEARCH)

    @property
    def safe_contact(self) -> SafeContact:
        return SafeContact.read(self.contact or "")

    @property
    def may_be_contacted(self) -> bool:
        """Ask this before any mail, call or other approach. Their own private page is always allowed."""
        return not self.is_erased and self.safe_contact.reach != WayToReach.NONE

    def has_consent(self, kind: ConsentKind) -> bool:
        return self.consents.in_force().filter(kind=kind).exists()

    def wrong_state(self) -> Conflict:
        detail = gettext("This is not possible while the case is in the state “%(state)s”.")
        return Conflict("wrong_state", detail % {"state": self.get_state_display()})

    def move_to(self, state: CaseState) -> None:
        if state not in MOVES.get(self.state, ()):
            raise self.wrong_state()
        self.state = state
        self.ended_at = timezone.now() if state in ENDED else None
        self.save(update_fields=["state", "ended_at"])
