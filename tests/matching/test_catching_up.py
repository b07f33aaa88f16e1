"""A change fetches only the old files in which it can find something, and misses none of those."""

from datetime import timedelta

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from cases.casework import lifecycle
from cases.privacy import erasure
from matching import engine, receivers, upgrade
from matching.crawl.frontier import scheduling
from matching.crawl.models import Census, Lap, Media, Source, VideoHashes
from matching.crawl.sources import approvals
from matching.lookback import store as lookback
from matching.models import Decision, Enrolment, Search, Watched
from matching.review import decisions
from matching.search import enrolment, targets
from matching.vision.copies import frames_from_bytes
from matching.vision.triage import drawn
from matching.watchlist import approval, hash_exchange
from protection.compat import stale_media
from protection.devtools.demo.drawn_people import portrait, scene
from protection.jobs import ledger
from tests.ledger import drain
from tests.matching.scenery import CLIENT, OTHER_CLIENT, STRANGER, edited, let_days_pass
from tests.matching.test_copies_and_video import cover_the_face, video
from tests.staff import portal_as

FACES = ["other", "own", "stranger"]


def take_census():
    Census.objects.update(due_at=timezone.now())
    drain()


@pytest.fixture
def posts(world):
    world.post("own", portrait(CLIENT, 3))
    world.post("other", portrait(OTHER_CLIENT, 3))
    world.post("stranger", portrait(STRANGER))
    world.post("scene", scene(1))


@pytest.fixture
def case(world, posts):
    """A client for whom everything has been searched."""
    case = world.client()
    world.search()
    take_census()
    assert not Lap.objects.exists()
    return case


@pytest.fixture
def indexing(world, settings, tmp_path, monkeypatch):
    """The shipped classifier would keep drawn faces out of the index."""
    settings.LOOKBACK_DAYS = 7
    models = engine.analyser().models
    flags_nothing = drawn.DrawnClassifier(models.model_id, np.zeros(models.dimension), 1)
    drawn.weights_path(tmp_path, models.model_id).write_text(flags_nothing.to_json())
    monkeypatch.setattr(lookback, "trained_folder", lambda: tmp_path)
    yield
    lookback.face_index().delete_all()


def watch_hash_of(world, case, name):
    stored = bytes(Media.objects.get(url__endswith=f"/{name}.bin").fingerprint)
    hash_exchange.import_hashes(case, stored[5:37].hex().encode(), actor=world.caseworker)
    approval.approve(case, list(case.watched.values_list("pk", flat=True)), actor=world.supervisor)


def test_a_watched_hash_fetches_its_hits_alone_however_they_are_turned(world, case):
    world.post("turned", edited(scene(1), lambda picture: picture.rotate(90, expand=True)))
    world.search()
    let_days_pass(31)
    with world.fetching() as fetched:
        watch_hash_of(world, case, "scene")
        assert not receivers.coverage(case)[0].complete
    assert fetched == ["scene", "turned"]
    assert world.found(case) == [["own"], ["scene", "turned"]]
    assert receivers.coverage(case)[0].complete


def test_a_confirmation_fetches_nothing_until_the_pictures_are_a_month_old(world, case):
    world.post("covered", edited(portrait(CLIENT, 3), cover_the_face))
    world.search()
    with world.fetching() as fetched:
        decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    (covered,) = receivers.coverage(case)
    # That one is fetched as evidence.
    assert (fetched, covered.searched, covered.crops_left, covered.complete) == (["own"], 5, 5, False)
    assert abs(covered.crops_end_at - timezone.now() - timedelta(days=30)) < timedelta(hours=1)
    with world.fetching() as fetched:
        let_days_pass(29)
    assert fetched == []
    with world.fetching() as fetched:
        let_days_pass(2)
    assert (len(fetched), world.found(case)) == (5, [["covered"], ["own"]])
    take_census()
    assert receivers.coverage(case)[0].complete and not Lap.objects.exists()


