"""A form that is sent twice, late or from a stale page does no harm."""

import re
import threading
import time
from datetime import timedelta
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from cases.casework import client_urls, codes, details, filters, next_step
from cases.client import visit
from cases.intake import submission
from cases.models import Case, ConsentKind, Policy
from cases.team import assignment
from protection.audit.chain import Actor
from protection.jobs.models import Job
from protection.staff.administration import accounts
from protection.web.models import Submission
from takedowns.models import Finding
from tests.cases.builders import new_case
from tests.cases.checks import everything_stored
from tests.safeguards.actions import fresh
from tests.staff import make_staff, portal_as
from tests.takedowns.builders import recipient
from tests.whole.forms import form_in, main_form

CODE = re.compile(r"\d{4}(?: \d{4}){4}")
ANSWERS = [{"adult": "yes", "minor_in_images": "no"}, {"threatened": "no"}, {}, {"reach": "none"}, {}]


def filled_in_intake():
    phone = Client()
    for step, answers in zip(("", "2/", "3/", "4/", "5/"), ANSWERS, strict=True):
        main_form(phone, f"/intake/{step}").send(phone, **answers)
    return phone


@pytest.fixture
def slow_send(monkeypatch):
    """The intake's Send is at work from `begun` until `may_end`."""
    begun, may_end, submit = threading.Event(), threading.Event(), submission.submit

    def slowly(*arguments):
        result = submit(*arguments)
        begun.set()
        may_end.wait(30)
        return result

    monkeypatch.setattr(submission, "submit", slowly)
    return begun, may_end


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_a_double_tap_on_send_makes_one_case_and_shows_its_code(portal_url, slow_send):
    phone, (begun, may_end) = filled_in_intake(), slow_send
    press = main_form(phone, "/intake/7/")
    headers = {
        "Cookie": "; ".join(f"{cookie.key}={cookie.value}" for cookie in phone.cookies.values()),
        "Content-Type": "application/x-www-form-urlencoded",
    }
    first, second = (HTTPConnection(urlsplit(portal_url).netloc, timeout=60) for _ in range(2))
    first.request("POST", press.action, urlencode(press.values, doseq=True), headers)
    assert begun.wait(30)
    first.close()  # as a browser does at the second tap
    second.request("POST", press.action, urlencode(press.values, doseq=True), headers)
    time.sleep(0.3)
    may_end.set()
    assert second.getresponse().headers["Location"] == "/intake/sent/"
    second.close()
    assert codes.case_with_receipt(CODE.search(phone.get("/intake/sent/").text)[0]) == Case.objects.get()


def test_in_a_browser_a_double_tap_the_back_button_and_the_language_lose_nothing(open_page, slow_send):
    page, (_begun, may_end) = open_page(width=360), slow_send
    page.goto("/intake/")
    page.check("[name=adult][value=yes]")
    page.check("[name=minor_in_images][value=no]")
    page.get_by_role("button", name="Continue").click()
    page.fill("[name=story]", "Half of\nmy story")
    page.get_by_role("button", name="日本語").click()
    expect(page.locator("html[lang=ja] [name=story]")).to_have_value("Half of\nmy story")
    expect(page.locator(".error-summary")).to_have_count(0)
    page.check("[value=no]")
    page.get_by_role("button", name="English").click()
    for _step in range(2):
        page.get_by_role("button", name="Continue").click()
    page.check("[value=none]")
    page.press("[name=display_name]", "Enter")
    page.get_by_role("button", name="Continue").click()
    threading.Timer(1.5, may_end.set).start()
    page.get_by_role("button", name="Send").evaluate("b => { b.click(); setTimeout(() => b.click(), 200); }")
    expect(page.locator(".secret")).to_have_text(CODE)
    case = codes.case_with_receipt(page.locator(".secret").inner_text())
    assert (case, case.story) == (Case.objects.get(), "Half of\nmy story")
    page.get_by_role("link", name="I have kept the code").click()
    page.goto("/intake/7/")
    expect(page.get_by_role("status").first).to_contain_text("We have your form")


@pytest.fixture
def case(caseworker):
    return new_case(caseworker, contact="Any time")


@pytest.fixture
def own(case, caseworker):
    """The client's own page, open."""
    phone = Client()
    phone.code = codes.reissue_receipt(case, actor=caseworker)
    phone.post("/status/", {"code": phone.code})
    return phone


def test_reloading_shows_the_same_secret_for_a_while_and_never_makes_another(case, caseworker):
    portal = portal_as(caseworker)
    press = main_form(portal, f"/cases/{case.pk}/receipt/")
    (code,) = {CODE.search(press.send(portal).text)[0] for _ in range(2)}
    assert code.encode() not in everything_stored()
    assert "already been sent" in press.send(portal_as(caseworker)).text
    Submission.objects.update(at=timezone.now() - timedelta(minutes=11))
    assert "already been sent" in press.send(portal).text and codes.case_with_receipt(code) == case
    assert CODE.search(main_form(portal, press.action).send(portal).text)[0] != code


