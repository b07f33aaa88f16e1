import re

import pytest
from django.urls import get_resolver, reverse
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from protection.audit.models import Entry
from protection.staff.signin import assurance, held_downloads, sessions
from tests.cases.builders import new_case
from tests.protection.portal.test_every_url import walk
from tests.protection.staff.test_sign_in import age
from tests.staff import PASSWORD, make_staff, portal_as

FILE, PAGE = "/audit/export.csv?action=staff.", "/audit/?action=staff."


def stale(staff):
    client = portal_as(staff)
    age(client, assurance.PASSWORD_AT, 20)
    return client


def ask(client, file=FILE, page=f"http://testserver{PAGE}"):
    return client.get(file, headers={"Referer": page}).url


def give_password(client, asking):
    return client.post(asking, {"password": PASSWORD}, follow=True)


def offered(answer):
    link = LexborHTMLParser(answer.text).css_first("#held-download a")
    return link and link.attributes["href"]


def test_every_route_for_a_file_that_asks_for_the_password_is_listed():
    routes = [route for route in walk(get_resolver().url_patterns) if getattr(route.view, "fresh", False)]
    files = {
        route.name for route in routes if re.search(r"export|download|\.\w+$", f"{route.name} {route.url}")
    }
    assert files == set(held_downloads.ROUTES)


def test_the_page_that_asked_offers_the_file_once_also_after_a_wrong_password(auditor):
    client = stale(auditor)
    asking = ask(client)
    assert "not right" in client.post(asking, {"password": "wrong"}).text
    back = give_password(client, asking)
    assert (back.redirect_chain[-1][0], offered(back)) == (PAGE, FILE)
    assert client.get(FILE)["Content-Type"].startswith("text/csv")
    assert offered(client.get(PAGE)) is offered(give_password(client, asking)) is None


def test_a_download_that_was_given_up_does_not_start_with_a_later_password(auditor):
    client = stale(auditor)
    ask(client)
    give_password(client, client.get(reverse("staff:tokens")).url)
    assert offered(client.get(PAGE)) is None


def test_two_tabs_each_get_their_own_file_and_a_live_refresh_takes_neither(auditor):
    client = stale(auditor)
    first, second = ask(client), ask(client, "/audit/export.csv")
    page = client.get(client.post(first, {"password": PASSWORD}).url).url
    client.get("/", headers={"HX-Request": "true"})
    assert (offered(client.get(page)), offered(give_password(client, second))) == (FILE, "/audit/export.csv")


@pytest.mark.parametrize(
    "page",
    [
        "",
        "https://other.test",
        "http://testserver//other.test/",
        "http://testserver/\\other.test",
        "http://[",
    ],
)
def test_it_never_leads_to_another_site(auditor, page):
    client = stale(auditor)
    back = give_password(client, ask(client, page=page))
    assert (back.redirect_chain[-1][0], offered(back)) == ("/", FILE)


def test_an_idle_session_keeps_the_download_through_signing_in(auditor, settings):
    settings.PRACTICE, client = True, portal_as(auditor)
    age(client, assurance.SEEN_AT, 600)
    back = client.post(ask(client), {"login": auditor.username, "password": PASSWORD}, follow=True)
    assert (back.redirect_chain[-1][0], offered(back)) == (PAGE, FILE)


def test_a_form_that_changes_something_is_not_sent_again(caseworker):
    client, case = stale(caseworker), new_case(caseworker)
    erase = reverse("cases:erase", args=[case.pk])
    asking = client.post(erase, {"reference": case.reference}, headers={"Referer": erase}).url
    assert "Nothing has been done yet" in client.get(asking).text
    assert "held-download" not in give_password(client, asking).text


def test_a_browser_returns_to_the_page_and_downloads_once_from_a_link_and_from_a_form(open_page):
    staff = make_staff("caseworker", "auditor")
    page, files, errors = open_page(staff), [], []
    page.on("download", lambda download: files.append(download.suggested_filename))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    def download(button, *passwords):
        cookie = next(one["value"] for one in page.context.cookies() if one["name"] == "sessionid")
        session, asked_on = sessions.SessionStore(cookie), page.url
        session[assurance.PASSWORD_AT] = 0
        session.save()
        button.click()
        with page.expect_download():
            for password in passwords:
                page.get_by_label("Password").fill(password)
                page.get_by_role("button", name="Continue").click()
        expect(page).to_have_url(asked_on)
        page.reload()
        expect(page.locator("#held-download")).to_have_count(0)

    page.goto(PAGE)
    download(page.locator('a[href^="/audit/export.csv"]'), "wrong", PASSWORD)
    page.goto(reverse("cases:export", args=[new_case(staff).pk]))
    page.locator("[name=with_notes]").check()
    sent = []
    page.on(
        "request", lambda request: request.url.endswith("/export/") and sent.append(request.post_data or "")
    )
    download(page.locator("main form:has([name=with_notes]) button"), PASSWORD)
    assert sum("with_notes=on" in body for body in sent) == 2
    page.go_back()
    page.go_forward()
    expect(page.locator("[name=with_notes]")).to_be_visible()
    assert [name.rpartition(".")[2] for name in files] == ["csv", "zip"] and errors == []
    assert Entry.objects.filter(action__endswith="exported").count() == 2
