"""The staff's pages."""

import base64
from datetime import date

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils.safestring import mark_safe

from cases import hooks, minors
from cases.casework import conversation, details, lifecycle, next_step, notes
from cases.consent import authority, wordings
from cases.forms.admin import PolicyForm
from cases.identity import identity_check, photos
from cases.models import Case, Policy
from cases.views.urls import _ONE_CASE
from protection.audit.chain import Actor
from protection.audit.models import Entry
from protection.devtools.demo.drawn_people import portrait
from protection.vault import keys
from tests.cases.builders import new_case, submitted_case, verified_case
from tests.cases.checks import everything_stored
from tests.staff import make_staff, portal_as

HOSTILE = "<script>alert(1)</script>"


def url(name, case, *more):
    return reverse(f"cases:{name}", args=[case.pk, *more])


@pytest.fixture
def every_page(caseworker):
    case = verified_case(caseworker, [portrait(1, 0)], name=HOSTILE, contact=HOSTILE)
    photos.record_check(case.photos.get())
    notes.add(case, HOSTILE, actor=caseworker)
    conversation.send(case, HOSTILE, actor=Actor.CLIENT)
    authority.sign(case, HOSTILE, actor=caseworker)
    stop = minors.propose_lift(minors.stop(case, [HOSTILE], actor=caseworker), HOSTILE, actor=caseworker)
    reminder = notes.remind(case, HOSTILE, date(2020, 1, 1), actor=caseworker)
    ids = {"photo_id": case.photos.get().pk, "stop_id": stop.pk, "reminder_id": reminder.pk}
    return [url(route.name, case, *(ids[name] for name in route.pattern.converters)) for route in _ONE_CASE]


def test_every_page_opens_and_keeps_text_as_text(every_page, supervisor):
    portal = portal_as(supervisor)
    for address in [*every_page, "/cases/", "/cases/new/"]:
        page = portal.get(address)
        assert page.status_code == (405 if address.endswith("/done/") else 200), address
        assert HOSTILE.encode() not in page.content


def test_every_page_has_the_header_and_the_banner_and_is_on_record(every_page, supervisor):
    details.edit(Case.objects.get(), reach="none", actor=supervisor)
    portal, looks = portal_as(supervisor), Entry.objects.filter(action="case.viewed")
    for address in every_page:
        if not address.endswith(("/done/", "/long-actions/", ".jpg", ".pdf")):
            before, page = looks.count(), portal.get(address).text
            assert "Removal by site" in page and "No calls or email" in page, address
            assert looks.count() == before + 1, address


def test_a_long_conversation_opens_on_its_latest_messages_in_order(caseworker):
    case = new_case(caseworker)
    for number in range(52):
        conversation.send(case, f"word-{number}.", actor=caseworker)
    page = portal_as(caseworker).get(url("messages", case)).text
    assert (
        page.index("Earlier messages")
        < page.index("word-2.")
        < page.index("word-51.")
        < page.index("<textarea")
    )
    assert "word-1." not in page


def test_no_page_opens_for_a_colleague_or_another_role(every_page):
    for outsider in (make_staff("caseworker"), make_staff("reviewer", "auditor", "admin")):
        portal = portal_as(outsider)
        assert {portal.post(address).status_code for address in every_page} <= {403, 404}


def test_exports_and_erasure_ask_for_the_password_again():
    assert {route.name for route in _ONE_CASE if route.callback.fresh} == {"export", "erase", "authority_pdf"}


def test_the_next_step_leads_from_intake_to_search(caseworker, supervisor):
    case, _code = submitted_case()

    def step(staff=supervisor):
        return next_step.for_case(Case.objects.get(), staff)

    assert step().url.endswith("/accept/")
    lifecycle.accept(case, actor=supervisor)
    assert step().url.endswith("/photos/")
    photo = photos.add(case, portrait(1, 0), actor=Actor.CLIENT)
    assert step().url.endswith("/verify/")
    identity_check.verify(case, "in_person", actor=supervisor)
    photos.record_check(photo)
    assert "their own account" in step().text and not step().url
    colleague = make_staff("supervisor")
    assert step(colleague).url.endswith("/approve/")
    identity_check.approve(case, actor=colleague)
    assert "The search is running" in step().text


