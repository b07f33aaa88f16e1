"""A stream is a set of leased rows and the function that works on them, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from protection.jobs import meters
from protection.jobs.models import Lease, Leased, Queue

R = TypeVar("R", bound=Leased)

# Waits of 2, 8, 32 and 128 seconds, and so on up to an hour.
FIRST_BACKOFF_SECONDS = 2
LONGEST_BACKOFF_SECONDS = 3600


class LeaseLost(Exception):
    """The batch was given to another worker, so this one must write nothing."""


def backoff(attempts: int) -> timedelta:
    return timedelta(
        seconds=min(FIRST_BACKOFF_SECONDS * 4 ** min(max(attempts - 1, 0), 10), LONGEST_BACKOFF_SECONDS)
    )


@dataclass(frozen=True)
class Stream(Generic[R]):
    name: str
    queue: Queue
    # Every row at this stage, due or not.
    rows: Callable[[], QuerySet[R]]
    work: "Callable[[Batch[R]], None]"
    # Records, inside a transaction, that a row failed too often. It gets the reason.
    give_up: Callable[[R, str], None]
    batch_size: int = 1
    order: tuple[str, ...] = ("priority", "due_at")
    # Narrows the due, unleased rows to those that may go into the next batch, such as one host's.
    # It may run outside a transaction and more than once, so it only reads.
    narrow: Callable[[QuerySet[R]], QuerySet[R]] = lambda rows: rows
    # While false, the rows wait without using up attempts.
    ready: Callable[[], bool] = lambda: True
    max_attempts: int = 6
    # After this the attempt has failed, and what the worker does next is not kept.
    time_limit: timedelta = timedelta(minutes=10)
    # The field that says since when a row has waited.
    since: str = "due_at"

    def pending(self) -> QuerySet[R]:
        """Rows that are due or being worked on."""
        return self.rows().filter(due_at__lte=timezone.now())

    def leased(self, lease: UUID) -> QuerySet[R]:
        """Ignores the stage, which may have changed since the lease was taken."""
        return self.rows().model._default_manager.filter(lease=lease)


@dataclass(frozen=True)
class Batch(Generic[R]):
    """Do the slow part first, then write inside `commit`. A row left unsettled is tried again later."""

    stream: Stream[R]
    lease: UUID
    rows: list[R]
    # The ids of rows on which no progress was made.
    put_back: set[Any] = field(default_factory=set)

    @contextmanager
    def commit(self) -> Iterator[list[R]]:
        """A transaction that opens only while the lease holds. Yields the rows that are still ours."""
        with transaction.atomic():
            if not Lease.objects.select_for_update().filter(pk=self.lease).values_list("pk"):
                raise LeaseLost
            held = set(self.stream.leased(self.lease).select_for_update().values_list("pk", flat=True))
            yield [row for row in self.rows if row.pk in held]

    def finish(self, rows: Iterable[R], *, due_at: datetime | None = None, **fields: Any) -> None:
        """Settles the rows. With `due_at` they come back then, in whichever stream `fields` puts them."""
        self._leased(rows).update(due_at=due_at, attempts=0, lease=None, **fields)

    def defer(self, rows: Sequence[R], until: datetime) -> None:
        """Hands the rows back untried, without counting an attempt."""
        self.put_back.update(row.pk for row in rows)
        self._leased(rows).update(due_at=until, attempts=Greatest(F("attempts") - 1, 0), lease=None)

    def retry(self, rows: Sequence[R], reason: str) -> None:
        """After a passing fault: tries again later, or gives up on a row that has had its attempts."""
        meters.ERRORS.add(self.stream.name, reason, amount=len(rows))
        self.put_back.update(row.pk for row in rows)
        for row in rows:
            if row.attempts >= self.stream.max_attempts:
                self.finish([row])
                self.stream.give_up(row, reason)
            else:
                self._leased([row]).update(due_at=timezone.now() + backoff(row.attempts), lease=None)

    def _leased(self, rows: Iterable[R]) -> QuerySet[R]:
        return self.stream.leased(self.lease).filter(pk__in=[row.pk for row in rows])


registry: dict[str, Stream[Any]] = {}


def register(stream: Stream[R]) -> Stream[R]:
    registry[stream.name] = stream
    return stream


def pending_count() -> int:
    """Zero only when nothing is due or running."""
    counts = [stream.pending().order_by().values("due_at") for stream in registry.values()]
    # One statement sees one moment, so work that moves between two streams is never missed.
    return counts[0].union(*counts[1:], all=True).count()
