from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from protection.jobs import ledger, streams
from protection.jobs.models import CurrentGear, Queue, Worker
from protection.operations import incidents
from protection.operations.models import Incident, Webhook
from protection.operations.readings import backlogs
from protection.operations.webhooks import subscriptions
from protection.staff import tokens
from tests.staff import make_staff, portal_as


def all_running():
    facts = {"queues": list(Queue), "memory_free": 1 << 33, "disk_free": 1 << 40, "seen_at": timezone.now()}
    Worker.objects.create(name="one", **facts)
    CurrentGear.objects.update_or_create(pk=1, defaults={"confirmed_at": timezone.now()})


def test_no_fault_is_claimed_only_while_everything_runs(admin):
    portal = portal_as(admin)
    stopped = portal.get("/operations/").text
    assert "No fault found" not in stopped and "keeping pace" not in stopped
    all_running()
    assert "No fault found" in portal.get("/operations/").text
    Incident.objects.create(kind=incidents.IncidentKind.DISK_LOW)
    assert "No fault found" not in portal.get("/operations/").text


def test_an_admin_is_not_sent_to_an_admin(admin, supervisor):
    Incident.objects.create(kind=incidents.IncidentKind.STALLED)
    shown = portal_as(admin).get("/operations/").text
    assert "The search has stalled" in shown and "an admin" not in shown
    assert "Ask an admin" in portal_as(supervisor).get("/operations/").text


def test_the_page_stops_looking_well_while_its_refresh_fails(open_page):
    all_running()
    page = open_page(make_staff("admin"))
    page.goto("/operations/")
    well, failed = page.get_by_text("No fault found"), page.get_by_text("could not be refreshed")
    expect(well).to_be_visible()
    for fail in (lambda route: route.abort(), lambda route: route.fulfill(status=502)):
        page.route("**/operations/", fail)
        page.evaluate("htmx.ajax('GET', '/operations/', {source: '#operations'}).catch(() => {})")
        expect(failed).to_be_visible()
        expect(well).to_be_hidden()
        expect(page.get_by_text("Read at")).to_be_visible()
        page.unroute("**/operations/")
        expect(well).to_be_visible()
        expect(failed).to_be_hidden()


def test_removing_a_webhook_or_revoking_a_token_asks_first(open_page):
    admin = make_staff("admin")
    subscriptions.add("https://hook.test/", ["case.erased"], actor=admin)
    tokens.issue(admin, actor=admin)
    page = open_page(admin)
    for address, button, confirm, rows in (
        ("/settings/webhooks/", "Remove this webhook", "Remove the webhook", Webhook.objects),
        ("/accounts/tokens/", "Revoke", "Revoke the token", admin.tokens),
    ):
        page.goto(address)
        page.get_by_role("button", name=button, exact=True).click()
        page.keyboard.press("Enter")  # which is Cancel
        expect(page.get_by_role("dialog")).to_be_hidden()
        assert rows.count() == 1
        page.get_by_role("button", name=button, exact=True).click()
        page.get_by_role("button", name=confirm).click()
        expect(page.locator(".toast")).to_be_visible()
        assert rows.count() == 0


def test_counting_every_backlog_at_once_agrees_with_counting_each(db):
    for seconds in (-90, -5, 600):
        ledger.enqueue("matching.tidy", due_at=timezone.now() + timedelta(seconds=seconds), turn=seconds)
    found = backlogs.of_all()
    assert {name: one.depth for name, one in found.items()} == {
        name: backlogs.of(stream).depth for name, stream in streams.registry.items()
    }
    assert found["jobs.casework"].depth == 2 and found["jobs.casework"].oldest_seconds >= 90
