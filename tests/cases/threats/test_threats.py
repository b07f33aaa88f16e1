"""A threatened client, from the form to the end of the threat."""

import io
import json
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from cases.casework import client_urls, codes, details, filters, lifecycle, next_step
from cases.intake import drafts
from cases.models import Case, Draft, Threat, ThreatStep, ThreatTick
from cases.privacy import erasure, export
from cases.team import caseload
from cases.threats import checklist, record
from cases.threats.checklist import Advice
from protection.audit.chain import Actor
from protection.web.tags import moment
from tests.cases.builders import new_case, submitted_case
from tests.cases.checks import everything_stored, refused
from tests.cases.intake.test_intake import ADULT, hidden_fields
from tests.staff import api_as, make_staff, portal_as
from tests.whole import forms

pytestmark = pytest.mark.django_db

BUILT_IN = ["do_not_pay", "keep_messages", "report_account", "police", "stopncii"]
ALL_DONE = dict.fromkeys(BUILT_IN, True)
SETTINGS = "/settings/threat-checklist/"


def in_hours(hours):
    return timezone.now() + timedelta(hours=hours)


def threatened(caseworker, **known):
    case = new_case(caseworker, consents=("evidence", "removal"))
    record.save(case, **known, actor=caseworker)
    return Case.objects.get(pk=case.pk)


def step_of(case, staff):
    return next_step.for_case(Case.objects.get(pk=case.pk), staff)


def done(case):
    return [each.step.key for each in record.progress(record.of(case)) if each.tick]


def finish_form(client):
    client.post("/intake/4/", {"reach": "none"})
    client.post("/intake/5/", hidden_fields(client, "/intake/5/"))
    client.post("/intake/7/")
    return Case.objects.get()


def test_with_nothing_posted_the_form_does_not_ask_where(client):
    client.post("/intake/", ADULT)
    assert client.post("/intake/2/", {"threatened": "nothing_posted"}).url == "/intake/4/"
    contact = client.get("/intake/4/").context
    assert (contact["number"], contact["total"], contact["back"]) == (3, 6, "/intake/2/")
    assert client.get("/intake/3/").url == "/intake/2/"
    assert client.get("/intake/2/").context["form"]["threatened"].value() == "nothing_posted"
    case = finish_form(client)
    assert case.urgent and record.ongoing(case).nothing_posted
    assert "https://stopncii.org/" in client.get("/status/").text


def test_a_client_who_is_threatened_and_posted_is_asked_where(client):
    client.post("/intake/", ADULT)
    assert client.post("/intake/2/", {"threatened": "yes"}).url == "/intake/3/"
    client.post("/intake/3/", {"urls": "https://board.test/1"})
    case = finish_form(client)
    assert case.addresses.count() == 1 and not record.ongoing(case).nothing_posted


def test_changing_the_answer_leaves_no_address_even_from_a_stale_page(client):
    client.post("/intake/", ADULT)
    client.post("/intake/2/", {"threatened": "no"})
    client.post("/intake/3/", {"urls": "https://board.test/1"})
    client.post("/intake/2/", {"threatened": "nothing_posted"})
    stale = client.post("/intake/3/", {"urls": "https://board.test/2"}, follow=True)
    assert "first answer that something has been posted" in stale.text
    assert not finish_form(client).addresses.exists()


def test_a_draft_from_before_the_question_is_still_sent(client):
    client.post("/intake/", ADULT)
    draft = Draft.objects.get()
    draft.answers = {"threatened": True, "urls": ["https://board.test/1"]}
    draft.save()
    assert drafts.answers(draft).mail_to == "" and client.get("/intake/3/").status_code == 200
    case = finish_form(client)
    assert record.ongoing(case) and case.addresses.count() == 1


def test_the_next_step_is_the_checklist_until_something_is_posted(supervisor):
    case, _code = submitted_case(threatened=True, nothing_posted=True)
    assert step_of(case, supervisor).button == "Accept the intake"
    lifecycle.accept(case, actor=supervisor)
    record.tick(case, {"police": True}, actor=supervisor)
    step = step_of(case, supervisor)
    assert step.url == f"/cases/{case.pk}/threat/" and "1 of 5" in step.text and not step.pressing
    record.save(case, deadline_at=in_hours(-1), actor=supervisor)
    assert step_of(case, supervisor).pressing
    client_urls.add(case, ["https://board.test/1"], actor=Actor.CLIENT)
    assert step_of(case, supervisor).url == f"/cases/{case.pk}/sites/"


