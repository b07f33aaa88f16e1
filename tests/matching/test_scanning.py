import dataclasses
import uuid
from datetime import timedelta

import numpy as np
import pytest
from django.db import transaction
from django.utils import timezone
from PIL import Image

from cases.casework import lifecycle
from cases.identity import identity_check
from cases.models import Consent
from matching import engine
from matching.crawl import handoff
from matching.crawl.models import Media
from matching.lookback import store as lookback
from matching.models import Candidate, Decision, Reference, Search
from matching.review import decisions
from matching.search import calibrations, enrolment, targets
from matching.vision.triage import drawn
from protection.core.refusals import Refused
from protection.devtools.demo.drawn_people import portrait, scene
from protection.jobs import ledger
from tests import material
from tests.cases.builders import verified_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, OTHER_CLIENT, STRANGER, edited


def test_each_client_gets_their_own_pictures_and_no_strangers(world):
    first, second = world.client(), world.client(OTHER_CLIENT)
    world.post("first", portrait(CLIENT, 3))
    world.post("lying", portrait(CLIENT, 4, roll=90))
    world.post("second", portrait(OTHER_CLIENT, 3))
    world.post("stranger", portrait(STRANGER))
    world.post("nobody", scene(1))
    world.search()
    assert world.found(first) == [["first"], ["lying"]]
    assert world.found(second) == [["second"]]
    assert handoff.analysed_count() == 5


