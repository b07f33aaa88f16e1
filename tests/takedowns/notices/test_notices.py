import email
import email.policy
import io
import zipfile

import pytest
from django.apps import apps
from pypdf import PdfReader

from cases.casework import lifecycle
from cases.consent import authority, consents
from cases.models import Case, ConsentKind
from cases.privacy import erasure
from matching import hooks
from protection.core.refusals import Conflict, Refused
from protection.organisation.models import Organisation
from takedowns.evidence.packs import permission
from takedowns.findings import actions, imports
from takedowns.letters import templates
from takedowns.models import Finding, Notice, State
from takedowns.models.monthly import Freeze, MonthTotals
from takedowns.notices import bulk_drafting, correspondence, drafts, escalation, exports, preview
from takedowns.routes import ROUTES
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import api_as, make_staff
from tests.takedowns.builders import drafted, listed, recipient, sent

NAME = "Marker Clientname"
PAGE, FILE = "https://board.test/post/1", "https://board.test/files/1.jpg"
WAYS = [(route.id, signer) for route in ROUTES.values() for signer in route.signers]


@pytest.fixture
def case(caseworker, organisation):
    case = new_case(caseworker, consents=ConsentKind.values, name=NAME)
    authority.sign(case, NAME, actor=caseworker)
    return case


@pytest.fixture
def rows(case):
    return listed(case, (PAGE, FILE))


def answers(route, signer):
    parts = ROUTES[route].parts(signer)
    texts = {part.key: NAME if part.identifies else f"text-of-{part.key}" for part in parts if part.is_text}
    return {part.key: True for part in parts} | texts | {p.key: p.choices[0][0] for p in parts if p.choices}


def complete(rows, actor, route, signer, **choices):
    return drafted(rows, actor, route, signer=signer, answers=answers(route, signer), **choices)


def lacks(notice, actor):
    with pytest.raises(Refused) as caught:
        drafts.approve(notice, actor=actor)
    return caught.value.missing


def texts(notice, actor):
    """The words of each export, having checked that none holds an image."""
    text, pdf, mail = (exports.export(notice, kind, actor=actor).data for kind in ("txt", "pdf", "eml"))
    pages = PdfReader(io.BytesIO(pdf)).pages
    message = email.message_from_bytes(mail, policy=email.policy.default)
    assert not any(page.images for page in pages)
    assert message.get_content_type() == "text/plain"
    in_mail = "\n".join([*map(str, message.values()), message.get_content()])
    return [text.decode(), "\n".join(page.extract_text() for page in pages), in_mail]


@pytest.mark.parametrize(("route", "signer"), WAYS)
def test_each_missing_part_blocks_approval(rows, caseworker, route, signer):
    notice = complete(rows, caseworker, route, signer)
    whole = answers(route, signer)
    for part in ROUTES[route].parts(signer):
        if part.required:
            drafts.edit(notice, drafts.Choices(answers=whole | {part.key: None}), actor=caseworker)
            assert lacks(notice, caseworker) == [part.key]
    drafts.edit(notice, drafts.Choices(answers=whole), actor=caseworker)
    if signer != "lawyer":
        Organisation.objects.update(email="")
        assert lacks(notice, caseworker) == ["organisation_contact"]
        Organisation.objects.update(email="desk@support.test")
    assert drafts.approve(notice, actor=caseworker).state == "approved"


@pytest.mark.parametrize(("route", "signer"), WAYS)
def test_no_export_holds_imagery_or_an_unpermitted_name(case, rows, caseworker, route, signer):
    named = signer == "client" or route in ("gdpr", "jp_platform")
    for language in templates.Library().languages(route):
        notice = drafts.approve(
            complete(rows, caseworker, route, signer, language=language), actor=caseworker
        )
        for text in texts(notice, caseworker):
            assert (NAME in text) == named
            assert all(words in text for words in (PAGE, FILE, notice.reference))
            assert not any(words in text for words in (case.reference, "{{", "____", "DRAFT", "[U+"))
            written = (
                part.key for part in ROUTES[route].parts(signer) if part.is_text and not part.identifies
            )
            assert all(f"text-of-{key}" in text for key in written)
    consents.withdraw(case, ConsentKind.NAMING, actor=caseworker)
    if named:
        with pytest.raises(Conflict):
            exports.export(notice, "txt", actor=caseworker)
        with pytest.raises(Refused):
            complete(rows, caseworker, route, signer)
        assert "naming_consent" in lacks(drafted(rows, caseworker, route, signer=signer), caseworker)