def test_old_videos_are_searched_by_their_stored_frames(world):
    case = world.client()
    shots = [(scene(number), 2) for number in range(6)]
    world.post("film", video([*shots, (portrait(CLIENT, 3, size=(480, 360)), 2)], rate=10), tag="video")
    world.post("excerpt", video(shots[1:4], quality=30), tag="video")
    world.post("unrelated", video([(scene(number), 2) for number in range(20, 23)]), tag="video")
    world.post("still", edited(scene(2), lambda picture: picture.resize((320, 240))))
    world.search()
    # The crawl's copy must not show that a client appears.
    stored = frames_from_bytes(bytes(VideoHashes.objects.get(media__url__endswith="/film.bin").frames))
    assert len(stored) < len(frames_from_bytes(case.candidates.get().frames)) / 3
    let_days_pass(31)
    with world.fetching() as fetched:
        decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    assert (fetched, world.found(case)) == (["excerpt", "film", "still"], [["excerpt"], ["film"], ["still"]])


def test_a_video_of_the_first_release_is_fetched_once_for_its_hashes(world, case):
    world.post("film", video([(scene(7), 2)]), tag="video")
    world.search()
    VideoHashes.objects.all().delete()
    Media.objects.update(digest=None, first_generation=None)
    for name, expected in (("scene", ["film", "scene"]), ("stranger", ["stranger"])):
        with world.fetching() as fetched:
            watch_hash_of(world, case, name)
        assert fetched == expected


def test_with_look_back_a_new_client_fetches_the_hits_and_what_the_index_lacks(world, indexing, posts):
    world.post("twin", portrait(CLIENT, 3))
    world.post("blurred", edited(portrait(STRANGER, 1), lambda picture: picture.resize((56, 56))))
    world.search()
    assert Media.objects.get(url__endswith="/blurred.bin").faces == 1
    world.post("later", portrait(CLIENT, 3))
    world.search()
    with world.fetching() as fetched:
        case = world.client()
    assert (fetched, world.found(case)) == (["blurred", "later", "own", "twin"], [["later", "own", "twin"]])
    assert receivers.coverage(case)[0].complete


@pytest.mark.parametrize("loss", ["expired", "lost", "lost and begun again", "turned off"])
def test_what_the_index_no_longer_holds_is_swept(world, indexing, posts, settings, loss):
    world.search()
    if loss == "expired":
        Media.objects.update(indexed_on=lookback.today() - timedelta(days=9))
    elif loss == "turned off":
        settings.LOOKBACK_DAYS = 0
    else:
        lookback.face_index().delete_all()
    if loss == "lost and begun again":
        ledger.enqueue("matching.tidy")
        drain()
        world.post("new", portrait(STRANGER, 2))
        world.search()
    with world.fetching() as fetched:
        case = world.client()
    assert (set(fetched) - {"new"}, world.found(case)) == (set(FACES), [["own"]])


def test_resuming_fetches_only_what_arrived_meanwhile(world, case):
    lifecycle.pause(case, actor=world.caseworker)
    world.post("meanwhile", portrait(CLIENT, 4))
    world.search()
    with world.fetching() as fetched:
        world.client(OTHER_CLIENT)
    assert fetched == ["meanwhile", *FACES]
    with world.fetching() as fetched:
        lifecycle.resume(case, actor=world.caseworker)
    assert (fetched, world.found(case)) == (["meanwhile"], [["meanwhile"], ["own"]])
    with world.fetching() as fetched:
        lifecycle.pause(case, actor=world.caseworker)
        lifecycle.resume(case, actor=world.caseworker)
    assert fetched == []


def test_a_lap_that_was_paused_half_way_misses_nothing_that_another_clients_lap_fetched(world, posts):
    world.search()
    approvals.pause(source := Source.objects.get(), actor=world.supervisor)
    case = world.client()
    lifecycle.pause(case, actor=world.caseworker)
    with world.fetching() as fetched:
        approvals.resume(source, actor=world.supervisor)
    assert fetched == []
    world.client(OTHER_CLIENT)
    take_census()
    lifecycle.resume(case, actor=world.caseworker)
    drain()
    assert world.found(case) == [["own"]]


def test_a_copy_that_arrived_during_a_pause_is_found_by_its_hash(world, case):
    watch_hash_of(world, case, "scene")
    drain()
    lifecycle.pause(case, actor=world.caseworker)
    world.post("copy", edited(scene(1)))
    world.post("same", scene(1))
    world.post("unrelated", scene(2))
    world.search()
    with world.fetching() as fetched:
        lifecycle.resume(case, actor=world.caseworker)
    assert (fetched, world.found(case)) == (["copy", "same"], [["copy", "same", "scene"], ["own"]])


