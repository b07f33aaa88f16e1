import time
from datetime import timedelta

import pytest
from django.utils import timezone

from matching.crawl.frontier import scheduling
from matching.crawl.models import Media
from protection.jobs import dispatch, runner, streams, totals
from protection.jobs.models import Lease, Queue, Worker
from protection.operations import incidents
from protection.operations.readings import machine
from protection.operations.worker_reports import Presence
from protection.staff.models import Staff
from tests.ledger import drain, race
from tests.matching.crawl.crawling import analyse_all, crawl, picture
from tests.sites import Site, page
from tests.staff import portal_as

pytestmark = pytest.mark.django_db
LONG = timedelta(seconds=incidents.STALL_SECONDS + 1)


@pytest.fixture
def mailed(admin, settings, mailoutbox):
    settings.EMAIL_HOST = "mail.invalid"  # tests keep mail in memory
    Staff.objects.update(email="admin@organisation.invalid")

    def subjects():
        incidents.watch()
        drain("jobs.casework")
        return [mail.subject.removeprefix("[Protection] ") for mail in mailoutbox]

    return subjects


@pytest.fixture
def waiting_picture():
    with Site({"/": page('<img src="/a.jpg">'), "/a.jpg": picture()}) as site:
        crawl(site.url())


def test_a_stalled_search_is_shown_to_all_staff_and_mailed_once(waiting_picture, mailed, reviewer):
    browser = portal_as(reviewer)
    assert mailed() == []
    Media.objects.update(due_at=timezone.now() - LONG)
    assert mailed() == mailed() == ["The search has stalled"]
    assert "The search has stalled" in browser.get("/").text
    analyse_all()
    assert len(mailed()) == 1
    assert "The search has stalled" not in browser.get("/").text


def test_an_old_backlog_that_is_being_worked_on_has_not_stalled(waiting_picture):
    Media.objects.update(due_at=timezone.now() - LONG)
    lease = Lease.objects.create(stream=scheduling.IMAGES, expires_at=timezone.now() + LONG)
    assert incidents.stalled_stages() == [scheduling.IMAGES]
    Lease.objects.update(started_at=timezone.now())
    assert incidents.stalled_stages() == []
    lease.delete()
    totals.add({f"items|{scheduling.IMAGES}": 1})
    assert incidents.stalled_stages() == []


def test_workers_that_hand_everything_back_are_a_stalled_search(
    waiting_picture, settings, tmp_path, monkeypatch
):
    settings.MODEL_DIR, settings.CACHE_DIR = None, tmp_path  # a download that never ends
    settings.EMBEDDED = False  # where the scheduler cannot know that a worker has no models
    worker, now = Presence([Queue.CRAWL]), time.time()
    for minutes in (0, 8, 16):
        assert incidents.stalled_stages() == []
        monkeypatch.setattr(time, "time", lambda minutes=minutes: now + 60 * minutes)
        Media.objects.update(due_at=timezone.now())
        runner.run(scheduling.IMAGES, dispatch.take(streams.registry[scheduling.IMAGES]).pk)
        worker.report()
    assert incidents.stalled_stages() == [scheduling.IMAGES]


def test_a_disk_that_hovers_at_the_limit_is_mailed_about_once(mailed, auditor, settings, monkeypatch):
    for share, mails, shown in [
        (1.1, 0, False),
        (0.9, 1, True),
        (1.1, 1, True),
        (2, 1, False),
        (0.9, 2, True),
    ]:
        monkeypatch.setattr(machine, "disk_free", lambda share=share: share * settings.LOW_DISK_BYTES)
        assert mailed() == ["The disk is nearly full"] * mails
        assert ("The disk is nearly full" in portal_as(auditor).get("/").text) == shown


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_watchers_that_notice_at_once_send_one_mail(mailed, monkeypatch):
    monkeypatch.setattr(machine, "disk_free", lambda: 0)
    assert race(*[incidents.watch] * 4) == [None] * 4
    assert len(mailed()) == 1


def test_staff_are_told_when_no_worker_is_left_to_watch(settings):
    settings.EMBEDDED = False
    Presence([Queue.CASEWORK]).report()
    assert incidents.warning() is None
    Worker.objects.update(seen_at=timezone.now() - LONG)
    assert incidents.warning().startswith("Background work has stopped")
