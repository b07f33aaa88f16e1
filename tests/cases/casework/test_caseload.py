"""The columns of the list of cases, and sorting by them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from cases.casework import conversation, lifecycle, notes
from cases.models import Case
from cases.team import caseload
from protection.audit.chain import Actor
from protection.web import paging
from takedowns.models import Finding, Notice
from takedowns.notices import correspondence, escalation
from tests.cases.builders import new_case
from tests.staff import make_staff, portal_as
from tests.takedowns.builders import drafted, listed, recipient, sent

pytestmark = pytest.mark.usefixtures("sender")


def in_days(days):
    return timezone.now() + timedelta(days=days)


def on(days):
    return timezone.localdate(in_days(days))


def standing(case):
    return caseload.standings([Case.objects.get(pk=case.pk)])[0]


def change(row, **values):
    type(row).objects.filter(pk=row.pk).update(**values)


def test_only_a_confirmed_removal_counts_as_removed(caseworker):
    case = new_case(caseworker)
    _live, once, twice, retracted, stopped = listed(case, *(f"https://board.test/{n}" for n in range(5)))
    change(once, state="removed")
    change(twice, state="removed", verified_at=in_days(0))
    change(retracted, retracted_at=in_days(0))
    change(stopped, stopped=True)
    assert (standing(case).up, standing(case).removed) == (2, 1)


def test_the_next_due_date_is_the_earliest_thing_that_can_be_done(caseworker):
    case = new_case(caseworker)
    draft = drafted(listed(case, "https://board.test/1"), caseworker, recipient=recipient(caseworker))
    assert (standing(case).waiting, standing(case).due_on) == (0, None)
    change(notice := sent(draft, caseworker), remind_at=in_days(-2))
    notes.finish(notes.remind(case, "Done", on(-9), actor=caseworker), actor=caseworker)
    notes.remind(case, "Call", on(5), actor=caseworker)
    assert (standing(case).waiting, standing(case).due_on) == (1, on(-2))
    escalation.draft_next(Notice.objects.get(pk=notice.pk), actor=caseworker)
    assert (standing(case).waiting, standing(case).due_on) == (0, on(-2))
    Finding.objects.update(state="removed")
    assert standing(case).due_on == on(5)


@pytest.mark.parametrize("stop", [lifecycle.pause, correspondence.suspend])
def test_no_notice_is_due_while_none_may_be_sent(caseworker, stop):
    case = new_case(caseworker)
    sent(
        drafted(listed(case, "https://board.test/1"), caseworker, recipient=recipient(caseworker)), caseworker
    )
    stop(case, actor=caseworker)
    assert (standing(case).waiting, standing(case).due_on) == (1, None)


def test_a_message_either_way_is_contact_and_a_note_is_not(caseworker):
    change(case := new_case(caseworker), created_at=(opened := in_days(-9)))
    notes.add(case, "A note", actor=caseworker)
    assert standing(case).last_contact == opened
    for actor, unread in ((Actor.CLIENT, 1), (caseworker, 0)):
        message = conversation.send(case, "Hello", actor=actor)
        assert (standing(case).last_contact, standing(case).unread) == (message.created_at, unread)


def test_each_column_sorts_every_page_within_the_search_and_the_filters(caseworker, monkeypatch):
    monkeypatch.setattr(paging, "ROWS_A_PAGE", 2)
    board, portal = recipient(caseworker), portal_as(caseworker)
    cases = {size: new_case(caseworker, name=f"Wanted {size}") for size in (1, 2, 0)}
    for size, case in cases.items():
        change(case, created_at=in_days(size - 9))
        for number in range(size):
            up, gone = listed(case, f"https://board.test/{number}", f"https://board.test/gone/{number}")
            change(gone, state="removed", verified_at=in_days(0))
            change(sent(drafted([up], caseworker, recipient=board), caseworker), remind_at=in_days(size))
    new_case(caseworker, name="Other")
    new_case(make_staff("caseworker"), name="Wanted, but a colleague’s")
    lifecycle.close(new_case(caseworker, name="Wanted, but closed"), actor=caseworker)
    searched = portal.post("/cases/", {"q": "wanted", "state": "current"}).url

    def order(sort):
        pages = (portal.get(f"{searched}&sort={sort}&page={number}") for number in (1, 2))
        return [int(row["name"][-1]) for page in pages for row in page.context["rows"]]

    for column in caseload.ORDERS.keys() - {"due"}:
        assert (order(column), order(f"-{column}")) == ([0, 1, 2], [2, 1, 0]), column
    assert (order("due"), order("-due")) == ([1, 2, 0], [2, 1, 0])
    assert order("nonsense") == [2, 1, 0]
    mine = portal.get("/cases/", {"mine": "on", "sort": "-up"})
    assert [row["up"] for row in mine.context["rows"]] == ["2", "1"] and mine.context[
        "page"
    ].paginator.count == 5