def test_a_finished_checklist_asks_for_no_consent_to_removal(caseworker):
    case = new_case(caseworker, consents=(), urgent=True)
    record.tick(case, ALL_DONE, actor=caseworker)
    assert step_of(case, caseworker).text.startswith("The checklist is done. If anything new is posted")


def test_a_case_that_is_only_marked_urgent_has_the_checklist_and_no_row(caseworker):
    case, calm = new_case(caseworker, urgent=True), new_case(caseworker)
    desk = portal_as(caseworker)
    assert "Report the account" in desk.get(f"/cases/{case.pk}/threat/").text
    assert [row.case for row in desk.get("/?kind=threat").context["page"]] == [case]
    assert record.of(case) and not record.of(calm) and not Threat.objects.exists()
    assert record.of(details.edit(case, urgent=False, actor=caseworker)) is None


def test_a_threat_can_begin_end_and_begin_again(caseworker):
    case = threatened(caseworker, accounts="@marker", deadline_at=in_hours(-2))
    assert case.urgent
    record.tick(case, {"police": True}, actor=caseworker)
    record.end(case, actor=caseworker)
    case.refresh_from_db()
    assert not case.urgent and record.of(case).ended_at
    assert not step_of(case, caseworker).url
    with refused("no_threat"):
        record.tick(case, ALL_DONE, actor=caseworker)
    again = record.ongoing(details.edit(case, urgent=True, actor=caseworker))
    assert again.accounts == "@marker" and not again.is_pressing and done(case) == ["police"]


def test_today_puts_near_and_passed_deadlines_first(caseworker):
    far, near, passed = (threatened(caseworker, deadline_at=in_hours(hours)) for hours in (200, 30, -5))
    plain, finished, closed = (threatened(caseworker, deadline_at=at) for at in (None, None, in_hours(1)))
    for case in (near, finished):
        record.tick(case, ALL_DONE, actor=caseworker)
    lifecycle.close(closed, actor=caseworker)
    threatened(make_staff("caseworker"), deadline_at=in_hours(1))
    desk = portal_as(caseworker)

    def queue():
        return [(row.case, row.urgent) for row in desk.get("/").context["page"]]

    assert queue() == [(passed, True), (near, True), (far, False), (plain, False)]
    assert moment(record.of(far).deadline_at) in desk.get("/").text
    assert caseload.standings([far])[0].due_on == timezone.localdate(record.of(far).deadline_at)
    with refused("deadline_ahead"):
        record.follow_up(near, actor=caseworker)
    record.follow_up(passed, actor=caseworker)
    assert queue()[0] == (near, True) and (passed, False) in queue()
    record.save(passed, deadline_at=in_hours(2), actor=caseworker)
    assert queue()[0] == (passed, True)


@pytest.mark.parametrize(
    ("typed", "stored", "error"),
    [
        ({"day": "{day}", "hour": "18:30"}, "{day} 18:30", ""),
        ({"day": "{day}"}, "{day} 23:59", ""),
        ({"hour": "18:30"}, "—", "Give the day too"),
        ({"day": "0026-04-03"}, "—", "Check the year"),
        ({"day": "9999-12-31"}, "—", "Check the year"),
    ],
)
def test_a_deadline_is_typed_in_the_offices_own_time(caseworker, typed, stored, error):
    case, day = new_case(caseworker, urgent=True), timezone.localdate()
    values = {name: value.format(day=day) for name, value in typed.items()}
    answer = portal_as(caseworker).post(f"/cases/{case.pk}/threat/edit/", {"accounts": "@marker", **values})
    assert moment(record.of(case).deadline_at) == stored.format(day=day)
    assert error in answer.text and ("@marker" in answer.text) == bool(error)


def test_two_colleagues_ticks_are_both_kept(caseworker, supervisor):
    case, desk = threatened(caseworker), portal_as(caseworker)
    page = f"/cases/{case.pk}/threat/"
    shown = desk.get(page).context["form"].as_shown
    record.tick(case, {"police": True}, actor=supervisor)
    desk.post(page, {"as_shown": shown, "do_not_pay": "on"})
    assert done(case) == ["do_not_pay", "police"]
    assert ThreatTick.objects.get(step="police").by == supervisor


