"""The order of checks. Leases are taken and never run, so nothing is fetched."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from cases.casework import details
from protection.jobs import dispatch, streams
from protection.jobs.models import Lease, Priority
from takedowns.checks import schedule
from takedowns.findings import actions, turns
from takedowns.models import Finding
from tests.cases.builders import new_case
from tests.takedowns.builders import checked


@pytest.fixture(params=[turns.FEW, 0], ids=["few are due", "a backlog"], autouse=True)
def _either_way_of_looking(request, monkeypatch):
    monkeypatch.setattr(turns, "FEW", request.param)


@transaction.atomic
def overdue(case, host, count, **fields):
    urls = [f"https://{host}/{case.pk}/{number}" for number in range(count)]
    rows, _new = actions.open_all(case, map(actions.NewLocation, urls))
    for row in rows:
        row.change(due_at=row.due_at - timedelta(hours=8), **fields)
    return rows


def take():
    lease = dispatch.take(streams.registry[schedule.STREAM])
    return lease and Finding.objects.get(lease=lease.pk)


def take_and_finish():
    finding = take()
    finding.change(due_at=None, lease=None)
    return finding


def test_a_slow_host_holds_one_worker_and_leaves_the_rest_to_others(case, caseworker):
    overdue(case, "slow.test", 30)
    assert take().host == "slow.test" and take() is None
    other = actions.add(new_case(caseworker), "https://other.test/1", actor=caseworker)
    assert take() == other and take() is None
    dispatch.release(Lease.objects.all())
    assert {take().host, take().host} == {"slow.test", "other.test"}


@pytest.mark.parametrize("host", ["slow.test", "other.test"])
def test_an_urgent_cases_first_check_is_next_in_line(case, caseworker, host):
    for backlog in ("slow.test", "second.test", "third.test"):
        overdue(case, backlog, 25)
    running = {take().host for _ in range(3)}
    overdue(case, "fourth.test", 25)
    urgent = actions.add(new_case(caseworker, urgent=True), f"https://{host}/urgent", actor=caseworker)
    assert len(running) == 3 and take() == urgent


def test_an_urgent_backlog_has_a_share_too_and_a_short_urgent_list_passes_it(caseworker):
    overdue(new_case(caseworker, urgent=True), "slow.test", 30)
    for _ in range(schedule.AT_ONCE):
        take_and_finish()
    running = [take(), take()]
    assert all(running) and take() is None
    short = actions.add(new_case(caseworker, urgent=True), "https://slow.test/short", actor=caseworker)
    running[0].change(due_at=None, lease=None)
    assert take() == short


def test_hosts_take_turns_however_long_one_has_waited(case):
    overdue(case, "long.test", 30, priority=schedule.USUAL_RANKS.further)
    for host in ("a.test", "b.test"):
        overdue(case, host, 4, priority=Priority.BACKGROUND)
    assert Counter(take_and_finish().host for _ in range(12)) == {"long.test": 4, "a.test": 4, "b.test": 4}


def test_a_check_that_a_person_asked_for_goes_first_and_one_that_is_not_due_waits(case, caseworker):
    overdue(new_case(caseworker, urgent=True), "slow.test", 1)
    asked, later = overdue(case, "board.test", 2)
    later.change(due_at=timezone.now() + timedelta(hours=1), priority=Priority.URGENT)
    actions.recheck(asked, actor=caseworker)
    assert [take_and_finish().host, take_and_finish().host, take()] == ["board.test", "slow.test", None]


def test_marking_a_case_as_urgent_moves_its_waiting_checks_up_and_unmarking_moves_them_back(case, caseworker):
    overdue(case, "slow.test", 5)
    other = new_case(caseworker)
    late = actions.add(other, "https://slow.test/late", actor=caseworker)
    details.edit(other, urgent=True, actor=caseworker)
    assert take() == late
    dispatch.release(Lease.objects.all())
    details.edit(other, urgent=False, actor=caseworker)
    assert take().case == case


def test_an_urgent_cases_later_checks_stay_ahead_of_routine_ones(caseworker, site):
    cases = [new_case(caseworker, urgent=urgent) for urgent in (False, True)]
    _usual, urgent = (checked(actions.add(case, site.url("/gone"), actor=caseworker)) for case in cases)
    for hours, case in zip((2, 1), cases, strict=True):
        case.findings.update(due_at=timezone.now() - timedelta(hours=hours))
    assert take() == urgent
