"""Searching by a picture or a hash traces a person, so it takes two people."""

import pytest

from cases.casework import filters, next_step
from cases.identity import identity_check
from matching.engine import analyser
from matching.vision.copies import exchange
from matching.watchlist import approval, hash_exchange
from protection.devtools.demo.drawn_people import portrait, scene
from takedowns.findings import picking
from tests.cases.builders import new_case
from tests.cases.checks import refused
from tests.ledger import drain
from tests.matching.scenery import CLIENT, STRANGER
from tests.safeguards.actions import add_unlisted, fresh
from tests.staff import api_as, make_staff, portal_as
from tests.takedowns.builders import altered

THEIRS = portrait(STRANGER, 1)


def import_hash(world, case, *pictures, actor=None):
    text = exchange.write_pdq(found.fingerprint for found in analyser().analyse_images(list(pictures)))
    hash_exchange.import_hashes(case, text.encode(), actor=actor or world.caseworker)
    drain()


def pick(world, case, picture, name="known"):
    finding = add_unlisted(world, case, name, picture)
    picking.pick(finding, [finding.media_url], actor=world.caseworker)
    drain()


@pytest.fixture
def site_shows_a_stranger(world):
    world.post("copy", altered(THEIRS, side=400))
    world.search()


@pytest.mark.parametrize("list_it", [import_hash, pick])
def test_copies_are_searched_for_only_after_the_check_and_a_second_persons_approval(
    world, site_shows_a_stranger, list_it
):
    case = new_case(world.caseworker)
    list_it(world, case, THEIRS)
    approve, body = f"/api/v1/cases/{case.pk}/approve/", {"without_photos": True}
    assert (
        list(filters.find(world.supervisor, need="approval"))
        == list(filters.find(world.caseworker, need="check"))
        == [case]
    )
    assert (
        api_as(world.supervisor).post(approve, body, format="json").json()["code"] == "identity_check_needed"
    )
    with refused("approval_needed"):
        approval.approve(case, [case.watched.get().pk], actor=world.supervisor)

    checker = make_staff("supervisor")
    identity_check.verify(case, "video_call", actor=checker)
    assert api_as(checker).post(approve, body, format="json").json()["code"] == "second_person_needed"
    assert api_as(world.supervisor).post(approve).json()["code"] == "no_accepted_photo"
    drain()
    assert not case.candidates.exists()

    assert api_as(world.supervisor).post(approve, body, format="json").json()["state"] == "active"
    drain()
    assert world.found(case) == [["copy"]] and not filters.find(world.supervisor, need="approval")


@pytest.mark.parametrize("list_it", [import_hash, pick])
def test_a_later_hash_or_a_picture_of_somebody_else_waits_for_a_second_person(
    world, site_shows_a_stranger, list_it
):
    case = world.client()
    list_it(world, case, THEIRS)
    assert not case.candidates.exists() and list(filters.find(world.supervisor, need="approval")) == [case]
    page, portal = next_step.for_case(case, world.supervisor).url, portal_as(world.supervisor)
    assert portal_as(world.caseworker).post(page, {"chosen": case.watched.get().pk}).status_code == 403
    portal.post(page, {"chosen": case.watched.get().pk})
    drain()
    assert world.found(case) == [["copy"]]


def test_a_picked_picture_that_matches_a_reference_or_a_watched_picture_does_not_wait(world):
    case = world.client()
    pick(world, case, portrait(CLIENT, 3), "face")
    pick(world, case, scene(1), "faceless")
    pick(world, case, altered(scene(1), side=400), "like-one-that-waits")
    assert [row.waiting for row in case.watched.order_by("added_at")] == [False, True, True]
    approval.approve(case, [row.pk for row in case.watched.all()], actor=world.supervisor)
    pick(world, case, altered(scene(1), side=300), "like-an-approved-one")
    assert case.watched.in_use().count() == 4


def test_nobody_approves_what_they_added_even_with_the_case(world):
    case = identity_check.verify(new_case(world.caseworker), "video_call", actor=world.caseworker)
    import_hash(world, case, THEIRS, actor=world.supervisor)
    identity_check.approve(case, without_photos=True, actor=world.supervisor)
    path, body = f"/api/v1/cases/{case.pk}/watch-list/", {"entries": [case.watched.get().pk]}
    assert (
        api_as(world.supervisor).post(f"{path}approve/", body, format="json").json()["code"]
        == "second_person_needed"
    )
    assert [row["waiting"] for row in api_as(world.caseworker).get(path).json()["results"]] == [True]
    assert api_as(make_staff("supervisor")).post(f"{path}approve/", body, format="json").json() == {
        "count": 1
    }


def test_a_hash_slipped_in_while_the_supervisor_reads_is_not_approved(world):
    case = identity_check.verify(new_case(world.caseworker), "video_call", actor=world.caseworker)
    portal, page = portal_as(world.supervisor), f"/cases/{case.pk}/approve/"
    seen = portal.get(page).context["seen"]
    import_hash(world, case, THEIRS)
    assert "watch list has changed" in portal.post(page, {"seen": seen, "without_photos": ""}).text
    assert case.watched.get().waiting and not fresh(case).approved_at


def test_one_tick_approves_or_declines_a_whole_import(world):
    case = world.client()
    import_hash(world, case, scene(1), scene(2), scene(3))
    import_hash(world, case, scene(4), scene(5))
    portal, page = portal_as(world.supervisor), f"/cases/{case.pk}/watch-list/approve/"
    first, second = (row.first.pk for row in portal.get(page).context["rows"])
    portal.post(page, {"chosen": first})
    portal.post(page, {"chosen": second, "decline": ""})
    assert [row.waiting for row in case.watched.all()] == [False] * 3