def test_a_script_goes_from_a_finding_to_an_approved_export(api, caseworker, organisation):
    case = new_case(caseworker, consents=["removal"])
    listed(case, (PAGE, FILE), "https://other.test/2")
    found = api.get(f"/api/v1/cases/{case.pk}/findings/").json()["results"]
    assert {(row["page_url"], row["media_url"]) for row in found} == {
        (PAGE, FILE),
        ("https://other.test/2", None),
    }
    body = {"findings": [row["id"] for row in found], "route": "general", "language": "ja"}
    notice = f"/api/v1/notices/{api.post('/api/v1/notices/', body, format='json').json()['id']}"
    assert "下書き" in api.get(f"{notice}/export.txt").text
    assert api.post(f"{notice}/approve/").status_code == 200
    text = api.get(f"{notice}/export.txt").text
    assert "下書き" not in text
    assert all(words in text for words in ("削除", PAGE, "https://other.test/2", "desk@support.test"))
    assert api.get(f"{notice}/export.pdf").content.startswith(b"%PDF")
    assert api_as(make_staff("caseworker")).get(f"{notice}/export.eml").status_code == 404


@pytest.mark.parametrize(
    "change",
    [
        {"findings": []},
        {"findings": ["x"]},
        {"findings": ["00000000-0000-4000-8000-000000000000"]},
        {"route": "other"},
        {"route": "dmca", "language": "ja"},
        {"signer": "client"},
        {"recipient": "x"},
        {"parts": {"comment": 1}},
        {"parts": {"other": "x"}},
        {"parts": {"comment": "I am ｍａｒｋｅｒ  clientname."}},
    ],
)
def test_a_bad_request_for_a_notice_is_refused(api, rows, change):
    body = {"findings": [str(rows[0].pk)], "route": "general", "language": "en"} | change
    answer = api.post("/api/v1/notices/", body, format="json")
    assert answer.status_code in (400, 404)
    assert set(answer.json()) == {"code", "detail"}
    assert not Notice.objects.exists()


@pytest.mark.parametrize("url", ["", "board", "ftp://board.test/1", "https://user:pw@board.test/", "http://"])
def test_a_finding_needs_a_web_address(api, case, url):
    assert api.post(f"/api/v1/cases/{case.pk}/findings/", {"page_url": url}, format="json").status_code == 400


def test_a_notice_is_for_one_client(rows, caseworker):
    with pytest.raises(Refused, match="several_clients"):
        drafted([*rows, *listed(new_case(caseworker), PAGE)], caseworker)


def test_a_draft_is_marked_in_every_export_and_has_no_addressee(rows, caseworker):
    recipient(caseworker)
    exported = texts(drafted(rows, caseworker), caseworker)
    assert all("DRAFT" in text and "abuse@board.test" not in text for text in exported)


def test_an_approved_notice_is_frozen(rows, caseworker, supervisor):
    notice = drafts.approve(drafted(rows, caseworker), actor=caseworker)
    before = exports.export(notice, "txt", actor=caseworker)
    Organisation.objects.update(name="Renamed")
    templates.save("general", "en", "New\n{{urls}} {{sender}} {{contact}}", actor=supervisor)
    assert exports.export(notice, "txt", actor=caseworker) == before
    with pytest.raises(Conflict):
        drafts.edit(notice, drafts.Choices(answers={"comment": "more"}), actor=caseworker)


def test_approval_needs_consent_authority_and_a_confirmed_recipient(caseworker, organisation):
    rows = listed(new_case(caseworker, consents=["search"]), PAGE)
    unconfirmed = recipient(caseworker, confirmed=False)
    notice = complete(rows, caseworker, "uk_osa", "organisation", recipient=unconfirmed)
    assert lacks(notice, caseworker) == ["removal_consent", "authority", "recipient_unconfirmed"]