def test_the_identity_check_needs_every_attestation(caseworker):
    case, portal = new_case(caseworker), portal_as(caseworker)
    answers = {"method": "in_person", "age_basis": "interview", "live_and_alone": "on", "same_adult": "on"}
    for missing in answers:
        portal.post(url("verify", case), {name: value for name, value in answers.items() if name != missing})
    assert Case.objects.get().state == "open"
    portal.post(url("verify", case), answers)
    assert (Case.objects.get().state, Case.objects.get().age_basis) == ("verified", "interview")


def test_the_supervisor_sees_a_concern_and_leaves_that_photo_out(caseworker, supervisor):
    case = verified_case(caseworker, [portrait(1, 0), portrait(2, 0)])
    good, odd = case.photos.all()
    photos.record_check(good)
    photos.record_check(odd, concern="matches_another_case")
    portal = portal_as(supervisor)
    page = portal.get(url("approve", case)).text
    assert "matches the client of another case" in page
    assert f'value="{good.pk}" checked' in page and f'value="{odd.pk}" checked' not in page
    portal.post(url("approve", case), {"shown": [good.pk, odd.pk], "chosen": [good.pk]})
    assert list(photos.usable(case)) == [good] and case.photos.get(pk=odd.pk).reason == "left_out"


def test_erasure_needs_the_offer_of_evidence_and_the_reference(caseworker):
    case, portal = new_case(caseworker), portal_as(caseworker)
    portal.post(url("erase", case), {"reference": case.reference})
    portal.post(url("erase", case), {"offered": "on", "reference": "AAA-AAA"})
    assert not Case.objects.get().is_erased
    assert portal.post(url("erase", case), {"offered": "on", "reference": case.reference}).url == "/cases/"
    assert Case.objects.get().is_erased


def test_other_apps_panels_appear_in_order(caseworker, monkeypatch):
    panels = [
        hooks.Panel(2, "Second", mark_safe("<p>two</p>")),
        None,
        hooks.Panel(1, "First", mark_safe("<p>one</p>")),
    ]
    monkeypatch.setattr(hooks.panels, "_receivers", [lambda *_, panel=panel: panel for panel in panels])
    page = portal_as(caseworker).get(url("detail", new_case(caseworker))).text
    assert page.index("<p>one</p>") < page.index("<p>two</p>")


def test_a_searched_name_stays_out_of_the_address_and_the_database(caseworker):
    wanted, other = new_case(caseworker, name="marker"), new_case(caseworker)
    page = portal_as(caseworker).post("/cases/", {"q": "marker", "state": "current"}, follow=True)
    assert wanted.reference in page.text and other.reference not in page.text
    assert "marker" not in page.redirect_chain[0][0]
    stored = [base64.b64decode(row.session_data) for row in Session.objects.all()]
    assert b"marker" not in b"".join([everything_stored(), *stored])


def test_the_list_takes_the_same_queries_for_any_number_of_cases(caseworker):
    portal, counts = portal_as(caseworker), []
    for more in (1, 1, 8):
        for _ in range(more):
            new_case(caseworker)
        keys.clear_cache()
        with CaptureQueriesContext(connection) as queries:
            portal.get("/cases/", {"q": "client"})
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_the_admin_edits_what_the_public_form_says(admin, client):
    values = PolicyForm(current=Policy.current()).initial | {"crisis_lines_en": "Call <us>", "minors": "seal"}
    portal = portal_as(admin)
    assert portal.post(reverse("cases:settings"), values | {"closed_days": 0}).status_code == 200
    assert portal.post(reverse("cases:settings"), values | {"exit_url": "javascript:a"}).status_code == 200
    portal.post(reverse("cases:settings"), values)
    assert Policy.current().texts == {"crisis_lines_en": "Call <us>"} and not Policy.current().purge_minors
    assert "Call &lt;us&gt;" in client.get("/intake/").text


def test_saving_the_consent_texts_versions_only_what_changed(admin):
    portal = portal_as(admin)
    form = portal.get(reverse("cases:consent_texts")).context["form"]
    assert not wordings.are_reviewed()
    portal.post(
        reverse("cases:consent_texts"), {field.name: field.initial for field in form} | {"naming_en": "New"}
    )
    assert [wordings.current(kind, "en").version for kind in ("search", "naming")] == [1, 2]
    assert wordings.are_reviewed()
