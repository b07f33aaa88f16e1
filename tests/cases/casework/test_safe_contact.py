""" "Do not contact me", and the other ways to reach a client."""

import pytest

from cases.casework import details, timeline
from cases.intake import drafts, submission
from cases.models import Case
from cases.models.contact import SafeContact, WayToReach
from tests.cases.builders import new_case
from tests.staff import api_as, portal_as

REFUSAL = "Do not contact me. I will check my private page."
REFUSAL_JA = "連絡しないでください。自分で専用ページを確認します。"


def overview(case, staff, language):
    return portal_as(staff).get(f"/cases/{case.pk}/", headers={"Accept-Language": language}).text


@pytest.mark.parametrize(
    ("wrote", "reach", "reads", "shown"),
    [
        ("ja", "none", "en", "No calls or email"),
        ("en", "none", "ja", "電話やメールはしないでください"),
        ("ja", "email", "en", "Email is safe"),
        ("en", "phone", "ja", "電話なら安全です"),
    ],
)
def test_the_clients_choice_is_shown_in_the_readers_language(supervisor, wrote, reach, reads, shown):
    draft = drafts.start(age_in_doubt=False)
    drafts.update(draft, reach=reach, contact="after six")
    case, _code = submission.submit(draft, wrote)
    page = overview(case, supervisor, reads)
    assert shown in page and "after six" in page and case.contact.splitlines()[0] not in page
    assert case.may_be_contacted == (reach != "none") == ("no-contact" not in page)


@pytest.mark.parametrize(
    ("stored", "reach", "rest"),
    [
        (REFUSAL_JA, WayToReach.NONE, ""),
        (f"{REFUSAL} Lives with them.", WayToReach.NONE, "Lives with them."),
        (f"Asked again in May:\n{REFUSAL}", WayToReach.NONE, "Asked again in May:"),
        ("メールなら安全です\r\nme@mail.test", WayToReach.EMAIL, "me@mail.test"),
        ("Email is safe only at work", WayToReach.UNSTATED, "Email is safe only at work"),
        ("", WayToReach.UNSTATED, ""),
    ],
)
def test_what_the_first_release_stored_is_understood_even_after_staff_added_to_it(stored, reach, rest):
    assert SafeContact.read(stored) == SafeContact(reach, rest)


def test_staff_set_it_when_registering_and_only_a_choice_lifts_it(caseworker):
    portal, form = portal_as(caseworker), {"display_name": "Client A", "language": "ja", "contact": "note"}
    portal.post("/cases/new/", form | {"adult": "on", "reach": "none"})
    case = Case.objects.get()
    assert case.contact == f"{REFUSAL_JA}\nnote"
    portal.post(f"/cases/{case.pk}/edit/", form | {"contact": "another note"})
    assert Case.objects.get().safe_contact == SafeContact(WayToReach.NONE, "another note")
    portal.post(f"/cases/{case.pk}/edit/", form | {"reach": "unstated"})
    assert (Case.objects.get().contact, Case.objects.get().may_be_contacted) == ("note", True)
    latest = timeline.events(timeline.entries(case))[0]
    assert latest.text == "The details were changed · “Do not contact me” was lifted"


def test_saving_the_same_choice_changes_nothing_whatever_its_language(caseworker):
    case = new_case(caseworker, contact=REFUSAL_JA, language="en")
    assert details.edit(case, reach="none", contact="", actor=caseworker).contact == REFUSAL_JA


def test_the_api_gives_back_the_contact_that_it_was_given_and_takes_the_choice_too(caseworker):
    api, address = api_as(caseworker), f"/api/v1/cases/{new_case(caseworker).pk}/"

    def change(**body):
        answer = api.patch(address, body, format="json").json()
        return answer["contact"], answer["reach"], answer["may_be_contacted"]

    assert change(contact="Evenings") == ("Evenings", "unstated", True)
    assert change(reach="none") == change(urgent=True) == (f"{REFUSAL}\nEvenings", "none", False)
    assert change(reach="email") == ("Email is safe\nEvenings", "email", True)
