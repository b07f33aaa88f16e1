"""Undoing and retracting reach exactly what was done."""

import json

import pytest

from cases.casework import details, lifecycle
from cases.consent import consents
from cases.models import ConsentKind
from matching import receivers
from matching.crawl.models import Media
from matching.crawl.sources import approvals
from matching.review import decisions, follow_up
from protection.devtools.demo.drawn_people import portrait
from takedowns.findings import actions
from takedowns.models import EventKind
from takedowns.notices import correspondence, drafts, exports, mailing, preview
from tests.cases.builders import new_case
from tests.cases.checks import refused
from tests.ledger import drain
from tests.matching.scenery import CLIENT
from tests.safeguards.actions import decide, finding_at, fresh
from tests.sites import Site, page
from tests.staff import api_as, portal_as
from tests.takedowns.builders import altered, drafted, listed, recipient

PICTURE = portrait(CLIENT, 3)


def standing(case):
    return sorted(row.page_url.rsplit("/", 1)[1] for row in case.findings.standing())


def undo(world, candidate):
    return decisions.undo(candidate, actor=world.caseworker)


def test_undoing_a_reposts_decision_leaves_the_originals_findings_and_evidence(world, candidate):
    case = candidate.case
    first = decide(world, case, "a")
    drafts.approve(drafted([finding_at(case, "a")], world.caseworker), actor=world.caseworker)
    world.post("b", file="a")
    world.search()
    for decision in ("remove", "leave", "unsure"):
        decide(world, case, "b", decision)
        undone = undo(world, candidate)
        assert (undone.state, undone.decided_at, standing(case)) == ("reposted", first.decided_at, ["a"])
        assert (case.captures.get().finding, case.watched.count()) == (finding_at(case, "a"), 1)


def test_undoing_keeps_an_earlier_leave_it(world, candidate):
    case = candidate.case
    decide(world, case, "a", "leave")
    with Site({"/": page('<img src="/x.jpg">'), "/x.jpg": PICTURE}) as other:
        approvals.add(
            other.url("/"), "A test", actor=world.supervisor, terms=approvals.Terms(requests_per_second=1000)
        )
        drain()
        for decision in ("remove", "not_client"):
            decisions.decide(candidate, decisions.Decision(decision), actor=world.caseworker)
            assert [place.state for place in undo(world, candidate).places] == ["dismissed", "new"]
        decisions.decide(candidate, decisions.Decision.REMOVE, actor=world.caseworker)
    assert [row.media_url for row in case.findings.standing()] == [other.url("/x.jpg")]


def test_undoing_leaves_a_finding_that_staff_had_added_themselves(world, candidate):
    own = actions.add(candidate.case, world.site.url("/a"), world.site.url("/a.bin"), actor=world.caseworker)
    decide(world, candidate.case, "a")
    undo(world, candidate)
    assert fresh(own).is_standing and own.captures.exists()


def test_a_stale_undo_button_does_not_undo_a_colleagues_later_decision(world, candidate):
    shown = decide(world, candidate.case, "a", "unsure").decided_at
    decisions.decide(candidate, decisions.Decision.LEAVE, actor=world.supervisor)
    answer = portal_as(world.caseworker).post(
        f"/review/{candidate.pk}/undo/", {"decided_at": shown.isoformat()}
    )
    assert (answer.status_code, fresh(candidate).state) == (409, "left")


def test_retracting_the_last_finding_takes_back_the_confirmation(world, candidate):
    case = candidate.case
    world.post("b", file="a")
    world.search()
    decide(world, case, "a")
    world.post("waiting", altered(PICTURE, side=400))
    world.search()

    def in_the_copy():
        return [
            place["page_url"][-1] for place in json.loads(receivers.export(case)["search.json"])["confirmed"]
        ]

    actions.retract(finding_at(case, "a"), actor=world.caseworker)
    assert (fresh(candidate).state, in_the_copy(), world.candidate(case, "waiting").state) == (
        "confirmed",
        ["b"],
        "reposted",
    )
    actions.retract(finding_at(case, "b", "a"), actor=world.caseworker)
    world.post("later", altered(PICTURE, side=300))
    world.search()
    assert (in_the_copy(), case.watched.count(), {row.state for row in case.candidates.all()}) == (
        [],
        0,
        {"open"},
    )
    decide(world, case, "a")
    assert standing(case)[:2] == ["a", "b"]


