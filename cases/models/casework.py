import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from protection.staff.models import Staff
from protection.vault.fields import SealedJSON, SealedText


class Draft(models.Model):
    """An unfinished intake form, under a key of its own. If it is sent, its id and key become the case's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    answers = SealedJSON("draft.answers", owner="id")
    expires_at = models.DateTimeField(db_index=True)


class Address(models.Model):
    """A URL that the client gave. Nothing fetches it until it has been passed on."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="addresses")
    url = SealedText("address.url")
    added_at = models.DateTimeField(default=timezone.now)
    passed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["added_at", "id"]


TERM_WAITS = models.Q(search=True) & (models.Q(approved_by__isnull=True) | models.Q(suspended=True))


class TermState(models.TextChoices):
    MARKING = "marking", pgettext_lazy("term", "Marks findings only")
    WAITING = "waiting", pgettext_lazy("term", "Needs approval")
    APPROVED = "approved", pgettext_lazy("term", "Approved for the search")
    SUSPENDED = "suspended", pgettext_lazy("term", "Suspended: too common")


class Term(models.Model):
    """A personal detail of the client's, such as a name, a school or a handle."""

    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="terms")
    text = SealedText("term.text")
    # The client wants it searched for too. Nothing is searched by it without a second person's approval.
    search = models.BooleanField(default=False)
    position = models.PositiveSmallIntegerField(default=0)
    requested_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    approved_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    # It was found on too many pages that did not show the client. Approving it again resumes the search.
    suspended = models.BooleanField(default=False)

    class Meta:
        ordering = ["position", "id"]
        indexes = [models.Index(fields=["case"], condition=TERM_WAITS, name="term_waiting")]

    @property
    def state(self) -> TermState:
        if not (self.search and self.requested_by_id):
            return TermState.MARKING
        if self.suspended:
            return TermState.SUSPENDED
        return TermState.APPROVED if self.approved_by_id else TermState.WAITING


class Note(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="notes")
    author = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    text = SealedText("note.text")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created_at", "id"]


class Message(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="messages")
    # Null when the client wrote it.
    author = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    text = SealedText("message.text")
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at", "id"]


class Reminder(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="reminders")
    text = SealedText("reminder.text")
    due_on = models.DateField()
    done_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["due_on", "id"]
