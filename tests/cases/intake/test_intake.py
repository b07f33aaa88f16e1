"""The public form, as a browser without JavaScript sends it."""

import re
import unicodedata

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import translation
from django.utils.html import strip_tags

from cases.casework import codes
from cases.client import intake
from cases.consent import authority, wordings
from cases.forms.client import AgeForm, MoreAddressesForm
from cases.identity import photos
from cases.models import Case, Draft
from protection.devtools.demo.drawn_people import portrait
from protection.jobs.models import Job
from protection.vault import keys
from protection.web.tags import contacts
from tests.cases.checks import everything_stored

pytestmark = pytest.mark.django_db

ADULT = {"adult": "yes", "minor_in_images": "no"}


def hidden_fields(client, url):
    return dict(re.findall(r'type="hidden" name="(\w+_wording)" value="(\d+)"', client.get(url).text))


def answer(client, *agreed):
    client.post("/intake/", ADULT)
    client.post("/intake/2/", {"threatened": "yes", "story": "marker-story"})
    client.post("/intake/3/", {"urls": "http://127.0.0.1:9/marker-url"})
    client.post("/intake/4/", {"display_name": "marker-name", "reach": "email", "contact": "marker-contact"})
    ticks = {**dict.fromkeys(agreed, "on"), "signature": "marker-signature"}
    return client.post("/intake/5/", hidden_fields(client, "/intake/5/") | ticks)


def file(name, data):
    return SimpleUploadedFile(name, data)


def test_the_form_becomes_a_case_that_waits_for_triage(client):
    answer(client, "search", "removal")
    client.post("/intake/6/", {"photos": [file("a.jpg", portrait(1, 0))]})
    assert b"marker-" not in everything_stored()
    receipt = client.post("/intake/7/", follow=True)
    case = codes.case_with_receipt(receipt.context["code"])
    assert (case.state, case.urgent, case.display_name, case.story) == (
        "new",
        True,
        "marker-name",
        "marker-story",
    )
    assert "marker-contact" in case.contact and authority.current(case).signed_name == "marker-signature"
    assert {consent.kind for consent in case.consents.all()} == {"search", "removal"}
    assert photos.read(case.photos.get()).startswith(b"\xff\xd8")
    assert not Draft.objects.exists() and not Job.objects.exists()
    assert (
        b"marker-" not in everything_stored() and receipt.context["code"].encode() not in everything_stored()
    )


@pytest.mark.parametrize("answers", [{"adult": "no"}, {"adult": "yes", "minor_in_images": "all"}])
def test_a_minor_is_shown_the_hotlines_and_nothing_is_stored(client, answers):
    before = everything_stored()
    assert "internethotline.jp" in client.post("/intake/", answers, follow=True).text
    assert client.post("/intake/2/", {"threatened": "no"}).url == "/intake/"
    assert not Draft.objects.exists() and not Case.objects.exists()
    client.get("/intake/leave/")
    assert everything_stored() == before


def test_an_adult_with_some_earlier_images_is_referred_and_goes_on(client):
    page = client.post("/intake/", {"adult": "yes", "minor_in_images": "some"}, follow=True)
    assert "internethotline.jp" in page.text and 'href="/intake/2/"' in page.text
    assert Draft.objects.get().answers["age_in_doubt"]


def test_a_bad_file_costs_neither_the_answers_nor_the_good_photos(client):
    answer(client, "search")
    page = client.post("/intake/6/", {"photos": [file("<b>.txt", b"text"), file("b.jpg", portrait(1, 0))]})
    assert "&lt;b&gt;.txt: The file is not an image" in page.text and "1 photo has been added" in page.text
    assert "marker-story" in client.get("/intake/2/").text


def test_photos_are_not_kept_without_consent_to_search(client):
    answer(client, "search")
    client.post("/intake/6/", {"photos": [file("a.jpg", portrait(1, 0))]})
    assert answer(client, "removal").url == "/intake/7/"
    client.post("/intake/7/")
    assert not Case.objects.get().photos.exists()


def test_the_text_on_the_screen_is_recorded_even_if_it_has_just_changed(client, admin):
    answer(client)
    shown = hidden_fields(client, "/intake/5/")
    wordings.review({("removal", "en"): "Newer words"}, actor=admin)
    client.post("/intake/5/", shown | {"removal": "on"})
    client.post("/intake/7/")
    assert Case.objects.get().consents.get().wording.version == 1


