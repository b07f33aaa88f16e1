import errno
import sqlite3
import uuid
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from protection.jobs import dispatch, heartbeat, ledger, runner, streams
from protection.jobs.models import Job, Lease, Priority, Queue
from protection.organisation.models import Organisation
from tests.ledger import drain, race

pytestmark = pytest.mark.django_db
STREAM = streams.registry["jobs.casework"]


def effects():
    return list(Organisation.objects.order_by("pk").values_list("name", flat=True))


def write(run, label):
    with run.commit():
        Organisation.objects.create(name=label)


@pytest.fixture
def define(monkeypatch):
    monkeypatch.setattr(ledger, "_handlers", {})
    return lambda call, **options: ledger.handler("test.job", Queue.CASEWORK, **options)(call)


def expire_leases():
    Lease.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    dispatch.sweep()


def skip_the_wait():
    Job.objects.filter(due_at__isnull=False).update(due_at=timezone.now())


def test_a_job_queued_in_a_transaction_that_rolls_back_never_runs(define):
    define(write)
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        ledger.enqueue("test.job", label="a")
        raise ZeroDivisionError
    assert streams.pending_count() == 0


def test_an_urgent_job_runs_ahead_of_a_backlog(define):
    define(write)
    for number in range(20):
        ledger.enqueue("test.job", label=str(number))
    ledger.enqueue("test.job", label="urgent", priority=Priority.URGENT)
    drain()
    assert effects() == ["urgent", *map(str, range(20))]


def test_an_equal_waiting_call_is_brought_forward_and_runs_once(define):
    define(write)
    ledger.enqueue("test.job", label="a", due_at=timezone.now() + timedelta(days=1))
    assert streams.pending_count() == 0
    ledger.enqueue("test.job", label="a")
    drain()
    assert effects() == ["a"]
    assert not Job.objects.exists()


def test_an_equal_call_that_has_already_been_leased_is_queued_again(define):
    define(write)
    ledger.enqueue("test.job", label="a")
    dispatch.take(STREAM)
    ledger.enqueue("test.job", label="a")
    assert Job.objects.count() == 2


def test_a_lost_message_is_sent_again_and_the_late_one_does_nothing(define):
    define(write)
    ledger.enqueue("test.job", label="a")
    lost = dispatch.take(STREAM)
    assert dispatch.take(STREAM) is None
    assert streams.pending_count() == 1
    expire_leases()
    drain()
    runner.run(STREAM.name, lost.pk)
    assert effects() == ["a"]


def test_a_worker_that_lost_its_lease_writes_nothing(define):
    def slow(run):
        expire_leases()
        write(run, "late")

    define(slow)
    ledger.enqueue("test.job")
    runner.run(STREAM.name, dispatch.take(STREAM).pk)
    assert effects() == []
    assert Job.objects.get().attempts == 1


def test_effects_are_undone_when_the_job_fails_inside_its_commit(define):
    def broken(run):
        with run.commit():
            Organisation.objects.create(name="half")
            raise ValueError("https://secret.example/")

    define(broken)
    ledger.enqueue("test.job")
    drain(strict=False)
    assert effects() == []
    assert Job.objects.get().due_at > timezone.now()


def test_a_job_that_keeps_failing_becomes_a_dead_letter_that_can_be_replayed(define):
    define(lambda run, label: {}["https://secret.example/"])
    ledger.enqueue("test.job", label="a")
    for _ in range(STREAM.max_attempts):
        assert not ledger.dead_letters().exists()
        skip_the_wait()
        drain(strict=False)
    letter = ledger.dead_letters().get()
    assert (letter.failure, streams.pending_count()) == ("KeyError", 0)
    define(write)
    ledger.replay(letter)
    drain()
    assert effects() == ["a"]


def test_a_job_that_always_kills_its_worker_becomes_a_dead_letter(define):
    def die(run):
        raise SystemExit

    define(die)
    ledger.enqueue("test.job")
    for _ in range(STREAM.max_attempts):
        with pytest.raises(SystemExit):
            drain()
        expire_leases()
    drain()
    assert ledger.dead_letters().get().failure == "worker_lost"


