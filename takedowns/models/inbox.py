"""Mail that came in, what we answered, and how far the mailbox has been read."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from cases.models import Case, UnerasedManager
from cases.models.case import belongs_to
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault.fields import SealedJSON, SealedText
from takedowns.models.notices import Notice


class MailKind(models.TextChoices):
    REMOVED = "removed", pgettext_lazy("mail", "Says it is removed")
    REFUSED = "refused", pgettext_lazy("mail", "Refusal")
    NEEDS_MORE = "needs_more", pgettext_lazy("mail", "Asks for more")
    USE_FORM = "use_form", pgettext_lazy("mail", "Points to a form")
    ACKNOWLEDGEMENT = "acknowledgement", pgettext_lazy("mail", "Acknowledgement")
    BOUNCE = "bounce", pgettext_lazy("mail", "Bounce")
    DELAYED = "delayed", pgettext_lazy("mail", "Delay warning")
    OTHER = "other", pgettext_lazy("mail", "Other")


class MailTrace(models.Model):
    """It outlives its mail, so that none is taken twice, and the mailbox's copy can be erased."""

    # A keyed hash of the mail.
    digest = models.CharField(max_length=64, primary_key=True)
    # The erasure of any of these erases the mailbox's copy.
    cases = models.ManyToManyField(Case, related_name="mail_traces")
    erased = models.BooleanField(default=False, db_index=True)


class Mailbox(models.Model):
    """One row."""

    # A keyed hash of the server, the account, the folder and its UIDVALIDITY: what UIDs are counted in.
    numbering = models.CharField(max_length=64, blank=True)
    last_uid = models.BigIntegerField(default=0)
    read_at = models.DateTimeField(null=True)
    fault = models.CharField(max_length=16, blank=True)
    failing_since = models.DateTimeField(null=True)

    @classmethod
    def current(cls) -> "Mailbox":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class MailboxCopy(models.Model):
    uid = models.BigIntegerField(primary_key=True)
    trace = models.ForeignKey(MailTrace, models.CASCADE, related_name="copies")


class MailQuerySet(models.QuerySet["Mail"]):
    def visible_to(self, staff: Staff) -> "MailQuerySet":
        own = Q(belongs_to(Case.objects.visible_to(staff)))
        return self.filter(own | Q(case=None) if staff.has_role(Role.SUPERVISOR) else own)

    def waiting(self) -> "MailQuerySet":
        return self.filter(cleared_at=None)


class Mail(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    trace = models.OneToOneField(MailTrace, models.PROTECT, related_name="mail")
    # Both are empty while it is unmatched.
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="mails")
    notice = models.ForeignKey(Notice, models.CASCADE, null=True, related_name="mails")
    # While it is unmatched: the notices of several cases that it seems to be about.
    possible = models.ManyToManyField(Notice, related_name="+")
    kind = models.CharField(max_length=16, choices=MailKind)
    # The fields of a `ParsedMail`.
    content = SealedJSON("mail.content.1", owner="key_owner")
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Only while it is unmatched.
    expires_at = models.DateTimeField(null=True, db_index=True)
    cleared_at = models.DateTimeField(null=True)
    cleared_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    # The ids and dates that a correction needs to take back what it caused. Null until it has had effect.
    effect = models.JSONField(null=True)

    objects = MailQuerySet.as_manager()

    class Meta:
        ordering = ["received_at", "id"]
        indexes = [models.Index(fields=["received_at"], condition=Q(cleared_at=None), name="mail_waiting")]

    @property
    def key_owner(self) -> uuid.UUID:
        """An unmatched one has a key of its own, which goes when it expires."""
        return self.case_id or self.pk


class Ticket(models.Model):
    """A number by which a recipient's help desk knows a notice, or the Message-ID of one of its replies."""

    key = models.CharField(max_length=64, db_index=True)
    # A keyed hash of the site that wrote it. Empty if staff did.
    sender_key = models.CharField(max_length=64, blank=True)
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="+")
    mail = models.ForeignKey(Mail, models.CASCADE, null=True, related_name="tickets")


class AnswerState(models.TextChoices):
    QUEUED = "queued", pgettext_lazy("notice", "Waiting to be sent")
    SENDING = "sending", pgettext_lazy("notice", "Being sent")
    SENT = "sent", pgettext_lazy("notice", "Sent")
    UNCERTAIN = "uncertain", pgettext_lazy("notice", "Not known if sent")
    FAILED = "failed", _("It was not sent.")


class MailAnswer(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="mail_answers")
    # Empty once that mail has been filed elsewhere.
    mail = models.ForeignKey(Mail, models.SET_NULL, null=True, related_name="answers")
    state = models.CharField(max_length=12, choices=AnswerState, default=AnswerState.QUEUED)
    to = SealedText("answer.to")
    text = SealedText("answer.text")
    # Why it was not sent, as `mail_faults` writes it. Empty if it was no longer allowed to leave.
    fault = SealedText("answer.fault", default="")
    by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = UnerasedManager()

    class Meta:
        ordering = ["created_at", "id"]