def test_ticks_survive_rewording_reordering_and_a_step_going_out_of_use(caseworker, admin):
    case = threatened(caseworker)
    record.tick(case, {"police": True, "stopncii": True}, actor=caseworker)
    *first, police, stopncii = checklist.all_steps()
    reworded = replace(police, title={"en": "Ring the station"})
    saved = checklist.save([reworded, Advice(title={"ja": "弁護士に相談する"}), *first], actor=admin)
    assert [step.heading for step in checklist.steps()][:2] == ["Ring the station", "弁護士に相談する"]
    assert done(case) == ["police"] and "1 of 5" in step_of(case, caseworker).text
    assert (
        saved[0].title["ja"] == "警察に相談する"
        and ThreatStep.objects.get(pk="do_not_pay").texts["title"] == {}
    )
    checklist.save([stopncii, *saved[:-1]], actor=admin)
    assert done(case) == ["stopncii", "police"]


def test_today_follows_the_checklist_as_it_is_edited(caseworker, admin):
    case = threatened(caseworker)
    record.tick(case, {"police": True, "stopncii": True}, actor=caseworker)

    def waits_with(*steps):
        checklist.save(steps, actor=admin)
        return list(filters.find(caseworker, need="threat")) == [case]

    assert waits_with(Advice("police"), Advice("do_not_pay"))
    assert not waits_with(Advice("police"))
    assert waits_with(Advice("police"), Advice(title={"en": "Tell a friend"}))
    record.tick(case, dict.fromkeys(checklist.keys(), True), actor=caseworker)
    assert not waits_with(*checklist.all_steps())


def test_the_admins_page_moves_and_adds_and_keeps_a_colleagues_step(admin, client):
    desk = portal_as(admin)
    press = forms.main_form(desk, SETTINGS)
    checklist.save([*checklist.all_steps(), Advice(title={"en": "A colleague’s"})], actor=admin)
    changes = {"police-place": "1", "do_not_pay-place": "3", "new-title-en": "<b>Tell a friend</b>"}
    assert press.send(desk, **changes).status_code == 302
    assert checklist.keys()[:4] == ["police", "keep_messages", "report_account", "do_not_pay"]
    assert [step.heading for step in checklist.steps()][5:] == ["A colleague’s", "<b>Tell a friend</b>"]
    assert "&lt;b&gt;Tell a friend" in client.get("/intake/").text


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([], "number_of_steps"),
        ([{"title": {"en": "One"}}] * 16, "number_of_steps"),
        ([{"advice": {"en": "No title"}}], "title_needed"),
        ([{"key": "police"}] * 2, "unknown_step"),
        ([{"key": "other"}], "unknown_step"),
        ([{"title": {"xx": "One"}}], "invalid"),
    ],
)
def test_a_bad_checklist_changes_nothing(admin, steps, code):
    answer = api_as(admin).put("/api/v1/threat-checklist/", {"steps": steps}, format="json")
    assert (answer.status_code, answer.json()["code"], checklist.keys()) == (400, code, BUILT_IN)


def test_the_api_does_what_the_portal_does(caseworker):
    api, case = api_as(caseworker), new_case(caseworker)
    url = f"/api/v1/cases/{case.pk}/threat/"
    assert api.get(url).status_code == 404
    made = api.patch(url, {"accounts": "@marker", "deadline_at": in_hours(-1)}, format="json").json()
    assert made["pressing"] and [step["key"] for step in made["checklist"]] == BUILT_IN
    assert api.patch(url, {"demand": "Money"}, format="json").json()["accounts"] == "@marker"
    ticked = api.post(f"{url}checklist/", {"steps": {"police": True}}, format="json").json()["checklist"]
    assert [bool(step["done_at"] and step["done_by"]) for step in ticked] == [False] * 3 + [True, False]
    assert (
        api.post(f"{url}checklist/", {"steps": {"x": True}}, format="json").json()["code"] == "unknown_step"
    )
    assert not api.post(f"{url}followed-up/").json()["pressing"]
    assert api.post(f"{url}end/").json()["ended_at"]
    assert api_as(make_staff("caseworker")).get(url).status_code == 404
    assert api.put("/api/v1/threat-checklist/", {"steps": []}, format="json").status_code == 403


def test_the_record_is_encrypted_exported_kept_from_the_clients_page_and_erased(caseworker):
    case = threatened(caseworker, accounts="marker-account", demand="marker-demand")
    record.tick(case, ALL_DONE, actor=caseworker)
    assert b"marker-" not in everything_stored()
    phone = Client()
    page = phone.post("/status/", {"code": codes.reissue_receipt(case, actor=caseworker)}, follow=True).text
    assert "Do not pay" in page and "marker-" not in page
    with zipfile.ZipFile(io.BytesIO(export.archive(case, actor=caseworker))) as copy:
        assert json.loads(copy.read("case.json"))["threat"]["accounts"] == "marker-account"
    erasure.erase(case, actor=caseworker)
    assert not Threat.objects.exists() and not ThreatTick.objects.exists()
