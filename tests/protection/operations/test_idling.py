"""An idle server writes next to nothing, and still does and shows all that it should."""

import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cases.models import Consent
from matching.crawl import scratch
from matching.crawl.scratch import items
from protection import celery
from protection.jobs import clock, ledger, meters, totals
from protection.jobs.models import Clock, Job, Queue
from protection.operations.readings import workers
from protection.operations.worker_reports import Presence
from protection.organisation.models import Organisation
from takedowns.models import Notice
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.takedowns.builders import drafted, listed, recipient, sent

pytestmark = pytest.mark.django_db
CONDITIONAL = ("cases.expire", "takedowns.follow_up", "crawl.tidy_scratch")


@pytest.fixture
def wait(monkeypatch):
    """Moves both clocks on."""
    now, monotonic, waited = timezone.now, time.monotonic, []
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(seconds=sum(waited)))
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + sum(waited))
    return waited.append


@contextmanager
def writing_nothing():
    with CaptureQueriesContext(connection) as queries:
        yield
    assert not [query for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]


def run_each_once():
    ledger.schedule_repeating()
    Job.objects.exclude(name__in=CONDITIONAL).delete()
    drain("jobs.casework", "jobs.crawl")


def called(queues=tuple(Queue)):
    ledger.call_needed(queues)
    return [job.name for job in Job.objects.filter(repeats=True, due_at__lte=timezone.now())]


def test_the_embedded_server_shows_its_worker_and_scheduler_without_writing(wait, settings, scrape):
    settings.EMBEDDED = True
    worker, scheduler = Presence(Queue, serves_pages=True), celery.Scheduler(celery.make_app())
    scheduler.tick()
    with writing_nothing():
        for _ in range(10):
            wait(20)
            scheduler.tick()
            worker.report()
    shown = ("protection_scheduler_up", 'protection_workers{queue="crawl"}')
    assert [scrape()[name] for name in shown] == [1, 1]
    meters.FETCHED.add(amount=7)
    worker.report()
    assert totals.counts()["fetched_bytes"] == 7 and len(workers.living()) == 1
    wait(61)
    assert [scrape()[name] for name in shown] == [0, 0]


def test_a_scheduler_in_production_is_seen_from_other_processes(wait, settings):
    scheduler = celery.Scheduler(celery.make_app())
    settings.EMBEDDED = False
    for _ in range(10):
        wait(20)
        scheduler.tick()
    workers._own_scheduler_at = -float("inf")
    assert workers.scheduler_is_running()


def test_a_clock_that_is_put_back_between_two_stored_readings_is_mended_in_full(wait):
    clock.observe()
    wait(clock.STORE_EVERY.total_seconds() - 10)
    with writing_nothing():
        assert clock.observe()
    ledger.enqueue("staff.clear_sessions", due_at=timezone.now() + timedelta(hours=1))
    wait(-180)
    clock.observe()
    left = Job.objects.get(name="staff.clear_sessions").due_at - timezone.now()
    assert left.total_seconds() == pytest.approx(3600, abs=30)
    wait(clock.STORE_EVERY.total_seconds())
    clock.observe()
    assert timezone.now() - Clock.objects.get().seen_at < timedelta(seconds=30)


def test_upkeep_with_nothing_to_do_rests_but_not_for_ever(wait, caseworker):
    new_case(caseworker)
    run_each_once()
    wait(3600)
    with writing_nothing():
        assert called() == []
    wait(ledger.LONGEST_REST.total_seconds())
    assert sorted(called()) == sorted(CONDITIONAL)


def test_a_consent_that_runs_out_ends_at_the_next_turn(wait, caseworker):
    new_case(caseworker)
    run_each_once()
    Consent.objects.update(expires_at=timezone.now())
    assert called() == []
    wait(300)
    assert called([Queue.CRAWL]) == [] and called() == ["cases.expire"]
    drain("jobs.casework")
    wait(300)
    assert called() == [] and not Consent.objects.filter(ended_at=None).exists()


def test_an_overdue_notice_is_followed_up_at_the_next_turn(wait, caseworker):
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    recipient(caseworker)
    notice = sent(drafted(listed(new_case(caseworker), "https://board.test/1"), caseworker), caseworker)
    run_each_once()
    wait(600)
    assert called() == []
    Notice.objects.update(remind_at=timezone.now())
    assert called() == ["takedowns.follow_up"]
    drain("jobs.casework")
    wait(600)
    assert called() == [] and notice.followers.exists()


def test_what_a_killed_worker_left_in_the_scratch_store_goes_at_the_next_turn(wait, monkeypatch):
    run_each_once()
    scratch.store().put_chunk(scratch.Area.VIDEOS, "videos/left", 0, b"left")
    monkeypatch.setitem(items.ORPHAN_SECONDS, scratch.Area.VIDEOS, -60)
    wait(60)
    assert called() == ["crawl.tidy_scratch"]
    drain("jobs.crawl")
    wait(60)
    assert called() == []
