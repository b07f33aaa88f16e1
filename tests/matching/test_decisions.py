import json
from dataclasses import replace

import pytest
from django.http import Http404

from cases import minors
from cases.casework import lifecycle
from cases.identity import identity_check
from cases.models import Case, Policy
from matching import hooks, receivers
from matching.crawl.sources import approvals
from matching.models import Candidate, Decision, Enrolment
from matching.review import decisions, follow_up, viewing
from protection.audit import chain
from protection.audit.models import Entry
from protection.core.refusals import Conflict, Forbidden, Refused
from protection.devtools.demo.drawn_people import portrait
from protection.jobs import streams
from protection.vault import files
from tests.ledger import drain, race
from tests.matching.scenery import CLIENT, OTHER_CLIENT, edited
from tests.sites import Site, page
from tests.staff import make_staff


@pytest.fixture
def confirmed(monkeypatch):
    """The pages that have been handed on for removal, in order."""
    pages = []
    record = lambda _case, places, _actor: pages.extend(p.page_url.rsplit("/", 1)[1] for p in places)  # noqa: E731
    monkeypatch.setattr(hooks.confirmed, "_receivers", [*hooks.confirmed._receivers, record])
    return pages


def fresh(candidate):
    return Candidate.objects.get(pk=candidate.pk)


def stored(candidate):
    return {candidate.crop_file, candidate.picture_file} & set(files.names(candidate.case_id))


def test_a_score_alone_confirms_nothing(confirmed, candidate):
    assert (candidate.state, confirmed) == ("open", [])


def test_a_new_page_comes_back_and_only_it_is_confirmed_next(world, candidate, confirmed):
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    world.post("b", file="a")
    world.search()
    assert (fresh(candidate).state, confirmed) == ("reposted", ["a"])
    assert decisions.decide_many([candidate], Decision.REMOVE, actor=world.caseworker) == 1
    assert (fresh(candidate).state, confirmed) == ("confirmed", ["a", "b"])


def test_a_decided_candidate_cannot_be_decided_again(world, candidate):
    decisions.decide(candidate, Decision.LEAVE, actor=world.caseworker)
    with pytest.raises(Conflict, match="already_decided"):
        decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)


@pytest.mark.races
def test_of_many_decisions_at_one_moment_exactly_one_counts(world, candidate, confirmed):
    reviewers = [make_staff("reviewer") for _ in range(6)]
    results = race(
        *[lambda who=who: decisions.decide(fresh(candidate), Decision.REMOVE, actor=who) for who in reviewers]
    )
    assert sorted(type(result).__name__ for result in results) == ["Candidate"] + ["Conflict"] * 5
    assert confirmed == ["a"]
    assert Entry.objects.filter(action="candidate.decided").count() == 1
    assert chain.verify().fault is None


@pytest.mark.races
def test_workers_that_meet_one_picture_at_one_moment_make_one_candidate(world, monkeypatch):
    monkeypatch.setitem(
        streams.registry, "scan.images", replace(streams.registry["scan.images"], batch_size=1)
    )
    case = world.client()
    for quality in range(60, 66):
        world.post(f"q{quality}", edited(portrait(CLIENT, 3), quality=quality))
    approvals.add(
        world.site.url("/"), "A test", actor=world.supervisor, terms=approvals.Terms(requests_per_second=1000)
    )
    drain(*(name for name in streams.registry if name != "scan.images"))
    assert race(*[lambda: drain("scan.images")] * 4) == [None] * 4
    assert [len(posts) for posts in world.found(case)] == [6]


@pytest.mark.parametrize("role", ["caseworker", "auditor", "admin"])
def test_staff_with_no_part_in_the_case_cannot_decide_or_look(candidate, role):
    outsider = make_staff(role)
    with pytest.raises((Forbidden, Http404)):
        decisions.decide(candidate, Decision.REMOVE, actor=outsider)
    with pytest.raises((Forbidden, Http404)):
        viewing.reveal(candidate, viewing.Clarity.COLOUR, actor=outsider)
    assert viewing.faces([candidate], actor=outsider) == []


def test_after_withdrawal_a_candidate_can_be_neither_confirmed_nor_seen(world, candidate):
    lifecycle.withdraw(candidate.case, actor=world.caseworker)
    with pytest.raises(Conflict):
        decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    assert viewing.faces([candidate], actor=world.caseworker)[0].crop is None


def test_rejection_deletes_the_pictures_at_once_and_undoing_it_fetches_them_again(world, candidate):
    assert len(stored(candidate)) == 2
    decisions.decide(candidate, Decision.NOT_CLIENT, actor=world.caseworker)
    assert stored(candidate) == set()
    decisions.undo(candidate, actor=world.caseworker)
    drain()
    assert (fresh(candidate).state, len(stored(fresh(candidate)))) == ("open", 2)


