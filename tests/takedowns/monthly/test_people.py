import io
import json
import zipfile

import pytest
from django.db import connection

from cases.casework import conversation, details, lifecycle
from cases.privacy import erasure, export
from cases.threats import record
from protection.audit.chain import Actor
from protection.audit.models import Entry
from takedowns.findings import actions
from takedowns.models import Classification
from takedowns.reports.monthly import freezing, harms
from tests.cases.builders import new_case, submitted_case
from tests.staff import api_as, make_staff, portal_as
from tests.takedowns.builders import listed
from tests.takedowns.monthly.reading import by_month, counted, read
from tests.whole import forms


@pytest.fixture(params=["frozen month by month", "counted afterwards"])
def on(request, at):
    """The figures must not depend on when the months were frozen."""

    def move(text):
        at(text)
        if request.param == "frozen month by month":
            freezing.freeze_finished()

    return move


def test_a_month_begins_at_midnight_in_the_offices_time_zone(at, supervisor):
    for moment in ("03-31 23:59", "04-01 00:00", "04-01 08:59"):
        at(moment)
        new_case(supervisor)
    assert by_month(supervisor, "new", 3, 4) == [1, 2]


def test_a_person_who_comes_back_counts_in_each_month_but_once_in_a_period(on, supervisor):
    returning, _staying = new_case(supervisor), new_case(supervisor)
    for day, move in (("04-10", lifecycle.close), ("06-10", lifecycle.resume), ("07-10", lifecycle.withdraw)):
        on(day)
        move(returning, actor=supervisor)
    on("08-10")
    assert by_month(supervisor, "new", 3, 8) == [2, 0, 0, 0, 0, 0]
    assert by_month(supervisor, "active", 3, 8) == [2, 2, 1, 2, 2, 1]
    assert by_month(supervisor, "closed", 3, 8) == [0, 1, 0, 0, 1, 0]
    for since, until, active, closed in ((3, 8, 2, 1), (4, 6, 2, 1), (5, 6, 2, 0), (5, 8, 2, 1)):
        total = read(supervisor, since, until).total
        assert (total["active"], total["closed"]) == (active, closed)


def test_a_pause_or_a_closing_that_is_undone_within_the_month_closes_nothing(supervisor):
    case = new_case(supervisor)
    for move in (lifecycle.close, lifecycle.resume, lifecycle.pause):
        move(case, actor=supervisor)
    assert counted(supervisor, 3) == {"new": 1, "active": 1, "harm_not_recorded": 1}


def test_a_withdrawal_and_an_erasure_after_the_closing_do_not_close_it_again(on, supervisor):
    case = lifecycle.close(new_case(supervisor), actor=supervisor)
    on("04-10")
    lifecycle.withdraw(case, actor=supervisor)
    on("05-10")
    erasure.erase(case, actor=supervisor)
    assert by_month(supervisor, "closed", 3, 5) == by_month(supervisor, "active", 3, 5) == [1, 0, 0]


def test_an_intake_that_was_never_accepted_is_nobody_helped(supervisor):
    declined, spam = submitted_case(threatened=True)[0], submitted_case()[0]
    lifecycle.close(declined, actor=supervisor)
    erasure.erase(spam, actor=supervisor)
    assert counted(supervisor, 3) == {}


def test_those_who_wait_are_shown_and_enter_the_median_once_answered(on, supervisor):
    on("03-30 09:00")
    accepted, written_to, slow, waiting = (submitted_case()[0] for _ in range(4))
    new_case(supervisor)
    on("03-30 10:00")
    conversation.send(waiting, "Is anybody there?", actor=Actor.CLIENT)
    lifecycle.accept(accepted, actor=supervisor)
    on("03-30 13:00")
    conversation.send(written_to, "We have your request.", actor=supervisor)
    on("04-03 13:00")
    for case in (written_to, slow):
        lifecycle.accept(case, actor=supervisor)
    assert by_month(supervisor, "median_response_hours", 3, 4) == [2.5, 100]
    assert by_month(supervisor, "answered_in_a_day", 3, 4) == [2, 0]
    assert by_month(supervisor, "unanswered", 3, 4) == [2, 1]
    assert by_month(supervisor, "new", 3, 4) == [2, 2]
    total = read(supervisor, 3, 4).total
    assert (total["answered"], total["median_response_hours"], total["unanswered"]) == (3, 4, 1)


