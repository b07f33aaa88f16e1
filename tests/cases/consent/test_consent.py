import io

from django.utils import timezone
from pypdf import PdfReader

from cases.casework import filters, lifecycle
from cases.consent import authority, consents, wordings
from cases.identity import photos
from cases.models import Case
from protection.audit.chain import Actor
from tests.cases.builders import approved_case, new_case
from tests.cases.checks import refused


def test_a_consent_keeps_the_text_that_it_was_given_to(caseworker, admin):
    case = new_case(caseworker, ["search"], language="ja")
    first = wordings.current("search", "ja").text
    with refused("role_needed"):
        wordings.review({("search", "ja"): "新しい文面"}, actor=caseworker)
    wordings.review({("search", "ja"): "新しい文面"}, actor=admin)
    consents.give(case, "search", actor=Actor.CLIENT)
    rows = [(row.wording.version, row.wording.text, row.ending) for row in case.consents.order_by("given_at")]
    assert rows == [(1, first, "renewed"), (2, "新しい文面", "")]


def test_each_consent_is_withdrawn_by_itself(caseworker, supervisor, heard):
    case = approved_case(caseworker, supervisor)
    stopped, changes = heard("work_stopped"), heard("search_changed")
    consents.withdraw(case, "search", actor=Actor.CLIENT)
    assert not Case.objects.searchable() and case.has_consent("removal") and case.has_consent("evidence")
    assert len(stopped) == len(changes) == 1


def test_expiry_stops_the_search_on_time_and_erases_nothing(caseworker, supervisor, heard):
    case, stopped = approved_case(caseworker, supervisor), heard("work_stopped")
    case.consents.filter(kind="search").update(expires_at=timezone.now())
    assert not Case.objects.searchable()
    consents.expire(case)
    consents.expire(case)
    assert len(stopped) == 1 and photos.read(photos.usable(case).get())
    assert consents.wants_renewal(case) and filters.find(caseworker, need="lapsed")
    consents.give(case, "search", actor=Actor.CLIENT)
    assert Case.objects.searchable() and not filters.find(caseworker, need="lapsed")


def test_a_withdrawn_case_takes_no_consent(caseworker):
    case = lifecycle.withdraw(new_case(caseworker), actor=caseworker)
    with refused("wrong_state"):
        consents.give(case, "search", actor=caseworker)


def test_withdrawing_consent_to_removal_revokes_the_authority(caseworker):
    case = new_case(caseworker)
    authority.sign(case, "Client A", actor=Actor.CLIENT)
    assert authority.current(case).signed_name == "Client A"
    consents.withdraw(case, "removal", actor=Actor.CLIENT)
    assert authority.current(case) is None
    with refused("no_authority"):
        authority.export(case, actor=caseworker)


def test_the_authoritys_pdf_has_the_signed_name_and_no_case_reference(caseworker):
    case = new_case(caseworker, language="ja")
    authority.sign(case, "相談者 𠮷", actor=caseworker)
    text = PdfReader(io.BytesIO(authority.export(case, actor=caseworker))).pages[0].extract_text()
    assert "相談者 [U+20BB7]" in text and "Unicode" in text and case.reference not in text