def test_a_look_alike_case_needs_the_clients_own_confirmation(case, rows, caseworker):
    Case.objects.update(look_alike=True)
    Finding.objects.update(candidate_id=case.pk)
    notice = drafted(rows, caseworker)
    assert lacks(notice, caseworker) == ["client_confirmation"]
    hooks.client_confirmed(case, case.pk)
    assert drafts.approve(notice, actor=caseworker).state == "approved"


def test_a_hold_keeps_notices_from_being_approved_or_leaving(case, rows, caseworker):
    approved, draft = drafts.approve(drafted(rows, caseworker), actor=caseworker), drafted(rows, caseworker)
    correspondence.suspend(case, "Seeing the police on Monday", actor=caseworker)
    assert lacks(draft, caseworker) == ["held"]
    assert preview.of(approved).form_fields == []
    with pytest.raises(Refused):
        exports.export(approved, "eml", actor=caseworker)
    correspondence.lift_suspension(case, actor=caseworker)
    assert PAGE in texts(approved, caseworker)[0]


def test_the_cloudflare_form_takes_one_host_and_a_short_message(case, rows, caseworker):
    several = drafted([*rows, *listed(case, "https://other.test/1")], caseworker, "cloudflare")
    many = drafted(listed(case, *(f"{PAGE}{n}" for n in range(251))), caseworker, "cloudflare")
    wordy = drafted(rows, caseworker, "cloudflare", answers={"comment": "x" * 2000})
    assert [lacks(each, caseworker) for each in (several, many, wordy)] == [
        ["url_limit"],
        ["url_limit"],
        ["message_limit"],
    ]


def test_withdrawal_cancels_unsent_notices_and_a_pause_does_not(case, rows, caseworker):
    gone = sent(drafted(rows, caseworker), caseworker)
    drafts.approve(drafted(rows, caseworker), actor=caseworker)
    drafted(rows, caseworker)
    lifecycle.pause(case, actor=caseworker)
    assert not case.notices.filter(state="cancelled").exists()
    lifecycle.withdraw(case, actor=caseworker)
    assert list(case.notices.exclude(state="cancelled")) == [gone]


def test_a_minor_stop_ends_notices_and_exports_in_every_case(api, case, rows, caseworker):
    (other,) = listed(case, "https://board.test/post/2")
    (elsewhere,) = listed(new_case(caseworker), ("https://copy.test/", FILE))
    gone, draft = sent(drafted(rows, caseworker), caseworker), drafted([*rows, other], caseworker)
    approved = drafts.approve(drafted([elsewhere], caseworker), actor=caseworker)
    actions.stop_as_minor(rows[0], actor=caseworker)
    assert list(draft.findings) == [other]
    assert Notice.objects.get(pk=approved.pk).state == "cancelled"
    assert api.get(f"/api/v1/notices/{gone.pk}/export.txt").json()["code"] == "may_be_minor"
    assert api.post(f"/api/v1/findings/{elsewhere.pk}/recheck/").json()["code"] == "may_be_minor"
    assert FILE not in api.get(f"/api/v1/findings/{elsewhere.pk}/").text


def test_undoing_a_review_retracts_its_findings_unless_a_notice_was_approved(case, rows, caseworker):
    Finding.objects.update(candidate_id=case.pk)
    notice = drafts.approve(drafted(rows, caseworker), actor=caseworker)
    with pytest.raises(Conflict):
        hooks.unconfirmed(case, case.pk, caseworker)
    drafts.cancel(notice, actor=caseworker)
    hooks.unconfirmed(case, case.pk, caseworker)
    assert not case.findings.standing().exists()


def test_a_zip_holds_each_notice_and_names_those_left_out(case, rows, caseworker):
    kept, cancelled = drafted(rows, caseworker), drafts.cancel(drafted(rows, caseworker), actor=caseworker)
    archive = zipfile.ZipFile(
        io.BytesIO(exports.export_many(case, [kept.pk, cancelled.pk], actor=caseworker).data)
    )
    assert archive.namelist() == [
        *(f"draft-{kept.reference}.{k}" for k in ("txt", "pdf", "eml")),
        "left-out.txt",
    ]
    assert cancelled.reference in archive.read("left-out.txt").decode()


