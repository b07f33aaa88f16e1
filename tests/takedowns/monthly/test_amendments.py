import uuid
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.casework import codes, lifecycle
from cases.models import Case
from cases.privacy import erasure
from protection.vault import keys
from takedowns.models import Amendment, Finding, MonthTotals
from takedowns.reports.monthly import freezing, report
from takedowns.reports.monthly.amendments import amending
from takedowns.reports.monthly.months import Month, Period
from takedowns.sites.url_keys import url_key
from tests.cases.builders import new_case
from tests.takedowns.builders import listed
from tests.takedowns.ledgers import ledgers
from tests.takedowns.monthly.reading import by_month, counted, read, seen

SOURCE = uuid.uuid4()


def day(month, year=2030):
    return datetime(year, month, 10, tzinfo=UTC)


def old_case(case_id, opened, ended=None):
    keys.create(case_id)
    state = "closed" if ended else "open"
    return Case.objects.create(
        id=case_id, reference=codes.new_reference(), state=state, created_at=opened, ended_at=ended
    )


def imported(opened, ended=None, source=SOURCE):
    case_id = uuid.uuid4()
    with amending([case_id], source=source):
        return old_case(case_id, opened, ended)


def test_an_import_adds_to_a_frozen_month_and_keeps_those_who_were_erased(at, supervisor):
    erased = new_case(supervisor)
    at("04-02")
    freezing.freeze_finished()
    erasure.erase(erased, actor=supervisor)
    imported(day(3))
    assert by_month(supervisor, "new", 3, 4) == [2, 0]
    assert by_month(supervisor, "active", 3, 4) == [2, 2]
    march, april = read(supervisor, 3, 4).months
    assert [each.changes for each in march.amendments] == [{"new": 1, "active": 1, "harm_not_recorded": 1}]
    assert (march.status, april.status) == ("Amended", "Provisional")
    assert counted(supervisor, 3, 4)["active"] == 2


def test_a_ledger_amends_the_months_of_its_history_once(at, supervisor):
    at("04-02")
    freezing.freeze_finished()
    history = {"consent": "2030-02-03", "to": "abuse@board.test", "sent": "2030-02-05"}
    rows = [ledgers.row("Client A", 1, **history, outcome="削除済み", removed="2030-03-04")]
    rows += [ledgers.row("", place, **history) for place in range(2, 130)]  # two batches
    for _time in range(2):
        ledgers.imported(supervisor, *rows)
        assert by_month(supervisor, "new", 2, 4) == [1, 0, 0]
        assert by_month(supervisor, "removed", 2, 4) == [0, 1, 0]
        assert by_month(supervisor, "brought", 2, 4) == [129, 0, 0]
        assert [len(each.amendments) for each in read(supervisor, 2, 4).months] == [1, 1, 0]


def test_months_before_any_report_are_amended_though_the_job_never_ran(supervisor):
    imported(day(11, 2024), day(1, 2025))
    found = report.read(Period.chosen(Month(2024, 4), Month(2025, 3)), actor=supervisor)
    assert [str(each.month) for each in found.amendments] == ["2024-11", "2024-12", "2025-01"]
    assert [found.total[name] for name in ("new", "active", "closed", "answered", "unanswered")] == [
        1,
        1,
        1,
        0,
        0,
    ]


def test_batches_share_one_amendment_and_another_import_has_its_own(at, supervisor):
    imported(day(2))
    last_batch = at("03-02")
    imported(day(2))
    other_import = at("03-03")
    imported(day(2), source=uuid.uuid4())
    listed = [(each.at, each.changes["new"]) for each in read(supervisor, 2).amendments]
    assert listed == [(last_batch, 2), (other_import, 1)]


