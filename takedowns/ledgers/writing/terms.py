"""What holds for the whole of one import."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.utils import timezone

from protection.staff.models import Staff
from takedowns.ledgers.recipients import RecipientBook
from takedowns.models import Ledger


@dataclass(frozen=True)
class ImportTerms:
    ledger: Ledger
    actor: Staff
    language: str
    confirmed_at: datetime
    consent_lasts: timedelta
    book: RecipientBook

    @property
    def today(self) -> date:
        return timezone.localdate(self.confirmed_at)

    def moment(self, day: str) -> datetime:
        """Noon is the same day in most time zones. Without a day, it is the time of the import."""
        if not day:
            return self.confirmed_at
        noon = datetime.combine(date.fromisoformat(day), time(12), timezone.get_default_timezone())
        return min(noon, self.confirmed_at)
