"""Named jobs: one row for one call of a handler.

@ledger.handler("matching.enrol", Queue.INTERACTIVE)
def enrol(run: ledger.Run, case_id: str) -> None:
    result = slow_work()  # outside any transaction
    with run.commit():  # the effects and the job's completion, together
        save(result)

ledger.enqueue("matching.enrol", case_id=case.id)  # in the transaction that causes it
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

from protection.core import logs
from protection.core.hooks import Hook
from protection.jobs import dispatch, heartbeat, meters, streams
from protection.jobs.models import Job, Priority, Queue
from protection.jobs.streams import Batch, LeaseLost, Stream

H = TypeVar("H", bound=Callable[..., None])

# Somebody is waiting for an interactive job. Any other may be a long download.
INTERACTIVE_TIME_LIMIT = timedelta(minutes=10)
TIME_LIMIT = timedelta(hours=1)
# A repeating job whose condition never holds still runs this often.
LONGEST_REST = timedelta(hours=6)

# Whether the case with this id is urgent. Its jobs then go ahead of other cases'.
is_urgent: Hook[[str], bool] = Hook()


class Later(Exception):
    """Raised by a handler that cannot start yet. No attempt is counted."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Failed(Exception):
    """Raised by a handler, with a short code. A permanent failure is not retried."""

    def __init__(self, reason: str, *, permanent: bool = False) -> None:
        self.reason = reason
        self.permanent = permanent


@dataclass(frozen=True)
class Handler:
    call: Callable[..., None]
    queue: Queue
    every: timedelta | None
    time_limit: timedelta | None = None


@dataclass
class Run:
    job: Job
    batch: Batch[Job]
    done: bool = False

    @contextmanager
    def step(self) -> Iterator[None]:
        """A transaction for part of a long job, which must be able to go on from there after a crash."""
        with self.batch.commit() as held:
            if not held:
                raise LeaseLost
            yield

    @contextmanager
    def commit(self) -> Iterator[None]:
        """The transaction that also completes the job."""
        with self.step():
            yield
            if self.job.repeats:
                self.batch.finish([self.job], due_at=_next_turn(self.job))
            else:
                Job.objects.filter(pk=self.job.pk).delete()
        self.done = True


_handlers: dict[str, Handler] = {}
_conditions: dict[str, Callable[[], bool]] = {}


def handler(
    name: str, queue: Queue, *, every: timedelta | None = None, time_limit: timedelta | None = None
) -> Callable[[H], H]:
    """With `every`, the job also runs by itself, with no arguments, that long after it last ran.

    `time_limit` replaces that of the queue.
    """

    def register(call: H) -> H:
        _handlers[name] = Handler(call, queue, every, time_limit)
        return call

    return register


def only_when(name: str, needed: Callable[[], bool]) -> None:
    """The repeating job skips its turns while `needed`, which only reads, is false. A turn costs writes."""
    _conditions[name] = needed


def call_needed(queues: Collection[Queue]) -> None:
    """Ends the rest of each repeating job on these queues whose turn has come and whose condition holds."""
    now = timezone.now()
    for name, needed in _conditions.items():
        known = _handlers[name]
        if known.every and known.queue in queues:
            turn_has_come = (now, now + LONGEST_REST - known.every)
            resting = Job.objects.filter(
                name=name, repeats=True, lease=None, attempts=0, due_at__range=turn_has_come
            )
            if resting.exists() and needed():
                resting.update(due_at=now)
                dispatch.wake(f"jobs.{known.queue}")


def enqueue(
    name: str, *, due_at: datetime | None = None, priority: int = Priority.NORMAL, **arguments: object
) -> None:
    """Arguments are ids and counts, stored as JSON. An equal call that still waits is moved up."""
    queue = _handlers[name].queue
    due_at = due_at or timezone.now()
    encoded = json.dumps(arguments, sort_keys=True, default=str)
    signature = hashlib.sha256(f"{name}{encoded}".encode()).hexdigest()
    case_id = arguments.get("case_id")
    if case_id and priority == Priority.NORMAL and any(is_urgent(str(case_id))):
        priority = Priority.URGENT
    # The update also locks the waiting row, so it cannot start before the caller's changes are visible.
    waiting = Job.objects.filter(signature=signature, lease=None, died_at=None, attempts=0)
    if not waiting.update(due_at=Least("due_at", Value(due_at)), priority=Least("priority", int(priority))):
        stored = json.loads(encoded)
        Job.objects.create(
            name=name,
            queue=queue,
            arguments=stored,
            signature=signature,
            case_id=stored.get("case_id"),
            due_at=due_at,
            priority=priority,
        )
    dispatch.wake(f"jobs.{queue}")


def cancel(case_id: UUID) -> None:
    """Drops a case's waiting jobs and dead letters. A running job must check the case when it commits."""
    Job.objects.filter(case_id=case_id, lease=None).delete()


def schedule_repeating() -> None:
    """Each runs once at every start, so that a changed setting takes effect at once."""
    repeating = {name: known for name, known in _handlers.items() if known.every}
    Job.objects.filter(repeats=True).exclude(name__in=repeating).delete()
    rows = [Job(name=name, queue=known.queue, repeats=True) for name, known in repeating.items()]
    Job.objects.bulk_create(rows, ignore_conflicts=True)
    Job.objects.filter(repeats=True, lease=None).update(due_at=timezone.now())


def dead_letters() -> QuerySet[Job]:
    return Job.objects.filter(died_at__isnull=False)


@transaction.atomic
def replay(job: Job) -> None:
    dead_letters().filter(pk=job.pk).update(died_at=None, failure="", attempts=0, due_at=timezone.now())
    dispatch.wake(f"jobs.{job.queue}")


def rest_of(name: str) -> timedelta:
    """The time between two turns of a repeating job that has nothing to do."""
    return LONGEST_REST if name in _conditions else _handlers[name].every or timedelta()


def _next_turn(job: Job) -> datetime:
    return timezone.now() + rest_of(job.name)


def _bury(job: Job, reason: str) -> None:
    death = {"due_at": None, "died_at": timezone.now(), "failure": reason[:64]}
    if job.repeats:
        # The schedule goes on; one dead letter stands for its failures.
        Job.objects.filter(pk=job.pk).update(due_at=_next_turn(job))
        dead_letters().filter(name=job.name, arguments={}).delete()
        Job.objects.create(name=job.name, queue=job.queue, **death)
    else:
        Job.objects.filter(pk=job.pk).update(**death)


def _work(batch: Batch[Job]) -> None:
    (job,) = batch.rows
    run = Run(job, batch)
    if limit := _handlers[job.name].time_limit:
        heartbeat.allow(batch.lease, limit)
    try:
        with logs.about(job=job.name, job_id=job.pk):
            _handlers[job.name].call(run, **job.arguments)
    except Later as later:
        with batch.commit() as held:
            batch.defer(held, timezone.now() + timedelta(seconds=later.seconds))
    except Failed as failure:
        with run.step():
            if failure.permanent:
                meters.ERRORS.add(batch.stream.name, failure.reason)
                batch.finish([job])
                _bury(job, failure.reason)
            else:
                batch.retry([job], failure.reason)
    else:
        if not run.done:
            with run.commit():
                pass


for _queue in Queue:
    streams.register(
        Stream(
            name=f"jobs.{_queue}",
            queue=_queue,
            rows=partial(Job.objects.filter, queue=_queue),
            work=_work,
            give_up=_bury,
            time_limit=INTERACTIVE_TIME_LIMIT if _queue is Queue.INTERACTIVE else TIME_LIMIT,
        )
    )
