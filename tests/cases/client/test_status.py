"""The client's own page."""

import time

import pytest
from django.test import Client

from cases.casework import codes, conversation, notes
from cases.client import status, visit
from cases.client.urls import urlpatterns
from cases.consent import authority, consents, wordings
from cases.identity import photos
from cases.models import Case
from cases.privacy import erasure
from protection.devtools.demo.drawn_people import portrait
from tests.cases.builders import approved_case
from tests.takedowns.builders import listed

PRIVATE = [f"/{route.pattern}" for route in urlpatterns if str(route.pattern).startswith("status/")]
URL = "http://127.0.0.1:9/marker-url"


@pytest.fixture
def case(caseworker, supervisor):
    return approved_case(caseworker, supervisor, name="marker-name", contact="marker-contact")


@pytest.fixture
def own(case, caseworker):
    client = Client()
    client.post("/status/", {"code": codes.reissue_receipt(case, actor=caseworker)})
    return client


def is_open(client):
    return "Your private page</h1>" in client.get("/status/").text


def test_the_page_shows_counts_and_never_a_name_note_url_or_image(own, case, caseworker):
    listed(case, *(f"https://board.test/marker-{number}" for number in range(40)))
    notes.add(case, "marker-note", actor=caseworker)
    authority.sign(case, "marker-signature", actor=caseworker)
    own.post("/status/add/", {"urls": URL, "adult": "yes"})
    front = own.get("/status/").text
    assert "<dd>41</dd>" in front and "does not mean that there is nothing" in front
    for url in PRIVATE:
        page = own.get(url)
        assert page.status_code in (200, 405) and "marker-" not in page.text and "<img" not in page.text


def test_nothing_opens_or_changes_without_the_code(case, client):
    for url in set(PRIVATE) - {"/status/", "/status/help/"}:
        assert client.post(url, {"text": "a"}).url == "/status/"
    assert Case.objects.searchable() and not case.messages.exists()


@pytest.mark.parametrize("code", ["-", "あ", "0" * 20])
def test_a_wrong_code_opens_no_case_not_even_one_without_a_code(case, client, code):
    assert "does not open anything" in client.post("/status/", {"code": code}).text


def test_a_code_may_be_typed_in_full_width_with_dashes(case, caseworker, client):
    code = codes.reissue_receipt(case, actor=caseworker).replace(" ", "ー")
    client.post("/status/", {"code": code.translate({48 + digit: 0xFF10 + digit for digit in range(10)})})
    assert is_open(client)


def test_guessing_is_cut_off(case, caseworker, client):
    code = codes.reissue_receipt(case, actor=caseworker)
    for _ in range(status.CODE_TRIES):
        client.post("/status/", {"code": "1"})
    assert client.post("/status/", {"code": code}).status_code == 429


@pytest.mark.parametrize("end", [codes.reissue_receipt, erasure.erase])
def test_a_new_code_or_an_erasure_closes_an_open_page(own, case, caseworker, end):
    assert is_open(own)
    end(case, actor=caseworker)
    assert not is_open(own)


def test_an_idle_page_closes(own, monkeypatch):
    later = time.time() + visit.IDLE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_open(own)


def test_messages_go_both_ways_as_text(own, case, caseworker):
    own.post("/status/messages/", {"text": "<b>Hello</b>"})
    assert conversation.unread(case, caseworker).get().text == "<b>Hello</b>"
    conversation.send(case, "A reply", actor=caseworker)
    assert "You have a new message" in own.get("/status/").text
    page = own.get("/status/messages/").text
    assert "&lt;b&gt;Hello" in page and "A reply" in page and caseworker.username not in page


def test_an_address_is_taken_only_after_the_question_about_age(own, case, heard):
    passed = heard("urls_added")
    assert own.post("/status/add/", {"urls": URL}).status_code == 200
    assert "internethotline.jp" in own.post("/status/add/", {"urls": URL, "adult": "no"}, follow=True).text
    assert not passed and not case.addresses.exists()
    own.post("/status/add/", {"urls": URL, "adult": "yes"})
    assert [urls for _case, urls, _actor in passed] == [[URL]]


def test_the_client_withdraws_and_renews_a_consent(own, case):
    own.post("/status/choices/search/end/")
    assert not Case.objects.searchable()
    own.post(
        "/status/choices/search/", {"agreed": "on", "search_wording": wordings.current("naming", "en").pk}
    )
    assert not Case.objects.searchable()
    own.post(
        "/status/choices/search/", {"agreed": "on", "search_wording": wordings.current("search", "en").pk}
    )
    assert Case.objects.searchable() and consents.latest(case)["search"].recorded_by is None


def test_asking_for_erasure_stops_the_work_and_leaves_the_erasing_to_staff(own, case):
    own.post("/status/delete/")
    case.refresh_from_db()
    assert case.state == "withdrawn" and case.erasure_requested_at and photos.read(case.photos.get())


def test_the_client_learns_why_a_photo_failed_but_never_of_a_concern(own, case, caseworker):
    photos.propose(case, portrait(1, 1), actor=caseworker)
    case.photos.update(concern="matches_another_case", state="rejected", reason="blurred")
    page = own.get("/status/files/").text
    assert page.count("The face is blurred") == 1 and "another case" not in page
