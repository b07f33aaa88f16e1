import uuid

import pytest

from takedowns.findings import actions
from takedowns.models import EventKind, Notice, Step
from takedowns.notices import correspondence, drafts
from takedowns.reports.monthly import freezing
from tests.takedowns.builders import drafted, listed, recipient, sent
from tests.takedowns.monthly.reading import by_month, counted, seen

OUTCOMES = ("removed", "partly_removed", "reappeared", "unconfirmed")


@pytest.fixture
def finding(case):
    return listed(case, "https://board.test/1")[0]


def play(at, finding, story, freezes=True):
    for step in story.split(", "):
        moment, verdict = step.rsplit(" ", 1)
        at(moment)
        if freezes:
            freezing.freeze_finished()
        seen(finding, verdict)


@pytest.mark.parametrize("freezes", [True, False])
def test_removed_back_and_removed_again_counts_in_each_of_those_months(at, finding, supervisor, freezes):
    story = (
        "03-05 gone, 03-06 gone, 03-20 gone, 04-02 gone, 04-09 up, 04-10 up, 05-01 up, 05-07 gone, 05-09 gone"
    )
    play(at, finding, f"{story}, 06-01 gone", freezes)
    assert by_month(supervisor, "removed", 3, 6) == [1, 0, 1, 0]
    assert by_month(supervisor, "reappeared", 3, 6) == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("03-05 gone, 03-05 12:00 gone", {"unconfirmed": 1}),
        ("03-05 gone, 03-06 up, 03-07 gone, 03-08 up", {}),
        ("03-05 gone, 03-06 busy, 03-07 gone, 03-08 busy, 03-09 gone", {"removed": 1}),
        ("03-05 gone, 03-06 gone, 03-07 answers, 03-08 gone, 03-09 gone", {"removed": 1}),
        ("03-05 gone, 03-06 gone, 03-07 answers, 03-08 up", {"removed": 1, "reappeared": 1}),
        (
            "03-05 gone, 03-06 gone, 03-07 up, 03-08 gone, 03-09 gone, 03-10 up",
            {"removed": 1, "reappeared": 1},
        ),
        ("03-05 partly, 03-06 up, 03-07 partly, 04-02 partly", {"partly_removed": 1}),
        ("03-05 partly, 03-06 gone, 03-07 gone", {"partly_removed": 1, "removed": 1}),
    ],
)
def test_repeated_and_wavering_checks_count_once(at, finding, supervisor, story, expected):
    play(at, finding, story)
    assert {
        name: number for name, number in counted(supervisor, 3, 4).items() if name in OUTCOMES
    } == expected


@pytest.mark.parametrize(("freezes", "expected"), [(True, [0, 1, 0]), (False, [1, 0, 0])])
def test_a_removal_confirmed_after_midnight_is_counted_once(at, finding, supervisor, freezes, expected):
    play(at, finding, "03-31 20:00 gone, 04-01 20:00 gone, 05-02 gone", freezes)
    assert by_month(supervisor, "removed", 3, 5) == expected
    assert by_month(supervisor, "unconfirmed", 3, 5) == [freezes, 0, 0]


def test_a_retracted_or_stopped_finding_counts_for_nothing(at, case, supervisor):
    mistaken, stopped = listed(case, "https://board.test/1", "https://board.test/2")
    play(at, mistaken, "03-05 gone, 03-06 gone")
    actions.retract(mistaken, actor=supervisor)
    actions.stop_as_minor(stopped, actor=supervisor)
    assert counted(supervisor, 3) == {"new": 1, "active": 1, "harm_not_recorded": 1}


def test_a_finding_is_de_listed_once_whichever_engines_do_it(at, case, supervisor):
    both, mistaken = listed(case, "https://board.test/1", "https://board.test/2")
    at("04-02")
    actions.record_delisted(case, [both.pk, mistaken.pk], "bing", actor=supervisor)
    actions.set_delisted(mistaken, [], actor=supervisor)
    at("05-02")
    freezing.freeze_finished()
    actions.record_delisted(case, [both.pk], "google", actor=supervisor)
    assert by_month(supervisor, "delisted", 3, 5) == [0, 1, 0]


def test_what_the_search_found_is_told_from_what_the_client_brought(case, supervisor):
    listed(
        case,
        "https://board.test/1",
        "https://board.test/2",
        ("https://board.test/3", "", False, uuid.uuid4()),
    )
    figures = counted(supervisor, 3)
    assert (figures["findings"], figures["brought"], figures["found"]) == (3, 2, 1)


def test_only_sent_notices_count_by_their_step(case, supervisor):
    recipient(supervisor)
    rows = listed(case, *(f"https://board.test/{number}" for number in range(5)))
    drafted(rows[4:], supervisor)
    for row, step in zip(rows, (Step.SITE, Step.REMINDER, Step.HOST, Step.SEARCH), strict=False):
        Notice.objects.filter(pk=sent(drafted([row], supervisor), supervisor).pk).update(step=step)
    figures = counted(supervisor, 3)
    assert [figures[name] for name in ("notices", "first_requests", "follow_ups", "search_requests")] == [
        4,
        1,
        2,
        1,
    ]


def test_a_sending_that_is_recorded_after_its_month_was_frozen_is_not_lost(at, finding, supervisor):
    recipient(supervisor)
    notice = drafts.approve(drafted([finding], supervisor), actor=supervisor)
    sent_at = at("03-30")
    at("04-02")
    freezing.freeze_finished()
    at("04-03")
    correspondence.record(notice, EventKind.SENT_BY_HAND, at=sent_at, actor=supervisor)
    at("05-02")
    assert by_month(supervisor, "notices", 3, 5) == [0, 1, 0]
