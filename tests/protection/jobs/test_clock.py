from datetime import datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from cases.casework import lifecycle
from cases.models import Case, Policy
from matching.crawl.fetching import pacing
from matching.crawl.models import Host, Source
from matching.crawl.sources import approvals
from protection.jobs import clock, ledger
from protection.operations import incidents
from protection.operations.backpressure import Backpressure
from protection.staff.models import Staff
from protection.staff.signin import assurance
from takedowns.models import Finding
from tests.cases.builders import new_case
from tests.gears import fresh_flow  # noqa: F401
from tests.ledger import drain
from tests.matching.crawl.crawling import crawl
from tests.sites import Site, page
from tests.staff import portal_as
from tests.takedowns.builders import listed

pytestmark = pytest.mark.django_db


@pytest.fixture
def set_clock(monkeypatch):
    """Sets Django's clock and the crawl's this far from the true one."""

    def set_to(**distance):
        class Shifted(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + timedelta(**distance)

        monkeypatch.setattr(timezone, "datetime", Shifted)

    return set_to


def upkeep():
    for job in ("cases.retention", "cases.expire"):
        ledger.enqueue(job)
    drain("jobs.casework")


def closed(actor):
    return lifecycle.close(new_case(actor), actor=actor)


def is_erased(case):
    return Case.objects.get(pk=case.pk).is_erased


def test_a_clock_far_ahead_erases_nothing_and_ends_no_consent(
    set_clock, supervisor, admin, settings, mailoutbox
):
    settings.EMAIL_HOST = "mail.invalid"
    Staff.objects.update(email="desk@organisation.invalid")
    ended, working = closed(supervisor), new_case(supervisor)
    set_clock(days=400)
    for _ in range(2):
        upkeep()
        incidents.watch()
    assert not is_erased(ended) and not working.consents.exclude(ended_at=None).exists()
    assert "automatic erasure is on hold" in portal_as(admin).get("/").text
    assert [mail.subject for mail in mailoutbox].count("[Protection] The server’s date has jumped") == 1

    set_clock()
    upkeep()
    assert not is_erased(ended) and working.has_consent("search")
    assert "automatic erasure is on hold" not in portal_as(admin).get("/").text


def test_after_a_long_stop_retention_waits_for_a_person_who_gives_the_date(set_clock, supervisor, caseworker):
    case, url = closed(supervisor), reverse("portal:clock")
    set_clock(days=400)
    portal = portal_as(supervisor)
    assert url in portal.get("/").text and "Cases: 1." in portal.get(url).text
    assert portal_as(caseworker).post(url, {"today": timezone.localdate()}).status_code == 403
    assert "another date" in portal.post(url, {"today": case.created_at.date()}).text
    upkeep()
    assert not is_erased(case)
    portal.post(url, {"today": timezone.localdate()})
    upkeep()
    assert is_erased(case)


def test_an_office_that_is_switched_off_over_holidays_goes_on_by_itself(set_clock, supervisor):
    Policy.objects.create(pk=1, closed_days=30)
    case = closed(supervisor)
    for days, due in ((21, False), (42, True)):
        set_clock(days=days)
        upkeep()
        assert is_erased(case) == due


def test_a_case_closed_while_the_clock_was_far_behind_is_not_erased_when_it_is_corrected(
    set_clock, supervisor
):
    earlier = closed(supervisor)
    upkeep()
    set_clock(days=-400)
    upkeep()
    case = closed(supervisor)
    set_clock()
    upkeep()
    assert clock.is_trusted() and not is_erased(case)
    assert Case.objects.get(pk=earlier.pk).ended_at == earlier.ended_at


def test_schedules_heal_at_the_next_start_after_a_clock_that_ran_ahead(set_clock, supervisor):
    (finding,) = listed(new_case(supervisor), "https://board.test/1")
    set_clock(hours=9)
    Backpressure().tick()
    finding.change(due_at=timezone.now() + timedelta(hours=1))
    with Site({"/": page("Home")}) as site:
        crawl(site.url())
        set_clock()
        Backpressure().tick()
        source = approvals.scan_now(Source.objects.get(), actor=supervisor)
        drain("crawl.passes", "crawl.hosts", seconds=20)
        assert len(site.hits("/")) == 2
    assert Source.objects.get().due_at <= timezone.now() + timedelta(hours=source.revisit_hours)
    assert timedelta(minutes=50) < Finding.objects.get().due_at - timezone.now() < timedelta(minutes=70)


def test_a_visit_that_is_under_way_when_the_clock_is_corrected_does_not_hold_its_host(set_clock):
    set_clock(hours=9)
    Backpressure().tick()
    pacer = pacing.Pacer(Host.objects.create(name="board.test").pk)
    pacer.wait(1)
    pacer.back_off(60)
    set_clock()
    Backpressure().tick()
    assert pacer.delay <= 1
    pacer.close()
    assert Host.objects.get().not_before <= timezone.now() + timedelta(seconds=60)


def test_a_session_from_a_clock_that_ran_ahead_is_neither_active_nor_fresh():
    ahead = timezone.now().timestamp() + 9 * 3600
    session = {assurance.SEEN_AT: ahead, assurance.PASSWORD_AT: ahead}
    assert assurance.is_idle(session) and not assurance.is_fresh(session)
