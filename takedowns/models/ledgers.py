import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from protection.staff.models import Staff
from protection.vault.fields import SealedJSON
from takedowns.models.notices import Notice

# About an hour's work for each of five people.
FOLLOW_UPS_A_DAY = 20


class LedgerState(models.TextChoices):
    PREVIEW = "preview", pgettext_lazy("ledger", "Not imported yet")
    WAITING = "waiting", pgettext_lazy("ledger", "Waiting its turn")
    RUNNING = "running", pgettext_lazy("ledger", "Being imported")
    DONE = "done", pgettext_lazy("ledger", "Imported")
    DISCARDED = "discarded", pgettext_lazy("ledger", "Discarded")


UNDER_WAY = (LedgerState.WAITING, LedgerState.RUNNING)
_TONES: dict[str, str] = {LedgerState.PREVIEW: "warn", LedgerState.DONE: "good", LedgerState.DISCARDED: ""}


class Ledger(models.Model):
    """One uploaded ledger. All that it says lies under a key of its own, and only counts outlast that."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    state = models.CharField(max_length=12, choices=LedgerState, default=LedgerState.PREVIEW)
    uploaded_by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # Null once its key has been destroyed.
    expires_at = models.DateTimeField(null=True)
    # The names of its files in the vault: what was uploaded, and what was understood of that.
    source_file = models.CharField(max_length=32)
    lines_file = models.CharField(max_length=32)
    # The fields of a `previews.LedgerLayout`.
    layout = SealedJSON("ledger.layout.1", owner="id", null=True)
    # The fields of a `previews.LedgerCounts`.
    counts = models.JSONField(default=dict)

    confirmed_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    confirmed_at = models.DateTimeField(null=True)
    consents = models.JSONField(default=list)
    # Places in its lines.
    may_be_minor = models.JSONField(default=list)
    follow_ups_a_day = models.PositiveSmallIntegerField(default=FOLLOW_UPS_A_DAY)

    # In batches. The job goes on from `done`.
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    # How much it has added, by the names in `batches.ADDED`.
    added = models.JSONField(default=dict)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at", "id"]
        constraints = [
            # Two at once would each open a case for a client whom both of them list.
            models.UniqueConstraint(fields=["state"], condition=Q(state="running"), name="one_running_ledger")
        ]

    def locked(self) -> "Ledger":
        return Ledger.objects.select_for_update(no_key=True).get(pk=self.pk)

    @property
    def is_under_way(self) -> bool:
        return self.state in UNDER_WAY

    @property
    def is_previewed(self) -> bool:
        is_kept = self.expires_at is not None and self.expires_at > timezone.now()
        return self.state == LedgerState.PREVIEW and is_kept

    @property
    def percent(self) -> int:
        return 100 if self.state == LedgerState.DONE else 100 * self.done // max(self.total, 1)

    @property
    def tone(self) -> str:
        return _TONES.get(self.state, "info")


class PastRequest(models.Model):
    """Marks a notice that a ledger recorded. Its recipient never saw its reference."""

    notice = models.OneToOneField(Notice, models.CASCADE, primary_key=True, related_name="past")
    ledger = models.ForeignKey(Ledger, models.PROTECT, related_name="requests")
    # False if the ledger gave no day, so that `sent_at` is only a stand-in.
    is_dated = models.BooleanField(default=True)
    # Its follow-up is overdue, and its notice has no `remind_at` until its turn comes.
    is_waiting = models.BooleanField(default=False)
    released_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["ledger"], condition=Q(is_waiting=True), name="past_request_waiting"),
            models.Index(
                fields=["released_at"], condition=Q(released_at__isnull=False), name="past_request_released"
            ),
        ]