def test_a_stricter_search_fetches_nothing_and_going_back_only_what_arrived_meanwhile(world, case):
    for sensitivity, expected in [("strict", []), ("normal", ["meanwhile"]), ("wide", ["meanwhile", *FACES])]:
        with world.fetching() as fetched:
            enrolment.set_sensitivity(case, sensitivity, actor=world.caseworker)
        assert fetched == expected
        if sensitivity == "strict":
            world.post("meanwhile", portrait(STRANGER, 2))
            world.search()


def test_scan_now_can_ask_for_a_whole_lap(world, case):
    source, portal = Source.objects.get(), portal_as(world.supervisor)
    with world.fetching() as fetched:
        portal.post(reverse("crawl:scan", args=[source.pk]))
    assert fetched == []
    with world.fetching() as fetched:
        page = portal.post(reverse("crawl:scan", args=[source.pk]), {"whole_lap": ""}, follow=True)
        assert "Old files to search again" in page.text
    assert fetched == ["other", "own", "scene", "stranger"]


def test_staff_see_how_far_the_sweep_has_got_and_when_it_ends(world, posts):
    world.search()
    Source.objects.update(requests_per_second=0.001)
    approvals.pause(Source.objects.get(), actor=world.supervisor)
    case = world.client()
    assert receivers.coverage(case)[0].sweep_ends_at is None
    Source.objects.update(state="active")
    (covered,) = receivers.coverage(case)
    assert (covered.searched, covered.known, covered.to_sweep, covered.complete) == (1, 4, 3, False)
    assert abs(covered.sweep_ends_at - timezone.now() - timedelta(seconds=3000)) < timedelta(seconds=30)
    page = portal_as(world.caseworker).get(reverse("cases:detail", args=[case.pk])).text
    assert "3 older ones are still to search" in page and "at the earliest" in page


def test_the_watch_list_in_memory_follows_each_change_without_reading_the_rest(world, case, monkeypatch):
    watch_hash_of(world, case, "scene")
    before, read = targets.current(), []
    monkeypatch.setattr(targets, "frames_from_bytes", lambda data: read.append(1) or frames_from_bytes(data))
    decisions.decide(candidate := case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    drain()
    assert (len(read), len(targets.current().keypoints), len(before.keypoints)) == (1, 1, 0)
    decisions.undo(candidate, actor=world.caseworker)
    assert (len(targets.current().keypoints), len(targets.current().pictures)) == (0, len(before.pictures))
    assert len(read) == 1


def test_erasure_leaves_no_lap_and_nothing_in_memory(world, case):
    decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    drain()
    assert Lap.objects.exists() and len(targets.current().keypoints)
    erasure.erase(case, actor=world.supervisor)
    held = targets._held.targets
    assert not held or not (len(held.keypoints) or len(held.pictures) or len(held.faces))
    assert not Lap.objects.exists()


def test_an_upgrade_hands_marked_files_to_the_sweep_and_takes_back_those_that_were_dropped(world, posts):
    world.search()
    approvals.pause(source := Source.objects.get(), actor=world.supervisor)
    case = world.client()
    # As the first release would have left it.
    for model in (Lap, Census):
        model.objects.all().delete()
    Enrolment.objects.update(widest_references=[], widest_sensitivity="")
    Media.objects.update(digest=None, first_generation=None)
    stale_media.mark_stale(Search.current().generation, faceless_too=False)
    dropped = Media.objects.filter(url__endswith="/scene.bin")
    dropped.update(stage=Media.Stage.FAILED, problem="crashed", generation=None, analysed_at=None)
    assert receivers.coverage(case)[0].known == 4
    Search.objects.update(data_version=2)
    with world.fetching() as fetched:
        for _twice in range(2):
            upgrade.run()
        assert not Media.objects.filter(priority=scheduling.STALE).exists()
        approvals.resume(source, actor=world.supervisor)
    assert (fetched, world.found(case)) == (["other", "own", "scene", "stranger"], [["own"]])
    with world.fetching() as fetched:
        enrolment.set_sensitivity(case, "strict", actor=world.caseworker)
    assert fetched == [] and Census.objects.exists() and not Watched.objects.exists()