def test_more_rows_for_a_known_case_add_only_the_difference(supervisor):
    case = imported(day(1))
    with amending([case.pk], source=uuid.uuid4()):
        listed(case, "https://board.test/1")
        Finding.objects.update(created_at=day(1), state="removed", removed_at=day(2))
    assert by_month(supervisor, "active", 1, 3) == by_month(supervisor, "harm_posted", 1, 3) == [1, 1, 1]
    assert by_month(supervisor, "findings", 1, 3) == [1, 0, 0]
    assert by_month(supervisor, "removed", 1, 3) == [0, 1, 0]


@pytest.mark.parametrize(("verdict", "reappeared"), [("gone", 0), ("up", 1)])
def test_an_imported_removal_stays_in_its_month_whatever_the_recheck_finds(
    at, supervisor, verdict, reappeared
):
    case = imported(day(1))
    unconfirmed = listed(case, "https://board.test/1")[0]
    seen(unconfirmed, "gone")
    with amending([case.pk], source=SOURCE):
        finding = listed(case, "https://board.test/2")[0]
        finding.change(created_at=day(1), state="removed", reason="by_hand", removed_at=day(2))
    at("03-05")
    seen(finding, verdict)
    assert by_month(supervisor, "removed", 1, 3) == [0, 1, 0]
    assert by_month(supervisor, "reappeared", 1, 3) == [0, 0, reappeared]
    assert by_month(supervisor, "unconfirmed", 1, 3) == [0, 0, 1]


def test_a_case_that_arrives_paused_is_active_only_until_its_last_record(at, supervisor):
    at("06-02")
    case_id = uuid.uuid4()
    with amending([case_id], source=SOURCE):
        case = old_case(case_id, day(1))
        case.move_to("paused")
    for month in (3, 2):
        url = f"https://board.test/{month}"
        with amending([case_id], source=SOURCE, page_keys=[url_key(url)]):
            listed(case, url)[0].change(created_at=day(month), last_activity_at=day(month))
    assert by_month(supervisor, "active", 1, 6) == [1, 1, 1, 0, 0, 0]
    assert (
        by_month(supervisor, "findings", 1, 6)
        == by_month(supervisor, "harm_posted", 1, 6)
        == [0, 1, 1, 0, 0, 0]
    )
    lifecycle.resume(case, actor=supervisor)
    assert by_month(supervisor, "active", 4, 6) == [0, 0, 1]
    assert [read(supervisor, 1, 6).total[name] for name in ("active", "closed")] == [1, 0]


def test_a_block_that_changes_nothing_writes_nothing(supervisor):
    case = imported(day(1), day(2))
    with CaptureQueriesContext(connection) as queries, amending([case.pk, uuid.uuid4()], source=uuid.uuid4()):
        pass
    assert [query for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))] == []


def test_a_block_that_fails_amends_nothing():
    case_id = uuid.uuid4()
    with pytest.raises(ZeroDivisionError), amending([case_id], source=SOURCE):
        old_case(case_id, day(1)).pk.int / 0
    assert not (Amendment.objects.exists() or MonthTotals.objects.exists())


@pytest.mark.parametrize(("move", "active"), [(lifecycle.resume, [1, 0, 1]), (lifecycle.withdraw, [1, 0, 0])])
def test_an_imported_closing_is_remembered_when_the_case_moves_again(supervisor, move, active):
    move(imported(day(1), day(1)), actor=supervisor)
    assert by_month(supervisor, "active", 1, 3) == active
    assert by_month(supervisor, "closed", 1, 3) == [1, 0, 0]
    assert read(supervisor, 2, 3).total["active"] == active[-1]


def test_a_batch_costs_the_same_queries_whatever_its_clients_and_months():
    def queries_for(clients, year):
        ids = [uuid.uuid4() for _ in range(clients)]
        with CaptureQueriesContext(connection) as queries, amending(ids, source=SOURCE):
            before = len(queries)
            for case_id in ids:
                old_case(case_id, day(1, year), day(2))
            own = len(queries) - before
        return len(queries) - own

    freezing.freeze_finished()
    assert queries_for(1, 2030) == queries_for(20, 2022)