def test_a_dead_link_and_a_corrupt_picture_are_recorded_and_skipped(world):
    case = world.client()
    world.post("dead")
    world.post("corrupt", b"\xff\xd8\xff\xe0" + bytes(5000))
    world.post("good", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == [["good"]]
    assert Media.objects.filter(stage=Media.Stage.FAILED).exclude(problem="").count() == 2


def test_a_new_client_is_searched_for_in_old_posts_but_not_in_those_with_no_face(world):
    world.post("old", portrait(CLIENT, 3))
    world.post("nobody", scene(1))
    world.search()
    assert world.found(world.client()) == [["old"]]
    assert (len(world.site.hits("/old.bin")), len(world.site.hits("/nobody.bin"))) == (2, 1)


def test_a_file_on_a_new_page_gets_a_location_without_being_fetched_again(world, candidate):
    world.post("b", file="a")
    world.search()
    assert world.found(candidate.case) == [["a", "b"]]
    assert len(world.site.hits("/a.bin")) == 1


def test_copies_of_one_picture_are_one_candidate(world):
    case, original = world.client(), portrait(CLIENT, 3)
    world.post("a", original)
    world.post("same", original)
    world.post("small", edited(original, lambda picture: picture.resize((300, 300))))
    world.post("mirrored", edited(original, lambda picture: picture.transpose(Image.FLIP_LEFT_RIGHT)))
    world.search()
    assert world.found(case) == [["a", "mirrored", "same", "small"]]


def test_searching_everything_again_repeats_no_candidate(world, candidate):
    world.client(OTHER_CLIENT)
    assert len(world.site.hits("/a.bin")) == 2
    assert world.found(candidate.case) == [["a"]]


def test_a_rejected_picture_does_not_come_back_as_a_copy(world, candidate):
    decisions.decide(candidate, Decision.NOT_CLIENT, actor=world.caseworker)
    world.post("copy", edited(portrait(CLIENT, 3)))
    world.search()
    assert [row.state for row in Candidate.objects.all()] == ["rejected"]
    assert world.found(candidate.case) == [[]]


@pytest.mark.parametrize("stop", [lifecycle.pause, lifecycle.withdraw, lifecycle.close])
def test_a_stopped_case_is_compared_with_nothing(world, stop):
    case = world.client()
    stop(case, actor=world.caseworker)
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == []
    assert len(targets.current().faces) == 0


def test_what_was_posted_during_a_pause_is_found_afterwards(world):
    case = world.client()
    lifecycle.pause(case, actor=world.caseworker)
    world.post("a", portrait(CLIENT, 3))
    world.search()
    lifecycle.resume(case, actor=world.caseworker)
    drain()
    assert world.found(case) == [["a"]]


def test_a_consent_that_ran_out_unannounced_stops_the_search_until_it_is_renewed(world):
    case = world.client()
    Consent.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == []
    Consent.objects.update(expires_at=timezone.now() + timedelta(days=1))
    with transaction.atomic():
        enrolment.sync(case.locked())
    drain()
    assert world.found(case) == [["a"]]


def test_vectors_of_another_model_are_never_compared_and_are_made_again(world):
    case = world.client()
    Reference.objects.update(model_id="earlier-model")
    Search.objects.update(model_id="earlier-model", revision=uuid.uuid4())
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == []
    ledger.enqueue("matching.note_model")
    drain()
    assert world.found(case) == [["a"]]


def test_adopting_a_calibration_searches_everything_again(world, admin):
    usual = calibrations.current()
    impossible = dataclasses.replace(usual, thresholds=dict.fromkeys(usual.thresholds, 0.999))
    case = world.client()
    calibrations.adopt(impossible.to_json().encode(), actor=admin)
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == []
    calibrations.adopt(usual.to_json().encode(), actor=admin)
    drain()
    assert world.found(case) == [["a"]]


def test_a_calibration_is_refused_if_it_is_not_one_or_is_for_another_model(world, admin):
    other = dataclasses.replace(calibrations.current(), model_id="other").to_json().encode()
    for file, code in [(b"\x89PNG", "bad_calibration"), (other, "other_model")]:
        with pytest.raises(Refused) as refusal:
            calibrations.adopt(file, actor=admin)
        assert refusal.value.code == code


def test_a_wider_search_finds_what_the_normal_one_passed_over(world, admin):
    usual = calibrations.current()
    steep = dataclasses.replace(
        usual, thresholds={"strict": 0.999, "normal": 0.999, "wide": usual.thresholds["normal"]}
    )
    case = world.client()
    calibrations.adopt(steep.to_json().encode(), actor=admin)
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == []
    enrolment.set_sensitivity(case, "wide", actor=world.caseworker)
    drain()
    assert world.found(case) == [["a"]]


def test_nothing_is_kept_of_a_strangers_face_by_default(world):
    world.client()
    world.post("stranger", portrait(STRANGER))
    world.search()
    assert not Candidate.objects.exists()
    assert lookback.face_index().days() == []


@pytest.fixture(params=["drawn", "photographed"])
def own_and_strangers(request, world, tmp_path, monkeypatch):
    """Four pictures of one person, and three of others."""
    if request.param == "drawn":
        # The shipped classifier would keep drawn faces out of the index.
        models = engine.analyser().models
        flags_nothing = drawn.DrawnClassifier(models.model_id, np.zeros(models.dimension), 1)
        drawn.weights_path(tmp_path, models.model_id).write_text(flags_nothing.to_json())
        monkeypatch.setattr(lookback, "trained_folder", lambda: tmp_path)
        return [portrait(CLIENT, take) for take in range(4)], [portrait(STRANGER, take) for take in range(3)]
    Search.objects.update(calibration="")
    wild = sorted(material.evaluation_data("faces/wild").iterdir())
    own = next(photos for folder in wild if len(photos := sorted(folder.iterdir())) >= 6)
    strangers = [min(folder.iterdir()) for folder in wild[-3:]]
    return [photo.read_bytes() for photo in own[:4]], [photo.read_bytes() for photo in strangers]


def test_look_back_has_a_new_clients_pictures_fetched_first(world, own_and_strangers, settings):
    settings.LOOKBACK_DAYS = 7
    own, strangers = own_and_strangers
    for number, stranger in enumerate(strangers):
        world.post(f"stranger{number}", stranger)
    world.post("own", own[3])
    world.search()
    case = verified_case(world.caseworker, own[:3])
    drain()
    identity_check.approve(case, actor=world.supervisor)
    drain("jobs.casework")
    assert Media.objects.order_by("priority").first().url.endswith("/own.bin")
    assert Media.objects.filter(priority=Media.objects.order_by("priority").first().priority).count() == 1
    assert not Candidate.objects.exists()  # only a fresh match makes one
    drain()
    assert world.found(case) == [["own"]]
    settings.LOOKBACK_DAYS = 0
    ledger.enqueue("matching.tidy")
    drain()
    assert lookback.face_index().days() == []