def test_with_nobody_answered_there_is_no_median(supervisor):
    submitted_case()
    assert read(supervisor, 3).total["median_response_hours"] is None


def test_the_form_and_the_findings_fill_in_the_kinds_of_harm(supervisor):
    case = lifecycle.accept(submitted_case(threatened=True)[0], actor=supervisor)
    assert harms.of(case).harms == ["threatened"]
    (finding,) = listed(case, "https://board.test/1")
    assert harms.of(case).harms == ["posted", "threatened"]
    actions.retract(finding, actor=supervisor)
    assert harms.of(case).harms == ["threatened"]


def test_staff_correct_the_kinds_and_later_signs_still_join(supervisor):
    case = lifecycle.accept(submitted_case(threatened=True)[0], actor=supervisor)
    harms.classify(case, ["covert", "posted"], actor=supervisor)
    assert harms.classify(case, ["covert"], actor=supervisor).harms == ["covert"]
    listed(case, "https://board.test/1")
    assert harms.of(case).harms == ["posted", "covert"]


def test_a_kind_recorded_in_a_later_month_still_counts_for_the_period(on, supervisor):
    case, _unknown = new_case(supervisor), new_case(supervisor)
    on("04-02")
    harms.classify(case, ["faked", "threatened"], actor=supervisor)
    on("05-02")
    assert by_month(supervisor, "harm_faked", 3, 5) == [0, 1, 1]
    total = read(supervisor, 3, 5).total
    assert (total["harm_faked"], total["harm_threatened"], total["harm_not_recorded"]) == (1, 1, 1)


def test_threats_count_from_when_staff_marked_the_case_as_urgent(on, supervisor):
    new_case(supervisor, urgent=True)
    later = new_case(supervisor)
    on("04-02")
    details.edit(later, urgent=True, actor=supervisor)
    assert by_month(supervisor, "harm_threatened", 3, 4) == [1, 2]
    assert read(supervisor, 3, 4).total["harm_threatened"] == 2


def test_a_threat_counts_from_when_it_was_recorded_and_still_when_it_is_over(on, supervisor):
    case = new_case(supervisor)
    on("04-02")
    record.save(case, accounts="@marker", actor=supervisor)
    record.end(case, actor=supervisor)
    on("05-02")
    assert by_month(supervisor, "harm_threatened", 3, 5) == [0, 1, 1]


def test_a_duplicate_that_is_left_out_counts_for_nothing_even_when_erased(supervisor):
    case = new_case(supervisor)
    listed(case, "https://board.test/1")
    harms.classify(case, [], left_out=True, actor=supervisor)
    assert counted(supervisor, 3) == {}
    erasure.erase(case, actor=supervisor)
    assert counted(supervisor, 3) == {}


def test_the_kinds_are_encrypted_exported_and_erased_with_the_case(supervisor):
    case = new_case(supervisor)
    harms.classify(case, ["covert"], actor=supervisor)
    with connection.cursor() as cursor:
        cursor.execute("SELECT harms FROM takedowns_classification")
        assert b"covert" not in bytes(cursor.fetchone()[0])
    assert "covert" not in str(list(Entry.objects.values()))
    copy = zipfile.ZipFile(io.BytesIO(export.archive(case, actor=supervisor)))
    assert json.loads(copy.read("harms.json"))["kinds_of_harm"] == ["Filmed without their knowledge"]
    erasure.erase(case, actor=supervisor)
    assert not Classification.objects.exists()


def test_the_cases_own_caseworker_records_the_kinds_in_the_portal_or_the_api(caseworker):
    case, portal = new_case(caseworker), portal_as(caseworker)
    address = f"/cases/{case.pk}/classification/"
    assert address in portal.get(f"/cases/{case.pk}/").text
    forms.main_form(portal, address).send(portal, harms=["faked"])
    assert "Faked or altered images" in portal.get(f"/cases/{case.pk}/").text
    api, route = api_as(caseworker), f"/api/v1{address}"
    assert api.get(route).json() == {"harms": ["faked"], "left_out": False}
    assert api.put(route, {"harms": ["other"]}, format="json").json()["harms"] == ["other"]
    assert api.put(route, {"harms": ["nonsense"]}, format="json").status_code == 400
    assert api_as(make_staff("caseworker")).put(route, {"harms": []}, format="json").status_code == 404