def test_the_same_page_sends_another_message_and_a_form_that_was_turned_back_can_be_sent_again(
    case, own, caseworker, settings
):
    press = main_form(own, "/status/messages/")
    for text in ("One", "One", "Two"):
        press.send(own, text=text)
    assert [message.text for message in case.messages.all()] == ["One", "Two"]
    portal = portal_as(caseworker)
    press = main_form(portal, f"/cases/{case.pk}/pause/")
    assert press.send(Client())["Location"].startswith("/accounts/login/")
    press.send(portal)
    assert fresh(case).state == "paused"


def test_a_stale_form_keeps_a_colleagues_changes_and_asks_before_replacing_one(case, caseworker, supervisor):
    portal = portal_as(caseworker)
    stale = main_form(portal, f"/cases/{case.pk}/edit/")
    details.edit(case, contact="Do not call", urgent=True, actor=supervisor)
    stale.send(portal, display_name="Client C")
    assert (fresh(case).display_name, fresh(case).contact, fresh(case).urgent) == (
        "Client C",
        "Do not call",
        True,
    )

    asked = stale.send(portal, contact="Evenings")
    assert "to: Do not call" in asked.text and fresh(case).contact == "Do not call"
    form_in(asked.text, stale.action).send(portal)
    assert (fresh(case).display_name, fresh(case).contact, fresh(case).urgent) == (
        "Client C",
        "Evenings",
        True,
    )


def test_a_stale_form_gives_back_no_role_assignment_confirmation_or_policy(case, caseworker, supervisor):
    staff, host = make_staff("admin", "supervisor"), recipient(supervisor)
    colleague = make_staff("caseworker", "reviewer")
    assignment.assign(case, [caseworker, colleague], actor=supervisor)
    portal = portal_as(staff)
    pages = [
        f"/settings/staff/{colleague.pk}/",
        f"/cases/{case.pk}/assign/",
        f"/recipients/{host.pk}/",
        "/settings/casework/",
    ]
    account, assignees, directory, policy = (main_form(portal, page) for page in pages)
    accounts.change(colleague, email="", roles=["caseworker"], actor=staff)
    assignment.assign(case, [caseworker], actor=supervisor)
    main_form(portal, pages[2]).send(portal, confirmed=[], email="safe@board.test")
    main_form(portal, pages[3]).send(portal, minors="seal")

    account.send(portal, email="new@support.test")
    assignees.send(portal)
    directory.send(portal, note="Slow to answer")
    policy.send(portal, closed_days=30)
    assert (fresh(colleague).roles, fresh(colleague).email) == (["caseworker"], "new@support.test")
    assert list(case.assignees.all()) == [caseworker]
    assert (fresh(host).email, fresh(host).confirmed_by, fresh(host).note) == (
        "safe@board.test",
        None,
        "Slow to answer",
    )
    assert (Policy.current().purge_minors, Policy.current().closed_days) == (False, 30)


def go_idle(phone):
    session = phone.session
    session[visit.CASE][1] -= visit.IDLE_SECONDS + 1
    session.save()


@pytest.mark.parametrize("page", ["/status/messages/", "/status/choices/search/end/"])
def test_what_an_idle_client_sent_is_said_to_be_unsent_and_waits_for_their_code(case, own, page):
    press = main_form(own, page)
    go_idle(own)
    closed = own.get(press.send(own, text="My long message")["Location"]).text
    assert "nothing was sent or changed" in closed and "My long message" not in closed
    back = own.post("/status/", {"code": own.code}, follow=True)
    assert back.request["PATH_INFO"] == page and "has not been sent yet" in back.text
    assert case.has_consent(ConsentKind.SEARCH) and not case.messages.exists()
    form_in(back.text, page).send(own)
    assert [message.text for message in case.messages.all()] == ["My long message"] or not case.has_consent(
        ConsentKind.SEARCH
    )


def test_another_clients_code_does_not_bring_it_back(own, caseworker):
    press = main_form(own, "/status/messages/")
    go_idle(own)
    press.send(own, text="My long message")
    own.post("/status/", {"code": codes.reissue_receipt(new_case(caseworker), actor=caseworker)})
    assert "My long message" not in own.get("/status/messages/").text


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        ("choices/removal/end/", "consent_withdrawn"),
        ("stop/", "work_stopped"),
        ("add/", "address_reported_again"),
    ],
)
def test_staff_are_told_what_a_client_changed_until_they_have_read_it(
    case, own, caseworker, supervisor, settings, page, kind
):
    settings.EMAIL_HOST = "127.0.0.1"
    accounts.change_own_email(caseworker, "caseworker@support.test")
    client_urls.add(case, ["https://board.test/1"], actor=Actor.CLIENT)
    Finding.objects.update(state="removed", due_at=timezone.now() + timedelta(days=14))
    own.post(f"/status/{page}", {"adult": "yes", "urls": "https://board.test/1"})

    assert [job.arguments["kind"] for job in Job.objects.filter(name="staff.alert")] == [kind]
    assert case.findings.get().is_due == (page == "add/")
    step = next_step.for_case(fresh(case), caseworker)
    portal_as(supervisor).get(step.url)
    assert step.pressing and list(filters.find(caseworker, need="client_change")) == [case]
    portal_as(caseworker).get(step.url)
    assert not filters.find(caseworker, need="client_change")
