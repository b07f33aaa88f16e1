import uuid
from functools import cache

from django.db import models
from django.db.models import Count, Exists, OuterRef, Q, When
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from cases.models import Case, UnerasedManager
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from protection.vault.fields import SealedJSON, SealedText
from takedowns.models.desk.holders import Holder, is_live, is_pursued
from takedowns.models.findings import Finding, FindingQuerySet, State
from takedowns.models.recipients import Recipient
from takedowns.routes import ROUTES
from takedowns.routes.route import Signer


class NoticeState(models.TextChoices):
    DRAFT = "draft", pgettext_lazy("notice", "Draft")
    APPROVED = "approved", pgettext_lazy("notice", "Approved, not sent")
    QUEUED = "queued", pgettext_lazy("notice", "Waiting to be sent")
    SENDING = "sending", pgettext_lazy("notice", "Being sent")
    UNCERTAIN = "uncertain", pgettext_lazy("notice", "Not known if sent")
    SENT = "sent", pgettext_lazy("notice", "Sent")
    CANCELLED = "cancelled", pgettext_lazy("notice", "Cancelled")


UNSENT = frozenset({NoticeState.DRAFT, NoticeState.APPROVED, NoticeState.QUEUED})
MOVES: dict[str, set[NoticeState]] = {
    NoticeState.DRAFT: {NoticeState.APPROVED, NoticeState.CANCELLED},
    NoticeState.APPROVED: {NoticeState.QUEUED, NoticeState.SENT, NoticeState.CANCELLED},
    NoticeState.QUEUED: {NoticeState.SENDING, NoticeState.APPROVED, NoticeState.CANCELLED},
    NoticeState.SENDING: {NoticeState.SENT, NoticeState.UNCERTAIN, NoticeState.APPROVED},
    NoticeState.UNCERTAIN: {NoticeState.SENT, NoticeState.APPROVED},
    NoticeState.SENT: {NoticeState.APPROVED},  # by a bounce
}
_TONES: dict[str, str] = {
    NoticeState.DRAFT: "warn",
    NoticeState.UNCERTAIN: "bad",
    NoticeState.SENT: "good",
    NoticeState.CANCELLED: "",
}


class Step(models.TextChoices):
    SITE = "site", pgettext_lazy("step", "First request")
    REMINDER = "reminder", pgettext_lazy("step", "Reminder")
    HOST = "host", pgettext_lazy("step", "Hosting provider")
    CDN = "cdn", pgettext_lazy("step", "CDN")
    REGISTRAR = "registrar", pgettext_lazy("step", "Domain registrar")
    SEARCH = "search", pgettext_lazy("step", "Search engines")
    REGULATOR = "regulator", pgettext_lazy("step", "Regulator or hotline")
    LAWYER = "lawyer", pgettext_lazy("step", "Lawyer")


# The steps that are taken together, in their order. The first two make up the first stage. The search
# engines are asked in that stage too, but beside these, and never in place of any.
ROUNDS = (
    (Step.SITE,),
    (Step.REMINDER,),
    (Step.HOST, Step.CDN, Step.REGISTRAR),
    (Step.REGULATOR, Step.LAWYER),
)
ROUND_OF: dict[str, int] = {step: place for place, steps in enumerate(ROUNDS) for step in steps}
SEARCH_ENGINES = ("google", "bing")


@cache
def _sizes() -> dict[str, models.Subquery]:
    """Built once, since that takes longer than running them for a page."""
    items = NoticeFinding.objects.filter(notice=models.OuterRef("pk"))
    sizes = items.values("notice").annotate(size=Count("pk"))
    gone = sizes.filter(finding__state=State.REMOVED, finding__verified_at__isnull=False)
    return {"size": models.Subquery(sizes.values("size")), "gone": models.Subquery(gone.values("size"))}


class NoticeQuerySet(models.QuerySet["Notice"]):
    def visible_to(self, staff: Staff) -> "NoticeQuerySet":
        return self.filter(case__in=Case.objects.visible_to(staff))

    def for_list(self) -> "NoticeQuerySet":
        rows = self.select_related("case", "recipient").defer("frozen", "answers")
        return rows.annotate(**_sizes())


