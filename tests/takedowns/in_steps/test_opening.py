"""A list that is too long for one transaction."""

from functools import partial
from itertools import pairwise

import pytest

from cases import minors
from cases.casework import client_urls, lifecycle
from cases.models import LongAction
from cases.privacy import erasure
from protection.audit.chain import Actor
from protection.core.refusals import Conflict
from takedowns.checks import schedule
from takedowns.findings import actions, imports
from takedowns.models import Finding, ImportPart
from tests.cases.builders import new_case
from tests.cases.checks import everything_stored
from tests.ledger import drain, race
from tests.staff import api_as, make_staff, portal_as
from tests.steps import STEP, Crash, finish

URLS = [f"https://board.test/post/{number}" for number in range(45)]


def previewed(case, actor, urls=URLS):
    return imports.preview(case, "\n".join(urls), actor=actor)


def pages(case):
    return sorted(finding.page_url for finding in case.findings.all())


def test_the_portal_adds_the_first_part_and_shows_how_far_the_rest_has_got(case, caseworker, api, steps):
    portal, waiting = portal_as(caseworker), previewed(case, caseworker)
    answer = portal.post(f"/imports/{waiting.pk}/", {"minors": "none"}, follow=True)
    assert case.findings.count() == STEP and "Done: 10 of 45." in answer.text
    assert b"board.test/post" not in everything_stored()
    seen, route = [], f"/api/v1/cases/{case.pk}/long-actions/"
    steps.before(3, lambda: seen.extend(api.get(route).json()["results"]))
    finish()
    assert [(row["kind"], row["done"], row["total"]) for row in seen] == [("import", 30, 45)]
    assert pages(case) == sorted(URLS) and api.get(route).json()["results"] == []
    assert "That has finished" in portal.get(f"/cases/{case.pk}/long-actions/").text
    assert api_as(make_staff("caseworker")).get(route).status_code == 404


def test_the_api_answers_when_the_whole_list_is_there(case, caseworker, api, steps):
    waiting = previewed(case, caseworker)
    actions.add(case, URLS[30], actor=caseworker)
    answer = api.post(f"/api/v1/imports/{waiting.pk}/confirm/", {"may_be_minor": [40]}, format="json")
    assert answer.json() == {"opened": 43} and case.findings.count() == 44
    assert not LongAction.objects.exists()


def test_a_site_keeps_its_pace_from_part_to_part(case, caseworker, steps):
    imports.confirm(previewed(case, caseworker), [], actor=caseworker)
    rows = list(case.findings.order_by("due_at"))
    paced = rows[schedule.AT_ONCE - 1 :]
    assert all(later.due_at - earlier.due_at >= schedule.PACE for earlier, later in pairwise(paced))
    assert [row.priority for row in rows] == [100] * 20 + [150] * 25


def test_the_job_finishes_what_a_dead_request_began_and_then_survives_its_own_crash(case, caseworker, steps):
    waiting = previewed(case, caseworker)
    steps.crash_in(2)
    with pytest.raises(Crash):
        imports.confirm(waiting, [], actor=caseworker)
    assert case.findings.count() == LongAction.objects.get().done == 2 * STEP
    with pytest.raises(Conflict):
        imports.confirm(waiting, [], actor=caseworker)
    steps.crash_in(2)
    with pytest.raises(Crash):
        finish()
    finish()
    assert pages(case) == sorted(URLS) and not LongAction.objects.exists()


def test_a_withdrawal_holds_the_rest_until_work_is_resumed(case, caseworker, steps):
    imports.begin(previewed(case, caseworker), [], actor=caseworker)
    steps.before(2, partial(lifecycle.withdraw, case, actor=caseworker))
    finish()
    assert case.findings.count() == 2 * STEP and not case.findings.exclude(due_at=None)
    assert "if work is resumed" in portal_as(caseworker).get(f"/cases/{case.pk}/").text
    lifecycle.resume(case, actor=caseworker)
    finish()
    assert pages(case) == sorted(URLS) and not case.findings.filter(due_at=None)


def test_an_erasure_ends_it(case, caseworker, steps):
    steps.before(2, partial(erasure.erase, case, actor=caseworker))
    assert imports.confirm(previewed(case, caseworker), [], actor=caseworker) == 2 * STEP
    finish()
    assert not (Finding._base_manager.exists() or ImportPart.objects.exists() or LongAction.objects.exists())


def test_an_address_that_is_stopped_while_it_waits_is_never_due(case, caseworker, steps):
    imports.begin(previewed(case, caseworker), [], actor=caseworker)
    minors.stop(new_case(caseworker), [URLS[-1]], actor=caseworker)
    finish()
    (stopped,) = case.findings.filter(stopped=True)
    assert (stopped.page_url, stopped.due_at) == (URLS[-1], None)


def test_a_second_list_adds_to_the_first_and_revives_nothing_that_was_retracted_since(
    case, caseworker, steps
):
    more = [f"https://other.test/{number}" for number in range(15)]
    first, second = previewed(case, caseworker), previewed(case, caseworker, [*more, *URLS])
    for waiting in (first, second):
        imports.begin(waiting, [], actor=caseworker)
    assert (LongAction.objects.get().done, LongAction.objects.get().total) == (2 * STEP, 105)
    retracted = actions.retract(case.findings.get(page_key=actions.url_key(URLS[0])), actor=caseworker)
    finish()
    assert (
        pages(case) == sorted([*URLS, *more]) and case.findings.exclude(retracted_at=None).get() == retracted
    )


def test_a_clients_long_list_is_opened_in_parts_too(case, steps):
    client_urls.add(case, URLS, actor=Actor.CLIENT)
    assert case.findings.count() == STEP
    finish()
    assert pages(case) == sorted(URLS)


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_a_request_and_the_job_share_the_parts_and_the_count_is_whole(caseworker, steps):
    case, more = new_case(caseworker), [f"https://other.test/{number}" for number in range(90)]
    imports.begin(previewed(case, caseworker), [], actor=caseworker)
    confirm = partial(imports.confirm, previewed(case, caseworker, more), [], actor=caseworker)
    assert race(confirm, partial(drain, "jobs.casework")) == [90, None]
    assert pages(case) == sorted([*URLS, *more]) and not LongAction.objects.exists()
