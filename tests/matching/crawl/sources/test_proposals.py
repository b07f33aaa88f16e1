import pytest
from django.urls import reverse
from playwright.sync_api import expect

from matching.crawl.models import Source
from matching.crawl.sources import approvals, proposals, reports
from protection.audit.models import Entry
from protection.core.refusals import Forbidden
from tests.staff import make_staff, portal_as

pytestmark = pytest.mark.django_db
TABLE = "/sources/?show=proposed"


def proposed(*sites):
    return [approvals.propose_source(f"https://{site}/post") for site in sites]


def states():
    return dict(Source.objects.values_list("site", "state"))


def test_a_row_that_is_refused_or_already_decided_is_named_and_holds_up_no_other(supervisor):
    sites = ["a.test", "declined.test", "approved.test", "10.0.0.1", "unknown.test", "z.test"]
    _, declined, *_ = proposed(*sites[:4], sites[5])
    colleague = make_staff("supervisor")
    approvals.decline(declined, actor=colleague)
    approvals.add("https://approved.test/board/", "Theirs.", actor=colleague)
    form = {"chosen": sites, "reason": "Reposts.", "approve": ""}
    shown = portal_as(supervisor).post(TABLE, form, follow=True).text
    assert "2 sites were approved" in shown
    assert "Skipped declined.test: Already declined" in shown and "Skipped unknown.test" in shown
    assert f"Skipped approved.test: Already approved by {colleague.username}" in shown
    assert "Skipped 10.0.0.1: That is a private address" in shown
    own = Source.objects.filter(approved_by=supervisor.username, reason="Reposts.", state="active", passes=1)
    assert sorted(own.values_list("site", flat=True)) == ["a.test", "z.test"]
    assert (states()["declined.test"], states()["10.0.0.1"]) == ("declined", "proposed")
    assert Entry.objects.filter(action="source.approved").count() == 3


def test_declining_needs_no_reason_and_records_each_site_once(supervisor):
    proposed("a.test", "b.test", "c.test")
    form = {"chosen": ["a.test", "b.test", "a.test"], "decline": ""}
    assert "2 sites were declined" in portal_as(supervisor).post(TABLE, form, follow=True).text
    assert states() == {"a.test": "declined", "b.test": "declined", "c.test": "proposed"}
    assert Entry.objects.filter(action="source.declined").count() == 2


def test_without_a_reason_nothing_is_approved_and_the_ticks_stay(supervisor):
    proposed("a.test", "b.test")
    portal = portal_as(supervisor)
    shown = portal.post(TABLE, {"chosen": "a.test", "reason": " ", "approve": ""}).text
    assert "Nothing was approved" in shown and shown.count(" checked") == 1
    assert "Tick at least one" in portal.post(TABLE, {"reason": "Why."}, follow=True).text
    assert portal.post(TABLE, {"chosen": "a\0", "reason": "Why."}).status_code == 400
    assert set(states().values()) == {"proposed"}


def test_only_a_supervisor_decides(caseworker):
    proposed("a.test")
    portal = portal_as(caseworker)
    assert 'type="checkbox"' not in portal.get(TABLE).text
    assert portal.post(TABLE, {"chosen": "a.test", "reason": "Why."}).status_code == 403
    with pytest.raises(Forbidden):
        proposals.approve(["a.test"], "Why.", actor=caseworker)
    with pytest.raises(Forbidden):
        proposals.decline(["a.test"], actor=caseworker)


def test_the_table_counts_each_view_and_says_what_was_decided_about_a_parent_domain(supervisor):
    parent, child, _ = proposed("a.test", "img.a.test", "b.test")
    approvals.decline(parent, actor=supervisor)
    Source.objects.filter(pk=approvals.add("https://c.test/", "Why.", actor=supervisor)[0].pk).update(
        health="login"
    )
    shown = portal_as(supervisor).get(TABLE).text
    assert "Part of a.test (Declined)" in shown and reverse("crawl:source", args=[child.pk]) in shown
    views = ["", "attention", *Source.State.values]
    assert [reports.counts()[show] for show in views] == [reports.listed(show=show).count() for show in views]
    assert reports.counts()["attention"] == 3


def test_thirty_proposals_are_approved_in_four_actions(open_page):
    proposed(*(f"site{number}.test" for number in range(30)))
    page = open_page(make_staff("supervisor"))
    page.goto(TABLE)
    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Sites: 30")
    page.get_by_label("Why should it be searched?").fill("Reposts.")
    page.get_by_role("button", name="Approve and start").click()
    expect(page.locator(".toast")).to_contain_text("30 sites were approved")
    assert set(states().values()) == {"active"}