NoticeManager = UnerasedManager.from_queryset(NoticeQuerySet)


class Notice(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="notices")
    # Random, so that recipients cannot tell that two notices concern one client.
    reference = models.CharField(max_length=20, unique=True)
    state = models.CharField(max_length=12, choices=NoticeState, default=NoticeState.DRAFT)
    route = models.CharField(max_length=24)
    language = models.CharField(max_length=12)
    signer = models.CharField(max_length=12, choices=Signer, default=Signer.ORGANISATION)
    recipient = models.ForeignKey(Recipient, models.SET_NULL, null=True, related_name="notices")
    # The host that it is about, or nothing if staff chose findings on several sites.
    host = SealedText("notice.host", default="")
    # The route's parts, by key.
    answers = SealedJSON("notice.answers.1", default=dict)
    # The `letters.composition.Letter`, from approval on.
    frozen = SealedJSON("notice.letter.1", null=True)

    step = models.CharField(max_length=12, choices=Step, default=Step.SITE)
    follows = models.ForeignKey("self", models.SET_NULL, null=True, related_name="followers")
    created_at = models.DateTimeField(default=timezone.now)
    approved_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    # Set by law. A reminder is only our own habit.
    deadline_at = models.DateTimeField(null=True)
    remind_at = models.DateTimeField(null=True)
    # Its next step was drafted once, so that is not done unasked again. It does not say what is due.
    followed_at = models.DateTimeField(null=True)
    # It came back undelivered, and has not been sent again since.
    bounced_at = models.DateTimeField(null=True)

    objects = NoticeManager()

    class Meta:
        ordering = ["-created_at", "id"]
        indexes = [models.Index(fields=["state", "followed_at", "remind_at"])]

    @property
    def findings(self) -> FindingQuerySet:
        return Finding.objects.filter(items__notice=self).defer("memory")

    @property
    def is_overdue(self) -> bool:
        """A deadline that was met stays met, even if the item comes back."""
        has_passed = self.deadline_at is not None and self.deadline_at <= timezone.now()
        return has_passed and self.asks.unmet().exists()

    @property
    def is_last_step(self) -> bool:
        return self.step in ROUNDS[-1]

    @property
    def addressee(self) -> str:
        """What lists call it by."""
        if self.recipient:
            return self.recipient.name
        return self.route.capitalize() if self.route in SEARCH_ENGINES else self.host or self.reference

    @property
    def form_url(self) -> str:
        return (self.recipient.form_url if self.recipient else "") or ROUTES[self.route].form_url

    @property
    def goes_by_form(self) -> bool:
        route, email = ROUTES[self.route], self.recipient.working_email if self.recipient else ""
        return route.web_form or bool(self.form_url and (route.needs_own_channel or not email))

    @property
    def form_limit(self) -> int | None:
        """The most addresses that one submission takes."""
        own = self.recipient.form_limit if self.recipient and self.goes_by_form else None
        return min(filter(None, (own, ROUTES[self.route].urls_on_one_host)), default=None)

    @property
    def route_title(self) -> str:
        return str(ROUTES[self.route].title)

    @property
    def is_returned(self) -> bool:
        return self.bounced_at is not None and self.state == NoticeState.APPROVED

    @property
    def state_label(self) -> str:
        return gettext("Came back undelivered") if self.is_returned else self.get_state_display()

    @property
    def tone(self) -> str:
        """The colour of its state."""
        return "bad" if self.is_returned else _TONES.get(self.state, "info")

    def wrong_state(self) -> Conflict:
        detail = gettext("This is not possible while the notice is in the state “%(state)s”.")
        return Conflict("wrong_state", detail % {"state": self.get_state_display()})

    def move_to(self, state: NoticeState) -> None:
        if state not in MOVES.get(self.state, ()):
            raise self.wrong_state()
        self.state = state
        self.save()


class NoticeFinding(models.Model):
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="items")
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="items")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["notice", "finding"], name="one_item")]


