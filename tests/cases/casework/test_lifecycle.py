from datetime import date

import pytest
from django.urls import reverse

from cases.casework import conversation, details, filters, lifecycle, notes, policy
from cases.identity import identity_check, photos
from cases.models import Case, CaseState, Policy
from cases.privacy import erasure
from cases.team import assignment
from protection.audit.chain import Actor
from protection.compat import to_do
from protection.devtools.demo.drawn_people import portrait
from protection.jobs.models import Job
from protection.staff.hooks import account_disabled
from protection.vault import keys
from protection.web import paging
from tests.cases.builders import approved_case, new_case, submitted_case, verified_case
from tests.cases.checks import refused
from tests.ledger import drain
from tests.staff import make_staff, portal_as


@pytest.mark.parametrize("stop", [lifecycle.pause, lifecycle.close])
def test_pausing_or_closing_stops_the_search_until_it_is_resumed(caseworker, supervisor, heard, stop):
    case = approved_case(caseworker, supervisor)
    stopped, resumed, changes = heard("work_stopped"), heard("work_resumed"), heard("search_changed")
    assert not stop(case, actor=caseworker).is_working and not Case.objects.searchable()
    assert (len(stopped), len(resumed), len(changes)) == (1, 0, 1)
    assert lifecycle.resume(case, actor=caseworker).is_searchable
    assert (len(stopped), len(resumed), len(changes)) == (1, 1, 2)


def test_resuming_never_skips_the_approval(caseworker):
    case = verified_case(caseworker, [portrait(1, 0)])
    lifecycle.pause(case, actor=caseworker)
    assert lifecycle.resume(case, actor=caseworker).state == CaseState.VERIFIED


def test_reopening_after_a_withdrawal_brings_no_consent_back(caseworker, supervisor):
    case = approved_case(caseworker, supervisor)
    lifecycle.withdraw(case, actor=Actor.CLIENT)
    assert not lifecycle.resume(case, actor=caseworker).consents.in_force()
    assert not Case.objects.searchable()


def test_a_case_is_not_reopened_while_the_client_wants_it_erased(caseworker):
    case = new_case(caseworker)
    erasure.request(case)
    with refused("erasure_requested"):
        lifecycle.resume(case, actor=caseworker)
    erasure.take_back(case)
    assert lifecycle.resume(case, actor=caseworker).is_working


def test_only_assignees_and_supervisors_see_a_case(caseworker, supervisor, reviewer, auditor, admin):
    case = new_case(caseworker)
    case.assignees.add(reviewer, auditor, admin)
    everyone = [caseworker, supervisor, reviewer, auditor, admin, make_staff("caseworker")]
    assert [staff for staff in everyone if Case.objects.visible_to(staff)] == [caseworker, supervisor]


def test_the_domain_refuses_a_caseworker_who_is_not_assigned(caseworker):
    case, outsider = new_case(caseworker), make_staff("caseworker")
    for attempt in (
        lambda: identity_check.verify(case, "in_person", actor=outsider),
        lambda: assignment.assign(case, [outsider], actor=outsider),
        lambda: lifecycle.withdraw(case, actor=outsider),
        lambda: erasure.erase(case, actor=outsider),
        lambda: notes.add(case, "text", actor=outsider),
        lambda: details.edit(case, urgent=True, actor=outsider),
    ):
        with refused("not_assigned"):
            attempt()


def test_handing_over_ends_the_first_caseworkers_access(caseworker, admin):
    case, colleague = new_case(caseworker), make_staff("caseworker")
    with refused("not_a_caseworker"):
        assignment.assign(case, [admin], actor=caseworker)
    assignment.assign(case, [colleague], actor=caseworker)
    assert Case.objects.visible_to(colleague) and not Case.objects.visible_to(caseworker)


def test_a_disabled_accounts_cases_go_to_the_supervisors(caseworker, supervisor):
    case = new_case(caseworker)
    account_disabled(caseworker)
    assert list(case.assignees.all()) == [supervisor]