def test_sending_twice_makes_one_case_and_shows_the_same_code(client):
    answer(client)
    first, second = (client.post("/intake/7/", follow=True) for _ in range(2))
    assert first.context["code"] == second.context["code"] and Case.objects.count() == 1


def test_a_step_cannot_be_skipped(client):
    client.post("/intake/", ADULT)
    assert client.post("/intake/7/").url == "/intake/2/" and not Case.objects.exists()


def test_the_quick_exit_destroys_the_draft(client):
    answer(client)
    draft = Draft.objects.get()
    left = client.get("/intake/leave/")
    assert left["Location"].startswith("https://") and left["Referrer-Policy"] == "no-referrer"
    assert not keys.preload([draft.pk]) and client.get("/intake/2/").url == "/intake/"


def test_pages_are_neutral_uncached_and_need_no_script(client):
    answer(client, "search")
    assert client.cookies[settings.SESSION_COOKIE_NAME]["expires"] == ""
    for url in ["/intake/", "/status/", *(f"/intake/{step}/" for step in range(2, 8))]:
        page = client.get(url)
        assert "no-store" in page["Cache-Control"] and "<title>Form</title>" in page.text
        assert "<script" not in page.text and 'href="/intake/leave/"' in page.text


def test_one_address_cannot_start_drafts_without_end(monkeypatch):
    monkeypatch.setattr(intake, "STARTS_AN_HOUR", 2)
    forged = ({"X-Forwarded-For": f"192.0.2.{number}"} for number in range(3))
    assert [Client().post("/intake/", ADULT, headers=headers).status_code for headers in forged] == [
        302,
        302,
        429,
    ]


def test_an_error_page_keeps_the_quick_exit(client):
    answer = client.get("/intake/nowhere/")
    assert answer.status_code == 404 and "/intake/leave/" in answer.text


def test_crisis_lines_become_links_and_stay_text():
    drawn = contacts("<b>Desk</b>：0120-279-338\n\nhttps://example.org/2024-01-02")
    assert "&lt;b&gt;" in drawn and drawn.count("<li>") == 2
    assert re.findall('href="(.*?)"', drawn) == ["tel:0120-279-338", "https://example.org/2024-01-02"]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("Police: 110. Ambulance 119 or call 189", ["110", "119", "189"]),
        ("センター：#8891、警察相談は＃９１１０へ", ["%238891", "%239110"]),
        ("緊急時は110番、児童相談所189（いちはやく）", ["110", "189"]),
        ("（24時間）０１２０－２７９－３３８まで", ["０１２０－２７９－３３８"]),
        ("電話0120ー279ー338 24 hours", ["0120ー279ー338"]),
        ("03(0000)0000 / +81 3-0000-0000 / 0570-000000", ["0300000000", "+813-0000-0000", "0570-000000"]),
        (
            "116 123 or 0808 000 0000 24 hours, +44 (0)20 0000 0000",
            ["116123", "08080000000", "+442000000000"],
        ),
        ("Call 1366 or 1-800-000-0000", ["1366", "1-800-000-0000"]),
        ("24 hours, 365 days, under 18, ages 18-25, 10:00-17:00, 9-17時", []),
        ("From 2026-04-01 to 31-03-2027. Founded: 1999. 〒100-0001", []),
        ("110円, ¥110, $ 119, 1,110 yen, 110 yen, 110.50, Open: 365 days, 料金：500円, 第110条", []),
        ("https://example.org/110/0120-279-338#8891 or 110@example.org", []),
    ],
)
def test_every_phone_number_can_be_tapped_and_no_other_number(line, numbers):
    plain = [unicodedata.normalize("NFKC", number).replace("ー", "-") for number in numbers]
    assert re.findall('href="tel:(.*?)"', contacts(line)) == plain
    assert strip_tags(contacts(line)) == line


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_crisis_numbers_that_come_with_the_form_can_all_be_tapped(client, language):
    page = client.get(reverse("client:under_18"), headers={"Accept-Language": language}).text
    assert set(re.findall('href="tel:(.*?)"', page)) == {"110", "189", "%238891", "0120-279-338"}


@pytest.mark.parametrize("language", ["en", "ja"])
def test_each_answer_about_age_states_the_age(language):
    fields = [*AgeForm().fields.values(), MoreAddressesForm().fields["adult"]]
    with translation.override(language):
        answers = [str(label) for field in fields for _value, label in field.choices]
    assert all("18" in answer and not re.match("Yes|No|はい|いいえ", answer) for answer in answers)