def test_a_reviewer_cannot_undo_a_colleagues_decision(world, candidate, reviewer):
    decisions.decide(candidate, Decision.LEAVE, actor=world.caseworker)
    with pytest.raises(Forbidden):
        decisions.undo(candidate, actor=reviewer)


def test_a_picture_left_on_one_site_comes_back_only_from_another(world, candidate):
    decisions.decide(candidate, Decision.LEAVE, actor=world.caseworker)
    world.post("b", file="a")
    world.search()
    assert fresh(candidate).state == "left"
    with Site({"/": page('<img src="/x.jpg">'), "/x.jpg": portrait(CLIENT, 3)}) as other:
        approvals.add(
            other.url("/"), "A test", actor=world.supervisor, terms=approvals.Terms(requests_per_second=1000)
        )
        drain()
    assert fresh(candidate).state == "reposted"


@pytest.mark.parametrize("purge", [True, False])
def test_may_be_a_minor_stops_viewing_deciding_export_and_fetching(world, candidate, reviewer, purge):
    Policy.objects.update_or_create(pk=1, defaults={"purge_minors": purge})
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    drain()
    fetched = len(world.site.hits("/a.bin"))
    decisions.decide(candidate, Decision.MINOR, actor=reviewer)

    assert viewing.faces([candidate], actor=world.supervisor)[0].crop is None
    for act in (
        lambda: viewing.reveal(candidate, viewing.Clarity.BLURRED, actor=world.supervisor),
        lambda: decisions.undo(candidate, actor=world.supervisor),
        lambda: follow_up.show_to_client(candidate, actor=world.supervisor),
        lambda: follow_up.promote(candidate, actor=world.supervisor),
    ):
        with pytest.raises(Conflict):
            act()
    assert json.loads(receivers.export(candidate.case)["search.json"])["confirmed"] == []
    assert not candidate.case.watched.exists()
    assert len(stored(candidate)) == (0 if purge else 2)
    world.client(OTHER_CLIENT)
    world.post("b", file="a")
    world.search()
    assert len(world.site.hits("/a.bin")) == fetched


def test_a_copy_of_a_stopped_picture_is_stopped_too(world, candidate):
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    before = files.names(candidate.case_id)
    world.post("copy", edited(portrait(CLIENT, 3)))
    world.search()
    world.client(OTHER_CLIENT)
    assert [row.state for row in Candidate.objects.all()] == ["minor"]
    assert sorted(files.names(candidate.case_id)) == sorted(before)
    assert len(world.site.hits("/copy.bin")) == 1


def test_a_lifted_stop_returns_the_candidate_to_review(world, candidate):
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    stop = minors.propose_lift(candidate.case.minor_stops.get(), "Dated a year ago", actor=world.caseworker)
    minors.lift(stop, actor=world.supervisor)
    world.search()
    assert (fresh(candidate).state, len(stored(fresh(candidate)))) == ("open", 2)


def test_a_promoted_face_needs_a_second_person_and_goes_with_an_undone_decision(world, candidate):
    case = candidate.case
    with pytest.raises(Conflict):
        follow_up.promote(candidate, actor=world.supervisor)
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    follow_up.promote(candidate, actor=world.supervisor)
    drain()
    with pytest.raises(Forbidden):
        identity_check.approve(case, actor=world.supervisor)
    assert len(Enrolment.objects.get().references) == 2
    identity_check.approve(case, actor=make_staff("supervisor"))
    assert len(Enrolment.objects.get().references) == 3
    decisions.undo(candidate, actor=world.caseworker)
    assert (len(Enrolment.objects.get().references), case.photos.count()) == (2, 2)


def test_no_face_is_promoted_for_a_client_with_a_look_alike(world, candidate):
    Case.objects.update(look_alike=True)
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    with pytest.raises(Refused, match="look_alike"):
        follow_up.promote(candidate, actor=world.caseworker)


def test_results_are_shown_only_to_a_verified_client_and_on_record(world, candidate, reviewer):
    with pytest.raises(Forbidden):
        follow_up.show_to_client(candidate, actor=reviewer)
    follow_up.show_to_client(candidate, actor=world.caseworker)
    assert Entry.objects.get(action="candidate.shown_to_client").subject == str(candidate.pk)
    Case.objects.update(verified_at=None)
    with pytest.raises(Conflict, match="identity_check_needed"):
        follow_up.show_to_client(candidate, actor=world.caseworker)


def test_the_clients_copy_holds_confirmed_places_only(world, candidate):
    world.post("b", portrait(CLIENT, 4))
    world.search()
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    exported = json.loads(receivers.export(candidate.case)["search.json"])
    assert [place["page_url"] for place in exported["confirmed"]] == [world.site.url("/a")]