def test_an_urgent_intake_goes_to_those_on_duty_and_alerts_them(caseworker, supervisor, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    make_staff("caseworker")
    type(caseworker).objects.update(email="staff@example.org")
    Policy.objects.create(pk=1).on_duty.add(caseworker)
    submitted_case(threatened=False)
    assert not Job.objects.filter(name="staff.alert")
    case, _code = submitted_case(threatened=True)
    alerted = {job.arguments["staff_id"] for job in Job.objects.filter(name="staff.alert", case_id=case.pk)}
    assert case.urgent and list(case.assignees.all()) == [caseworker]
    assert alerted == {str(caseworker.pk), str(supervisor.pk)}
    drain("jobs.casework")
    texts = [mail.message().as_string() for mail in mailoutbox]
    assert len(texts) == 2 and all(str(case.pk) in text and case.display_name not in text for text in texts)


@pytest.mark.parametrize("typed", ["そうだんしゃ", "ｿｳﾀﾞﾝ", "シャa", "シャ　Ａ"])
def test_a_name_is_found_however_it_is_typed(caseworker, typed):
    case = new_case(caseworker, name="ソウダンシャ A")
    new_case(caseworker, name="Client B")
    new_case(make_staff("caseworker"), name="ソウダンシャ A")
    assert list(filters.find(caseworker, text=typed)) == [case]
    assert list(filters.find(caseworker, text=case.reference.lower().replace("-", " "))) == [case]


def test_the_cases_that_share_a_name_are_paged_in_order(caseworker, monkeypatch):
    monkeypatch.setattr(paging, "ROWS_A_PAGE", 2)
    urgent, older, newer = (new_case(caseworker, name=f"Client {n}", urgent=not n) for n in range(3))
    new_case(caseworker, name="Somebody else")
    portal, url = portal_as(caseworker), reverse("cases:list")
    pages = [portal.get(url, {"q": "client", "page": number}).context["page"] for number in (1, 2)]
    assert [list(page) for page in pages] == [[urgent, newer], [older]]
    assert pages[0].paginator.count == 3


def test_a_search_passes_over_a_case_that_is_being_erased(caseworker):
    kept, going = new_case(caseworker, name="Client A"), new_case(caseworker, name="Client B")
    keys.destroy(going.pk)
    assert list(filters.find(caseworker, text="client")) == [kept]


def test_counts_hold_what_each_person_can_act_on(caseworker, supervisor, admin, django_assert_num_queries):
    case = verified_case(caseworker, [portrait(1, 0)])
    photos.record_check(case.photos.get())
    conversation.send(case, "Hello", actor=Actor.CLIENT)
    notes.remind(case, "Call", date(2020, 1, 1), actor=caseworker)
    submitted_case(threatened=True)

    def needs(staff):
        return {item.url.partition("need=")[2]: item.count for item in to_do.of_cases(staff)}

    assert needs(caseworker) == {"messages": 1, "reminders": 1}
    with django_assert_num_queries(1):
        assert needs(supervisor) == {"messages": 1, "reminders": 1, "approval": 1, "urgent_triage": 1}
    assert needs(admin) == {}
    assert list(filters.find(supervisor, need="approval")) == [case]


def test_an_urgent_case_leaves_the_top_of_the_list_when_it_ends(caseworker):
    urgent, calm = new_case(caseworker, urgent=True), new_case(caseworker)
    assert list(filters.find(caseworker)) == [urgent, calm]
    lifecycle.close(urgent, actor=caseworker)
    assert list(filters.find(caseworker)) == [calm, urgent]


def test_supervisors_are_told_once_of_somebody_who_is_put_on_duty(admin, supervisor, caseworker):
    for _ in range(2):
        policy.save(Policy.current(), [caseworker, supervisor], actor=admin)
    today = portal_as(supervisor).get("/").text
    assert today.count("was put on duty") == today.count(f"{caseworker.username} was put on duty") == 1
