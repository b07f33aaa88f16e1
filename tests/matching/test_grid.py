"""The grid of faces, the reposts, and undoing a decision on many candidates."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from cases.models import Case
from matching.models import Candidate, ClientAnswer, Decision
from matching.review import decisions, queue
from matching.views import grid, together
from matching.vision.copies import exchange, frames_from_bytes
from matching.watchlist import approval, hash_exchange
from protection.devtools.demo.drawn_people import portrait
from tests.ledger import drain, race
from tests.matching.scenery import CLIENT
from tests.staff import make_staff, portal_as

GRID, REPOSTS, UNDO = "/review/grid/", "/review/reposts/", "/review/undo/"


@pytest.fixture
def doubtful(world):
    """Three candidates whose scores are below the strict threshold, least likely first."""
    case = world.client()
    for take in (3, 4, 5):
        world.post(f"p{take}", portrait(CLIENT, take))
    world.search()
    for place, row in enumerate(case.candidates.all()):
        Candidate.objects.filter(pk=row.pk).update(score=0.82 + place / 100, rank=0.82 + place / 100)
    return list(case.candidates.order_by("rank"))


def tiles(portal):
    return re.findall(r'data-shown="([^"]+)"', portal.get(GRID).text)


def ids(rows):
    return [str(row.pk) for row in rows]


def states(rows):
    return [Candidate.objects.get(pk=row.pk).state for row in rows]


def undo_form(page):
    return {
        "page": page.resolver_match.url_name,
        "made": re.findall(r'name="made"\s+value="([^"]+)"', page.text),
    }


def test_an_open_grid_leaves_a_colleagues_console_its_work_and_shares_no_face_with_another_grid(
    world, doubtful, reviewer, monkeypatch
):
    monkeypatch.setattr(grid, "GRID_SIZE", 2)
    first, second = portal_as(reviewer), portal_as(make_staff("reviewer"))
    assert (tiles(first), tiles(second)) == (ids(doubtful[:2]), ids(doubtful[2:]))
    assert tiles(first) == ids(doubtful[:2])
    assert queue.claim_next(world.caseworker, 2) == [doubtful[2], doubtful[1]]
    assert (tiles(first), tiles(second)) == (ids(doubtful[:1]), [])
    Candidate.objects.update(claimed_until=timezone.now() - queue.CLAIM_TIME)
    assert tiles(second) == ids(doubtful[:2])


@pytest.mark.races
def test_grids_that_open_at_one_moment_share_no_face(doubtful):
    reviewers = [make_staff("reviewer") for _ in range(4)]
    sheets = race(*[lambda who=who: queue.claim_least_likely(who, 1) for who in reviewers])
    assert sorted(ids(row for sheet in sheets for row in sheet)) == sorted(ids(doubtful))


def test_what_should_be_looked_at_singly_is_neither_offered_nor_dismissed_in_the_grid(
    world, doubtful, reviewer
):
    portal, row = portal_as(reviewer), Candidate.objects.filter(pk=doubtful[0].pk)

    def assert_kept_out(why):
        assert str(doubtful[0].pk) not in tiles(portal), why
        portal.post(GRID, {"candidates": [doubtful[0].pk]})
        assert row.get().state == "open", why

    for sure in ({"score": 0.95, "rank": 0.95}, {"rank": 1.5}, {"kind": "copy"}):
        row.update(**sure)
        assert_kept_out(sure)
        row.update(score=0.82, rank=0.82, kind="face")
    for care in ("urgent", "look_alike", "age_in_doubt"):
        Case.objects.update(**{care: True})
        assert_kept_out(care)
        Case.objects.update(**{care: False})
    assert tiles(portal) == ids(doubtful)
    ClientAnswer.objects.create(candidate=doubtful[0], is_me=True, asked_by=world.caseworker)
    assert_kept_out("answered")


def test_a_doubtful_face_leaves_the_grid_when_it_proves_a_copy_or_a_closer_likeness(
    world, doubtful, reviewer
):
    copy, closer, other = doubtful
    line = exchange.write_pdq([frames_from_bytes(copy.frames)[0].fingerprint])
    hash_exchange.import_hashes(copy.case, line.encode(), actor=world.caseworker)
    approval.approve(copy.case, list(copy.case.watched.values_list("pk", flat=True)), actor=world.supervisor)
    drain()
    assert tiles(portal_as(reviewer)) == ids([closer, other])
    # As after a new photo: the file is compared again, and now scores more than is on record.
    decisions.decide(closer, Decision.NOT_CLIENT, actor=reviewer)
    decisions.undo(closer, actor=reviewer)
    drain()
    assert tiles(portal_as(reviewer)) == ids([other])


def test_the_grid_dismisses_only_the_ticked_faces_and_says_which_a_colleague_has_taken(
    world, doubtful, reviewer
):
    portal = portal_as(reviewer)
    portal.post(GRID, {"candidates": ids(doubtful[:1])})
    assert states(doubtful) == ["rejected", "open", "open"]
    decisions.decide(doubtful[1], Decision.REMOVE, actor=world.caseworker)
    queue.claim_next(world.caseworker, 1)
    page = portal.post(GRID, {"candidates": ids(doubtful[1:])}, follow=True)
    assert "2 candidates were passed over" in page.text and not undo_form(page)["made"]
    assert states(doubtful) == ["rejected", "confirmed", "open"]


def test_undoing_a_sheet_passes_over_what_was_stopped_or_decided_anew_and_is_nobody_elses(
    world, doubtful, reviewer, monkeypatch
):
    portal = portal_as(reviewer)
    form = undo_form(portal.post(GRID, {"candidates": ids(doubtful)}, follow=True))
    assert undo_form(portal.get(GRID)) == form and not undo_form(portal.get(REPOSTS))["made"]
    monkeypatch.setattr(together, "OFFERED_FOR", timedelta())
    assert not undo_form(portal.get(GRID))["made"]
    assert (
        "Only the person who decided" in portal_as(make_staff("reviewer")).post(UNDO, form, follow=True).text
    )
    portal_as(make_staff("caseworker")).post(UNDO, form)
    assert states(doubtful) == ["rejected"] * 3

    decisions.decide(doubtful[0], Decision.MINOR, actor=world.caseworker)
    decisions.undo(doubtful[1], actor=world.caseworker)
    decisions.decide(doubtful[1], Decision.LEAVE, actor=reviewer)
    page = portal.post(UNDO, form, follow=True).text
    assert "1 decision was undone." in page and "2 decisions could not be undone." in page
    assert states(doubtful) == ["minor", "left", "open"]


def test_undoing_reposts_asks_before_it_destroys_evidence_and_keeps_the_earlier_decision(world, candidate):
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    world.post("b", file="a")
    world.search()
    portal, findings = portal_as(world.caseworker), candidate.case.findings.standing()
    form = undo_form(portal.post(REPOSTS, {"candidates": [candidate.pk], "decision": "remove"}, follow=True))
    drain()
    question = portal.post(UNDO, form)
    assert "This destroys evidence" in question.text and findings.count() == 2
    assert undo_form(question)["made"] == form["made"]
    assert portal.post(UNDO, {**form, "destroy_evidence": ""})["Location"] == REPOSTS
    assert (states([candidate]), findings.count()) == (["reposted"], 1)


@pytest.mark.django_db
def test_nonsense_in_a_bulk_form_is_a_bad_request(reviewer):
    portal, pk = portal_as(reviewer), str(reviewer.pk)
    answers = [
        portal.post(GRID, {"candidates": ["x"]}),
        portal.post(REPOSTS, {"candidates": [pk]}),
        portal.get(REPOSTS, {"case": "x"}),
        portal.post(UNDO, {"page": "elsewhere"}),
        portal.post(UNDO, {"page": "grid", "made": [pk]}),
        portal.post(UNDO, {"page": "grid", "made": [f"{pk} 2026-01-01"] * 101}),
    ]
    assert [answer.status_code for answer in answers] == [400] * 6


def test_a_fuller_sheet_costs_no_more_queries(doubtful, reviewer, monkeypatch):
    def queries(size):
        monkeypatch.setattr(grid, "GRID_SIZE", size)
        with CaptureQueriesContext(connection) as made:
            assert len(tiles(portal)) == size
        return len(made)

    portal = portal_as(reviewer)
    queries(1)
    assert queries(3) <= queries(1)


def test_a_sheet_is_undone_by_key_and_its_faces_return_while_the_ticks_stay(
    world, doubtful, open_page, reviewer
):
    page = open_page(reviewer)
    page.goto(GRID)
    boxes = page.get_by_role("checkbox")
    boxes.nth(0).check()
    boxes.nth(1).check()
    page.keyboard.press("3")
    expect(page.get_by_text("2 candidates were marked “Not the client”.")).to_be_in_viewport()
    page.wait_for_load_state()
    page.keyboard.press("z")
    expect(page.get_by_text("Being fetched again")).to_have_count(2)
    page.wait_for_selector("body[data-live]")
    boxes.check()
    # Their made-up scores must survive the new analysis.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("matching.scan.candidates.SAME_SCORE", 1)
        drain()
    expect(boxes).to_have_count(3)
    expect(boxes.nth(2)).to_be_checked()
    boxes.nth(0).check()
    decisions.decide(doubtful[2], Decision.MINOR, actor=world.caseworker)
    expect(page.get_by_text("No longer on this sheet")).to_be_visible()
    expect(page.get_by_alt_text("The face that was found")).to_have_count(2)
    expect(page.locator("[data-ticked]")).to_have_text("1")
