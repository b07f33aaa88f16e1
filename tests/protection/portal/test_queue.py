"""Today: the queue, its filters and bulk actions, and what came down."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from cases.casework import conversation, filters, lifecycle, notes
from cases.consent import consents
from cases.models import Consent, ConsentKind
from protection.audit.chain import Actor
from protection.audit.models import Entry
from protection.organisation.models import Organisation
from protection.portal.queue import casework
from protection.web import paging
from takedowns.models import Drafting, Finding, Notice, Policy
from takedowns.notices import drafts
from tests.cases.builders import new_case, submitted_case
from tests.staff import make_staff, portal_as
from tests.takedowns.builders import drafted, listed, recipient, sent

pytestmark = pytest.mark.django_db


def ago(days):
    return timezone.now() - timedelta(days=days)


def rows(portal, url="/", **query):
    return list(portal.get(url, query).context["page"])


def whats(portal, url="/", **query):
    return [str(row.what) for row in rows(portal, url, **query)]


@pytest.fixture
def case(supervisor):
    """It has a notice in each state, a message, a reminder, and findings in no notice."""
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    case, board = new_case(supervisor), recipient(supervisor)
    found = listed(case, *(f"https://board.test/{number}" for number in range(7)))
    _draft, approved, late, waiting = (drafted([one], supervisor, recipient=board) for one in found[:4])
    drafts.approve(approved, actor=supervisor)
    sent(waiting, supervisor)
    Notice.objects.filter(pk=sent(late, supervisor).pk).update(remind_at=ago(3))
    found[4].change(state="reappeared", reappeared_at=ago(1))
    conversation.send(case, "Hello", actor=Actor.CLIENT)
    notes.remind(case, "Call back", timezone.localdate(), actor=supervisor)
    notes.remind(case, "Not yet due", timezone.localdate() + timedelta(days=1), actor=supervisor)
    return case


def test_each_row_says_whose_what_how_old_and_what_next_with_the_gravest_first(supervisor, case):
    threatened, _code = submitted_case(threatened=True)
    portal = portal_as(supervisor)
    shown = rows(portal)
    assert [(row.case, str(row.what), str(row.detail), str(row.action)) for row in shown] == [
        (threatened, "New intake", "There are threats or blackmail", "Read it"),
        (case, "Back, not requested", "1 address", "Draft notices"),
        (case, "Message", "The client has written", "Reply"),
        (case, "Reminder due", "Call back", "Open"),
        (case, "Approved, to send", "Board · 1 address", "Send it"),
        (case, "Time to follow up", "Board · 1 address", "Follow up"),
        (case, "Draft to approve", "Board · 1 address", "Check the draft"),
        (case, "Not yet requested", "2 addresses", "Draft notices"),
    ]
    assert "3 days ago" in portal.get("/").text
    assert all(row.since and portal.get(row.url).status_code == 200 for row in shown)
    assert whats(portal_as(make_staff("caseworker"))) == []


def test_every_need_of_a_case_has_its_row(supervisor):
    assert {*casework._LINES, "reminders"} == set(filters.NEEDS)
    changed, expiring = new_case(supervisor), new_case(supervisor)
    consents.withdraw(changed, ConsentKind.SEARCH, actor=Actor.CLIENT)
    Consent.objects.filter(case=expiring).update(expires_at=ago(-2))
    first, second = rows(portal_as(supervisor))
    assert (first.case, first.detail) == (changed, "The client withdrew a consent.")
    assert first.since == Entry.objects.get(action="consent.withdrawn").at
    assert (second.case, second.since) == (expiring, expiring.consents.first().expires_at)


def test_filters_narrow_it_and_the_worklists_addresses_still_answer(supervisor, caseworker, case):
    portal = portal_as(supervisor)
    listed(new_case(caseworker), "https://board.test/theirs")
    assert whats(portal, view="urgent") == ["Back, not requested"]
    assert whats(portal, view="clients") == ["Message", "Reminder due"]
    assert (
        whats(portal, view="waiting") == whats(portal, "/worklist/", need=7) == ["Waiting for the recipient"]
    )
    assert whats(portal, kind="to_send") == whats(portal, "/worklist/", need=5) == ["Approved, to send"]
    assert whats(portal, who=caseworker.pk) == ["Not yet requested"]
    assert whats(portal, "/worklist/cases/") == ["Not yet requested"] * 2
    assert whats(portal, "/worklist/") == whats(portal, view="removal")
    assert whats(portal, view="x", who="y", page="z") == whats(portal)
    assert whats(portal, kind="lift") == []
    # A colleague's name opens none of their cases.
    assert whats(portal_as(caseworker), who=supervisor.pk) == []


def test_the_pages_hold_every_row_once_and_in_order(supervisor, case, monkeypatch):
    for finding in listed(case, *(f"https://other.test/{number}" for number in range(4))):
        drafted([finding], supervisor)
    portal = portal_as(supervisor)
    whole = rows(portal)
    monkeypatch.setattr(paging, "ROWS_A_PAGE", 3)
    assert [row for page in (1, 2, 3, 4) for row in rows(portal, page=page)] == whole
    assert len(whole) == 11


def test_a_bulk_action_takes_the_rows_that_it_fits_and_names_those_refused(
    supervisor, caseworker, case, settings
):
    settings.EMAIL_HOST = "127.0.0.1"
    Policy.objects.update_or_create(pk=1, defaults={"send_by_mail": True})
    paused = new_case(supervisor)
    listed(paused, "https://board.test/paused")
    portal = portal_as(supervisor)
    ticks = [row.tick for row in rows(portal)]
    lifecycle.pause(paused, actor=supervisor)

    def act(action, by=portal, **more):
        return by.post("/today/chosen/", {"chosen": ticks, "action": action, **more}, follow=True).text

    for action in ("draft", "send", "finish", "assign"):
        assert "none of the selected rows" in act(action, portal_as(caseworker), colleague=caseworker.pk)
    answer = act("draft")
    assert (
        "Drafting has begun for 1 case." in answer and f"{paused.reference} — This is not possible" in answer
    )
    assert Drafting.objects.get().case == case
    assert "1 notice is being sent." in act("send")
    assert sorted(case.notices.values_list("state", flat=True)) == ["draft", "queued", "sent", "sent"]
    assert "1 reminder is done." in act("finish") and case.reminders.filter(done_at=None).count() == 1
    assert "2 cases were assigned." in act("assign", colleague=caseworker.pk)
    assert set(case.assignees.all()) == set(paused.assignees.all()) == {supervisor, caseworker}
    assert portal.post("/today/chosen/", {"chosen": ["case:x"], "action": "draft"}).status_code == 400


def test_the_week_counts_only_confirmed_removals_of_the_readers_cases(caseworker):
    mine, theirs = new_case(caseworker), new_case(make_staff("caseworker"))
    for case, state, days in [
        *((mine, "removed", days) for days in (0, 0, 6, 7, None)),
        (mine, "reappeared", 1),
        (theirs, "removed", 0),
    ]:
        (finding,) = listed(case, f"https://board.test/{Finding.objects.count()}")
        finding.change(state=state, removed_at=ago(9), verified_at=None if days is None else ago(days))
    week = portal_as(caseworker).get("/").context["week"]
    assert [count for _day, count in week.days] == [1, 0, 0, 0, 0, 0, 2]
    assert (week.total, week.cases) == (3, [(mine, 3)])


def test_a_refresh_goes_on_record_only_when_it_shows_another_case(supervisor, case):
    portal, looks = portal_as(supervisor), Entry.objects.filter(action="worklist.viewed")
    refresh = {"HX-Request": "true", "X-Shown": portal.get("/").context["shown"]}
    portal.get("/", headers=refresh)
    assert looks.count() == 1
    newcomer, _code = submitted_case()
    portal.get("/", headers=refresh)
    assert [len(entry.facts["cases"]) for entry in looks.order_by("sequence")] == [1, 2]
    assert str(newcomer.pk) in looks.latest("sequence").facts["cases"]


@pytest.mark.django_db(transaction=True)
def test_ticks_outlast_a_live_change_and_the_menu_counts_on_every_page(open_page, supervisor, case):
    page, elsewhere = open_page(supervisor), open_page(supervisor)
    for each, address in ((page, "/"), (elsewhere, "/help/")):
        each.goto(address)
        each.wait_for_selector("body[data-live]")
    count = elsewhere.get_by_role("link", name="Today").locator(".count")
    expect(count).to_have_text("8")  # with the site, which was proposed as a source
    boxes = page.locator("tbody [name=chosen]")
    boxes.nth(1).check()
    boxes.nth(3).click(modifiers=["Shift"])
    expect(page.locator(".action-bar output")).to_have_text("3")
    expect(page.locator(".action-bar button:visible")).to_have_text(
        ["Send by mail…", "Mark as done", "Add an assignee…"]
    )
    submitted_case()
    expect(count).to_have_text("9")
    submitted_case()  # right after the first, and still counted
    expect(count).to_have_text("10")
    expect(page.locator("tbody :checked")).to_have_count(3)
    page.get_by_role("button", name="Mark as done").click()
    expect(page.locator(".toast")).to_contain_text("1 reminder is done.")
    expect(page.locator("tbody tr").nth(1)).to_contain_text("New intake")