class AskQuerySet(models.QuerySet["Ask"]):
    def standing(self) -> "AskQuerySet":
        return self.filter(settled=False).exclude(notice__state=NoticeState.CANCELLED)

    def unmet(self) -> "AskQuerySet":
        return self.standing().filter(is_pursued("holder__"))

    def latest_round(self) -> "AskQuerySet":
        """Unmet, and in no notice of a later round."""
        return self.unmet().filter(~Exists(_beside().filter(round__gt=OuterRef("round"))))

    def leading(self) -> "AskQuerySet":
        """Those on whose clock the next round waits. Of intermediaries, the one with most time left."""
        outlasts = Q(
            round=OuterRef("round"),
            round__gte=ROUND_OF[Step.HOST],
            notice__remind_at__gt=OuterRef("notice__remind_at"),
        )
        return self.unmet().filter(~Exists(_beside().filter(Q(round__gt=OuterRef("round")) | outlasts)))


class Ask(models.Model):
    """A notice, as far as it concerns one holder. What is due is always worked out from these."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="asks", db_index=False)
    holder = models.ForeignKey(Holder, models.CASCADE, related_name="asks")
    # The place of the notice's step in `ROUNDS`.
    round = models.PositiveSmallIntegerField()
    # It no longer counts as asking: the holder removed it and it came back, or wants its form used instead.
    settled = models.BooleanField(default=False)

    objects = AskQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["notice", "holder"], name="one_ask")]


def _beside() -> AskQuerySet:
    return Ask.objects.standing().filter(holder=OuterRef("holder"))


# Building these takes longer than running them for a usual case, and most pages ask.
@cache
def is_unasked() -> Q:
    """Of a holder: it is in no notice, or in none since it came back."""
    return is_pursued() & Q(~Exists(Ask.objects.standing().filter(holder=OuterRef("pk"))))


@cache
def is_awaited() -> models.Case:
    """Of a notice: something that it asks for has not happened, and no later notice has taken that over."""
    up = Finding.objects.not_gone().filter(items__notice=OuterRef("pk"))
    search = Q(step=Step.SEARCH, followed_at=None)
    return models.Case(
        When(~Q(step=Step.SEARCH), then=Exists(Ask.objects.leading().filter(notice=OuterRef("pk")))),
        *(
            When(search & Q(route=engine), then=Exists(up.filter(**{f"{engine}_delisted_at": None})))
            for engine in SEARCH_ENGINES
        ),
        When(search, then=Exists(up)),
        default=False,
        output_field=models.BooleanField(),
    )


@cache
def is_called_for() -> models.Case:
    """Of a notice that has not left: whoever it goes to still has something of it up."""
    return models.Case(
        When(step=Step.SEARCH, then=Exists(Finding.objects.not_gone().filter(items__notice=OuterRef("pk")))),
        default=Exists(Ask.objects.filter(is_live("holder__"), notice=OuterRef("pk"))),
    )


class KeptAnswers(models.Model):
    """What staff wrote for one route in one case, for its next notices to start from."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    route = models.CharField(max_length=24)
    answers = SealedJSON("case.answers.1", default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "route"], name="one_set_of_answers")]


class EventKind(models.TextChoices):
    SENT_BY_HAND = "sent_by_hand", _("Sent by a member of staff")
    MAILED = "mailed", _("Sent by mail from here")
    MAIL_FAILED = "mail_failed", _("The mail server did not take it, so it was not sent")
    MAIL_UNCERTAIN = "mail_uncertain", _("Sending was cut off, so it may or may not have gone")
    NOT_SENT = "not_sent", _("Found not to have been sent")
    BOUNCED = "bounced", _("It came back undelivered")
    REPLY = "reply", _("A reply")
    REFUSAL = "refusal", _("A refusal")
    COUNTER_NOTICE = "counter_notice", _("A counter-notice")
    EXTENSION = "extension", _("The recipient extended the deadline")
    ORDER = "order", _("The regulator gave its own notice")


class Event(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=16, choices=EventKind)
    at = models.DateTimeField(default=timezone.now)
    note = SealedText("event.note", default="")
    by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["at", "id"]


class Suspension(models.Model):
    """No notice of this case leaves, so that the police can see the content where it is."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    note = SealedText("hold.note", default="")
    since = models.DateTimeField(default=timezone.now)


class Drafting(models.Model):
    """The progress of drafting a case's notices for all its hosts, counted in findings."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    notices = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