def test_a_permanent_failure_is_not_retried(define):
    def refuse(run):
        raise ledger.Failed("no_such_host", permanent=True)

    define(refuse)
    ledger.enqueue("test.job")
    drain()
    assert ledger.dead_letters().get().failure == "no_such_host"


def test_waiting_costs_no_attempt(define):
    def wait(run):
        raise ledger.Later(60)

    define(wait)
    ledger.enqueue("test.job")
    drain()
    assert Job.objects.get().attempts == 0


def test_a_repeating_job_is_scheduled_once_and_outlives_its_failures(define):
    def refuse(run):
        raise ledger.Failed("disk_full", permanent=True)

    define(refuse, every=timedelta(hours=1))
    for _ in range(2):
        ledger.schedule_repeating()
        skip_the_wait()
        drain()
    assert ledger.dead_letters().count() == 1
    assert Job.objects.get(repeats=True).due_at > timezone.now() + timedelta(minutes=59)


def test_cancelling_drops_only_that_cases_jobs(define):
    define(lambda run, case_id: None)
    one, other = uuid.uuid4(), uuid.uuid4()
    ledger.enqueue("test.job", case_id=one)
    ledger.enqueue("test.job", case_id=other)
    ledger.cancel(one)
    assert Job.objects.get().case_id == other


def test_a_lease_is_renewed_until_the_time_limit_and_no_longer():
    soon = timezone.now()
    working, overrun = (Lease.objects.create(stream="x", expires_at=soon) for _ in range(2))
    with (
        heartbeat.keeping(working.pk, timedelta(hours=1), pytest.fail),
        heartbeat.keeping(overrun.pk, timedelta(), lambda: None),
    ):
        heartbeat.renew()
    dispatch.sweep()
    assert Lease.objects.get() == working


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_many_workers_do_each_job_once(define):
    define(write)
    labels = [f"{number:02}" for number in range(40)]
    for label in labels:
        ledger.enqueue("test.job", label=label)
    assert race(*[lambda: drain(STREAM.name)] * 6) == [None] * 6
    assert sorted(effects()) == labels


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_a_message_delivered_to_many_workers_has_one_effect(define):
    define(write)
    ledger.enqueue("test.job", label="a")
    lease = dispatch.take(STREAM)
    assert race(*[lambda: runner.run(STREAM.name, lease.pk)] * 6) == [None] * 6
    assert effects() == ["a"]


def test_a_job_that_overruns_times_out_and_what_it_does_afterwards_is_not_kept(define, monkeypatch):
    def slow(run):
        heartbeat.renew()
        write(run, "late")

    define(slow)
    monkeypatch.setitem(streams.registry, STREAM.name, replace(STREAM, time_limit=timedelta()))
    ledger.enqueue("test.job")
    drain()
    assert Job.objects.get().due_at > timezone.now()
    for _ in range(STREAM.max_attempts - 1):
        skip_the_wait()
        drain()
    assert (ledger.dead_letters().get().failure, effects()) == ("timed_out", [])


def fill_the_database(run):
    if connection.vendor == "postgresql":
        with run.commit(), connection.cursor() as cursor:
            cursor.execute("DO $$ BEGIN RAISE disk_full; END $$")
    with closing(sqlite3.connect(":memory:")) as small, connection.wrap_database_errors:
        small.executescript(
            "PRAGMA max_page_count=2; CREATE TABLE t (x); INSERT INTO t VALUES (zeroblob(99999))"
        )


def fill_the_disk(run):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("fill", [fill_the_database, fill_the_disk])
def test_a_full_disk_costs_no_attempt(define, fill):
    define(fill)
    ledger.enqueue("test.job")
    drain(strict=False)
    job = Job.objects.get()
    assert job.attempts == 0 and job.due_at > timezone.now()
