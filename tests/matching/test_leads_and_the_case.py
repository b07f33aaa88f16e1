"""Candidates that only a page links to a client, while something else happens to the case, page or source."""

from django.urls import reverse
from django.utils import timezone

from cases.casework import lifecycle
from cases.consent import consents
from cases.identity import identity_check, terms
from cases.models import ConsentKind
from cases.privacy import erasure
from matching.crawl.models import Source
from matching.crawl.sources import approvals
from matching.models import Decision, Lead
from matching.review import decisions, queue
from protection.devtools.demo.drawn_people import portrait, scene
from takedowns.findings import actions
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, edited, images
from tests.safeguards.actions import lift
from tests.staff import api_as, portal_as


def decide(world, candidate, decision):
    decided = decisions.decide(candidate, decision, actor=world.caseworker)
    drain()
    return decided


def test_a_page_that_was_read_while_the_consent_had_lapsed_is_found_after_the_renewal(world):
    case = world.client_by_terms("QXZ-481")
    case.consents.filter(kind="search").update(expires_at=timezone.now())
    world.show("a", "QXZ-481")
    world.search()
    assert not (case.candidates.exists() or Lead.objects.exists())
    consents.give(case, ConsentKind.SEARCH, actor=world.caseworker)
    drain()
    assert world.found(case) == [["a"]]


def test_clients_who_share_a_term_decide_and_are_erased_each_by_themselves(world):
    first, second = world.client_by_terms("QXZ-481"), world.client_by_terms("ｑｘｚ４８１")
    world.show("a", "QXZ-481" + images("a"), a=scene(1))
    world.show("b", "QXZ-481")
    world.search()
    assert world.found(first) == world.found(second) == [["a"], ["b"]]
    for candidate in first.candidates.all():
        decide(world, candidate, Decision.NOT_CLIENT)
    world.show("b", "QXZ-481, and more words")
    world.search_again()
    assert {row.state for row in first.candidates.all()} == {"rejected"}
    erasure.erase(first, actor=world.supervisor)
    world.show("c", "QXZ-481")
    world.search_again()
    assert world.found(second) == [["a"], ["b"], ["c"]]
    assert {row.state for row in second.candidates.all()} == {"open"}


def test_a_stopped_page_or_picture_is_not_offered_by_its_words_until_the_stop_is_lifted(world):
    other, address = new_case(world.caseworker), world.site.url
    world.show("page", "QXZ-481" + images("own"), own=scene(1))
    world.show("copy", "QXZ-481" + images("copy"), copy=edited(scene(2)))
    world.show("mixed", "QXZ-481" + images("copy", "beside"), beside=scene(3))
    world.show("original", images("original"), original=scene(2))
    stopped = [
        actions.add(other, address("/page"), "", actor=world.caseworker),
        actions.add(other, address("/original"), address("/original.bin"), actor=world.caseworker),
    ]
    drain()
    for finding in stopped:
        actions.stop_as_minor(finding, actor=world.caseworker)
    world.search()
    case = world.client_by_terms("QXZ-481")
    drain()
    assert [place.media_url for place in case.candidates.get().places] == [address("/beside.bin")]

    for stop in other.minor_stops.all():
        lift(world, stop)
    world.search_again()
    assert {name for names in world.found(case) for name in names} == {"copy", "mixed", "page"}


def test_a_term_that_is_taken_off_finds_no_more_and_its_words_go_with_the_consents(world):
    case = world.client_by_terms("QXZ-481")
    world.show("a", "QXZ-481")
    world.search()
    terms.replace(case, [], actor=world.caseworker)
    world.show("b", "QXZ-481")
    world.search_again()
    assert case.candidates.get().words[1] == "QXZ-481"
    lifecycle.withdraw(case, actor=world.caseworker)
    assert case.candidates.get().words is None


def test_the_rest_of_a_post_waits_for_a_paused_source(world):
    case = world.client()
    world.show("a", images("face", "one"), face=portrait(CLIENT, 3), one=scene(1))
    world.search()
    approvals.pause(Source.objects.get(), actor=world.supervisor)
    decide(world, case.candidates.get(), Decision.REMOVE)
    assert case.candidates.count() == 1
    approvals.resume(Source.objects.get(), actor=world.supervisor)
    Lead.objects.update(due_at=timezone.now())
    drain()
    assert case.candidates.filter(kind="same_post").count() == 1


def test_every_page_and_route_of_a_candidate_answers_for_one_without_a_face(world, reviewer):
    case = world.client_by_terms("QXZ-481")
    world.show("bare", "QXZ-481")
    world.show("shown", "QXZ-481" + images("first", "second"), first=scene(1), second=scene(2))
    world.search()
    decide(world, world.candidate(case, "shown"), Decision.REMOVE)
    assert case.candidates.count() == 3
    for staff in (world.caseworker, reviewer):
        portal, api = portal_as(staff), api_as(staff)
        for row in case.candidates.all():
            answers = [
                *(portal.get(reverse(f"matching:{name}", args=[row.pk])) for name in ("candidate", "ask")),
                portal.post(reverse("matching:promote", args=[row.pk])),
                *(api.get(f"/api/v1/candidates/{row.pk}/{route}") for route in ("", "face/")),
                *(api.post(f"/api/v1/candidates/{row.pk}/{route}/") for route in ("reveal", "promote")),
                api.get("/api/v1/candidates/"),
            ]
            assert all(answer.status_code < 500 for answer in answers)
            assert staff != reviewer or not any(b"QXZ" in answer.content for answer in answers)
    assert not case.photos.exists()


def test_a_doubtful_face_beside_a_term_is_decided_by_somebody_who_sees_the_words(world, reviewer):
    case = world.client()
    terms.replace(case, [terms.NewTerm("QXZ-481", True)], actor=world.caseworker)
    identity_check.approve(case, actor=world.supervisor)
    world.show("named", "QXZ-481" + images("a"), a=portrait(CLIENT, 3))
    world.show("plain", images("b"), b=portrait(CLIENT, 4))
    world.search()
    case.candidates.update(score=0.1, rank=0.1)
    named, plain = world.candidate(case, "named"), world.candidate(case, "plain")
    assert (named.kind, named.words[1]) == ("face", "QXZ-481")
    assert list(queue.likely_strangers(world.caseworker)) == [plain]
    assert list(queue.waiting(reviewer, "open")) == [plain]
    assert queue.claim_next(world.caseworker, 1, first=named.pk) == [named]
    assert "<mark>QXZ-481</mark>" in portal_as(world.caseworker).get(reverse("matching:review")).text
