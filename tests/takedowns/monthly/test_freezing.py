import re
from functools import partial

import pytest
from django.apps import apps

from cases import hooks
from cases.casework import lifecycle
from cases.models import Case, Policy
from cases.privacy import erasure, retention
from protection.backup import rows
from protection.jobs import ledger
from takedowns.findings import actions
from takedowns.models import Freeze, MonthTotals
from takedowns.reports.monthly import counting, freezing, harms
from tests.cases.builders import new_case, submitted_case
from tests.ledger import drain, race
from tests.takedowns.builders import drafted, listed, recipient, sent
from tests.takedowns.monthly.reading import by_month, counted, read, seen


@pytest.fixture
def helped(at, supervisor, organisation):
    """A case with a whole story in March."""
    case, _code = submitted_case(threatened=True)
    at("03-01 12:00")
    case = lifecycle.accept(case, actor=supervisor)
    harms.classify(case, ["threatened", "covert"], actor=supervisor)
    findings = listed(case, "https://board.test/1", "https://board.test/2")
    recipient(supervisor)
    sent(drafted(findings, supervisor), supervisor)
    for day in ("03-05", "03-07"):
        at(day)
        seen(findings[0], "gone")
    return lifecycle.close(case, actor=supervisor)


MARCH = {
    **{"new": 1, "active": 1, "closed": 1, "answered": 1, "answered_in_a_day": 1, "median_response_hours": 3},
    **{"harm_posted": 1, "harm_threatened": 1, "harm_covert": 1},
    **{"findings": 2, "brought": 2, "notices": 1, "first_requests": 1, "removed": 1},
}


def test_the_job_freezes_a_month_once_it_is_over(at, helped, supervisor):
    assert not read(supervisor, 3).is_frozen
    assert not freezing.is_due()
    at("04-01 00:00")
    assert freezing.is_due()
    ledger.enqueue(freezing.JOB)
    drain("jobs.casework")
    assert not freezing.is_due()
    actions.retract_all(helped, helped.findings.all(), actor=supervisor)
    harms.classify(helped, [], left_out=True, actor=supervisor)
    erasure.erase(helped, actor=supervisor)
    assert read(supervisor, 3).is_frozen
    assert counted(supervisor, 3) == counted(supervisor, 3, 4) == MARCH


def test_retention_that_runs_before_the_job_changes_no_month(at, helped, supervisor):
    Policy.objects.update_or_create(pk=1, defaults={"closed_days": 30})
    at("12-20")
    retention.erase_if_due(helped)
    assert Case.objects.get().is_erased
    assert counted(supervisor, 3) == counted(supervisor, 3, 12) == MARCH


def test_somebody_erased_within_the_running_month_still_counts(at, helped, supervisor):
    erasure.erase(helped, actor=supervisor)
    assert counted(supervisor, 3) == MARCH
    at("04-02")
    assert counted(supervisor, 3, 4) == MARCH


def test_a_large_case_counts_once_while_its_rows_are_being_cleared(supervisor):
    case = new_case(supervisor)
    listed(case, *(f"https://board.test/{number}" for number in range(150)))
    erasure.erase(case, actor=supervisor)
    assert case.long_actions.exists()
    assert counted(supervisor, 3)["findings"] == 150


def test_people_who_were_erased_before_the_upgrade_are_counted_from_the_log(
    at, helped, supervisor, monkeypatch
):
    at("04-10")
    with monkeypatch.context() as earlier_release:
        receivers = [each for each in hooks.erasing._receivers if each is not freezing.erasing]
        earlier_release.setattr(hooks.erasing, "_receivers", receivers)
        apps.get_model("takedowns.Classification").objects.all().delete()
        erasure.erase(helped, actor=supervisor)
    figures = counted(supervisor, 3, 4)
    assert [figures[name] for name in ("new", "active", "closed", "median_response_hours")] == [1, 1, 1, 3]
    assert by_month(supervisor, "active", 3, 4) == [1, 0]


def test_a_month_holds_only_numbers_under_fixed_names_and_goes_through_a_backup(at, helped, supervisor):
    at("04-02")
    freezing.freeze_finished()
    erasure.erase(helped, actor=supervisor)
    (march,) = MonthTotals.objects.all()
    assert march.version == 1
    assert all(re.fullmatch(r"[a-z_.]+(:\d+)?", key) and type(n) is int for key, n in march.counts.items())
    for model in (Freeze, MonthTotals):
        assert model in rows.tables(apps)
        dumped = list(rows.dump(model))
        model.objects.all().delete()
        for body in dumped:
            rows.load(model, body)
    assert counted(supervisor, 3) == MARCH


def test_a_clock_in_doubt_freezes_nothing(at, helped, supervisor):
    at("09-01", trusted=False)
    assert not read(supervisor, 3).is_frozen
    assert counted(supervisor, 3) == MARCH


def test_a_month_that_a_wrong_clock_froze_opens_again_and_keeps_the_erased(at, helped, supervisor):
    new_case(supervisor)
    at("04-02")
    freezing.freeze_finished()
    erasure.erase(helped, actor=supervisor)
    at("03-20")
    assert not read(supervisor, 3).is_frozen
    new_case(supervisor)
    at("04-02")
    assert counted(supervisor, 3) == MARCH | {"new": 3, "active": 3, "harm_not_recorded": 2}


@pytest.mark.parametrize("today", ["03-20", "04-02"])
def test_an_erasure_in_the_middle_of_a_count_is_not_lost(at, helped, supervisor, monkeypatch, today):
    at(today)
    freezing.current() if today == "04-02" else freezing.freeze_finished()
    count = counting.count

    def interrupted(tally):
        monkeypatch.setattr(counting, "count", count)
        erasure.erase(helped, actor=supervisor)
        return count(tally)

    monkeypatch.setattr(counting, "count", interrupted)
    assert counted(supervisor, 3) == MARCH
    assert Case.objects.get().is_erased


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_erasures_and_freezes_at_one_moment_count_everybody_once(at, supervisor):
    cases = [new_case(supervisor) for _ in range(4)]
    at("04-02")
    erasures = [partial(erasure.erase, case, actor=supervisor) for case in cases[:3]]
    results = race(freezing.freeze_finished, *erasures, freezing.freeze_finished)
    assert [result for result in results if isinstance(result, Exception)] == []
    assert not freezing.is_due()
    assert by_month(supervisor, "active", 3, 4) == [4, 4]
    assert by_month(supervisor, "closed", 3, 4) == [0, 3]