def test_staff_are_warned_of_characters_that_the_pdf_lacks(rows, caseworker):
    notice = drafted(rows, caseworker, answers={"comment": "𠮷 {{contact}}"})
    assert any("𠮷" in caution for caution in preview.of(notice).cautions)
    assert "{{contact}}" in preview.of(notice).letter.body


def test_the_built_in_templates_pass_the_checks_of_edited_ones(db):
    library = templates.Library()
    for name in templates.NAMES:
        for language in library.languages(name):
            templates.check(name, language, library.text(name, language))


@pytest.mark.parametrize(
    "extra", ["{{client_name}}", "{% load static %}", "{{ urls.__class__ }}", "[secret] line"]
)
def test_a_template_can_use_only_its_routes_marks(supervisor, extra):
    with pytest.raises(Refused, match="unknown_mark"):
        templates.save(
            "general", "en", f"S\n{{{{urls}}}} {{{{sender}}}} {{{{contact}}}}\n{extra}", actor=supervisor
        )


def test_the_organisation_can_add_a_language_but_not_drop_a_required_part(rows, caseworker, supervisor):
    with pytest.raises(Refused, match="missing_mark"):
        templates.save("general", "de", "Betreff\n{{urls}}", actor=supervisor)
    templates.save(
        "general", "de", "Betreff\nBitte löschen:\n{{urls}}\n{{sender}}\n{{contact}}", actor=supervisor
    )
    assert "Bitte löschen" in texts(drafted(rows, caseworker, language="de"), caseworker)[1]


def test_the_client_signs_each_notice_anew(rows, caseworker):
    first = sent(complete(rows, caseworker, "jp_private_image", "client"), caseworker)
    (reminder,) = escalation.draft_next(first, actor=caseworker)
    assert lacks(reminder, caseworker) == ["client_signs"]
    assert first.reference in preview.of(reminder).letter.body


def test_a_script_can_hold_draft_in_bulk_and_read_the_routes(api, case, rows):
    here = f"/api/v1/cases/{case.pk}/notices"
    api.put(f"{here}/hold/", {"note": "Police"}, format="json")
    assert api.get(f"{here}/hold/").json()["note"] == "Police"
    api.delete(f"{here}/hold/")
    assert api.get(f"{here}/hold/").status_code == 404
    assert api.post(f"{here}/drafting/").json()["finished_at"] is None
    drain("jobs.casework")
    assert api.get(f"{here}/drafting/").json()["notices"] == 3  # the site and two search engines
    chosen = {"notices": [row["id"] for row in api.get(f"{here}/").json()["results"]]}
    assert api.post(f"{here}/export.zip", chosen, format="json")["Content-Type"] == "application/zip"
    routes = {row["id"]: row for row in api.get("/api/v1/routes/").json()["results"]}
    assert [part["key"] for part in routes["dsa"]["parts"]["organisation"]] == [
        "illegality",
        "good_faith",
        "comment",
    ]


def test_a_script_can_edit_templates_and_the_policy(admin):
    api, template = api_as(admin), "/api/v1/templates/general/de/"
    text = {"text": "Betreff\n{{urls}} {{sender}} {{contact}}"}
    assert "https://example.org/post/1" in api.put(template, text, format="json").json()["preview"]
    api.delete(template)
    assert api.get(template).status_code == 404
    assert (
        api.patch("/api/v1/removal-policy/", {"reminder_days": 3}, format="json").json()["reminder_days"] == 3
    )


def test_erasure_leaves_no_row_of_removal_work(case, rows, caseworker, supervisor):
    sent(drafted(rows, caseworker), caseworker)
    actions.set_state(rows[0], State.LIVE, "Seen", actor=caseworker)
    imports.preview(case, PAGE.encode(), actor=caseworker)
    permission.request(case, "Police", "consent", "By phone", actor=caseworker)
    bulk_drafting.start(case, actor=caseworker)
    correspondence.suspend(case, actor=caseworker)
    erasure.erase(case, actor=caseworker)
    left = [model for model in apps.get_app_config("takedowns").get_models() if model.objects.exists()]
    assert left == [Freeze, MonthTotals]  # the funders' counts, which name nobody