@pytest.mark.parametrize("later", [False, None])
def test_the_clients_later_answer_cancels_their_yes_and_the_console_shows_it(world, candidate, later):
    case = details.edit(candidate.case, look_alike=True, actor=world.caseworker)
    follow_up.record_answer(candidate, is_me=True, consented=False, actor=world.caseworker)
    assert "The client said: this is me" in portal_as(world.caseworker).get("/review/").text
    decide(world, case, "a")
    notice = drafts.approve(drafted(case.findings.all(), world.caseworker), actor=world.caseworker)
    follow_up.record_answer(candidate, is_me=later, consented=None, actor=world.caseworker)
    assert [lack.code for lack in preview.of(fresh(notice)).missing] == ["client_confirmation"]
    assert any("not them" in caution for caution in preview.of(fresh(notice)).cautions) == (later is False)
    assert (
        api_as(world.caseworker).get(f"/api/v1/candidates/{candidate.pk}/").json()["answer"]["is_me"] is later
    )


def retract_it(case, actor):
    actions.retract(case.findings.get(), actor=actor)


def withdraw_and_come_back(case, actor):
    lifecycle.resume(lifecycle.withdraw(case, actor=actor), actor=actor)
    consents.give(case, ConsentKind.REMOVAL, actor=actor)


@pytest.mark.parametrize("meanwhile", [retract_it, withdraw_and_come_back])
def test_a_notice_in_doubt_does_not_outlive_what_would_have_cancelled_it(mailbox, caseworker, meanwhile):
    case = new_case(caseworker)
    notice = drafted(listed(case, "https://board.test/1"), caseworker, recipient=recipient(caseworker))
    mailbox.behaviour = "hang up"
    mailing.send(drafts.approve(notice, actor=caseworker), actor=caseworker)
    drain("jobs.casework")
    meanwhile(case, caseworker)
    if meanwhile is retract_it:
        with refused("retracted"):
            exports.export(notice, "eml", actor=caseworker)
    assert correspondence.record(notice, EventKind.NOT_SENT, actor=caseworker).state == "cancelled"
    with refused("wrong_state"):
        mailing.send(notice, actor=caseworker)


def test_a_dismissed_strangers_addresses_are_forgotten_until_the_decision_is_undone(world, candidate):
    decide(world, candidate.case, "a", "not_client")
    assert [(row.page_url, row.media_url) for row in candidate.locations.all()] == [("", "")]
    pages = [f"/review/{candidate.pk}/", "/review/all/"]
    shown = [portal_as(world.caseworker).get(each).text for each in pages]
    shown.append(api_as(world.caseworker).get(f"/api/v1/cases/{candidate.case_id}/candidates/").text)
    assert not any("127.0.0.1" in text for text in shown)
    undo(world, candidate)
    decisions.decide(candidate, decisions.Decision.REMOVE, actor=world.caseworker)
    assert standing(candidate.case) == ["a"]


def test_if_the_crawl_has_forgotten_it_too_it_is_confirmed_once_it_is_met_again(world, candidate):
    decide(world, candidate.case, "a", "not_client")
    Media.objects.all().delete()
    undo(world, candidate)
    with refused("no_location"):
        decisions.decide(candidate, decisions.Decision.REMOVE, actor=world.caseworker)
    world.post("b", file="a")
    world.search()
    assert decide(world, candidate.case, "b").state == "confirmed" and standing(candidate.case) == ["b"]
