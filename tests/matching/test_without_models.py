"""Copies are searched for without the face models, and faces as soon as those arrive."""

import io
import shutil
import threading
from functools import partial

import pytest
from django.urls import reverse
from django.utils import timezone
from rich.console import Console

from cases.casework import lifecycle, next_step
from cases.identity import identity_check
from matching import engine, receivers
from matching.crawl import handoff
from matching.crawl.models import Lap, Media
from matching.crawl.sweep import laps
from matching.search import enrolment, model_status
from matching.vision.analyser import Analyser
from matching.vision.models import hub
from protection.devtools.demo.drawn_people import portrait, scene
from protection.jobs.models import Job, Queue, Worker
from protection.runtime import doctor
from takedowns.findings import actions
from takedowns.findings.own_media import decisions, ranking
from tests import material
from tests.cases.builders import verified_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, STRANGER, edited
from tests.matching.test_copies_and_video import cover_the_face, video
from tests.staff import portal_as
from tests.takedowns.builders import checked


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """One folder for all, so that its analysis processes start once."""
    return tmp_path_factory.mktemp("no-models")


class Models:
    def __init__(self, settings, empty):
        self._settings, self._empty, self._real = settings, empty, (settings.MODEL_DIR, settings.CACHE_DIR)

    def go(self):
        self._settings.MODEL_DIR = self._settings.CACHE_DIR = self._empty

    def come(self):
        self._settings.MODEL_DIR, self._settings.CACHE_DIR = self._real
        Job.objects.filter(name=laps.NOTE_MODEL).update(due_at=timezone.now())


@pytest.fixture
def models(world, settings, empty):
    settings.EMBEDDED = True
    return Models(settings, empty)


def known_post(world, name, content, tag="img"):
    """A client with photos that nobody can check, and one post that they know of."""
    case = verified_case(world.caseworker, [portrait(CLIENT, 0), portrait(CLIENT, 1)])
    world.post(name, content, tag=tag)
    actions.add(case, world.site.url(f"/{name}"), actor=world.caseworker)
    drain()
    (suggested,) = ranking.ranked(case)
    assert suggested.likely and suggested.row.thumbnail
    decisions.decide(case, [suggested.row.pk], [], actor=world.caseworker)
    drain()
    return case


def approved_for_copies(world, case):
    case = identity_check.approve(case, without_photos=True, actor=world.supervisor)
    drain()
    return case


def test_copies_and_crops_are_found_and_faces_follow_when_the_models_arrive(world, models):
    models.go()
    case = approved_for_copies(world, known_post(world, "known", portrait(CLIENT, 3)))
    world.post("smaller", edited(portrait(CLIENT, 3), lambda picture: picture.resize((320, 320))))
    world.post("covered", edited(portrait(CLIENT, 3), cover_the_face))
    world.post("face", portrait(CLIENT, 4))
    world.post("stranger", portrait(STRANGER))
    world.search()
    assert {name for names in world.found(case) for name in names} - {"known"} == {"smaller", "covered"}
    assert world.candidate(case, "covered").picture_file
    (source,) = receivers.coverage(case)
    assert (source.searched, source.faces_left, source.complete) == (5, 5, False)

    models.come()
    with world.fetching() as fetched:
        pass
    assert fetched == []  # no face is enrolled yet
    with world.fetching() as fetched:
        identity_check.approve(case, actor=world.supervisor)
    assert fetched == ["covered", "face", "known", "smaller", "stranger"]
    assert ["face"] in world.found(case)
    assert [source.faces_left for source in receivers.coverage(case)] == [0]


def test_a_watched_video_is_found_and_its_removal_is_seen(world, models):
    models.go()
    shots = [(scene(number), 2) for number in range(4)]
    case = approved_for_copies(world, known_post(world, "known", video(shots), "video"))
    world.post("again", video(shots, quality=32), tag="video")
    world.search()
    assert world.candidate(case, "again").kind == "copy"
    del world.site.routes["/known"], world.site.routes["/known.bin"]
    assert checked(case.findings.get(), world.caseworker).state == "removed"


def test_a_stop_catches_a_copy(world, models):
    models.go()
    case = approved_for_copies(world, known_post(world, "known", portrait(CLIENT, 3)))
    actions.stop_as_minor(case.findings.get(), actor=world.caseworker)
    world.post("smaller", edited(portrait(CLIENT, 3), lambda picture: picture.resize((320, 320))))
    world.search()
    assert handoff.is_barred(world.site.url("/smaller.bin"))


def test_the_pages_say_what_is_missing_and_lead_a_second_person_to_approve(world, models, empty):
    models.go()
    case = known_post(world, "known", portrait(CLIENT, 3))
    approval = reverse("cases:approve", args=[case.pk])
    today = portal_as(world.supervisor).get("/").text
    assert all(part in today for part in [str(empty), *(name for _, name, _ in material.PUBLISHED)])
    assert "The search for copies, checks and notices go on" in today and approval in today
    assert approval not in portal_as(world.caseworker).get("/").text
    assert "only copies" in portal_as(world.caseworker).get(f"/cases/{case.pk}/").text
    unlisted = verified_case(world.caseworker, [portrait(STRANGER)])
    assert "approve the search for copies" in next_step.for_case(unlisted, world.supervisor).text
    world.search()
    assert not case.candidates.exists()  # nobody has approved it
    level, text = doctor.CHECKS["Models"]()
    assert level is doctor.Severity.FAULT and "search for copies" in text


@pytest.mark.parametrize("paused", [False, True])
def test_an_enrolled_client_is_searched_for_in_just_what_went_by_without_the_models(world, models, paused):
    case = world.client()
    world.post("before", portrait(STRANGER))
    world.search()
    models.go()
    world.post("meanwhile", portrait(CLIENT, 3))
    world.search()
    (source,) = receivers.coverage(case)
    assert (source.searched, source.known, source.complete) == (1, 2, False)
    if paused:
        case = lifecycle.pause(case, actor=world.caseworker)
    with world.fetching() as fetched:
        models.come()
    assert fetched == ["meanwhile"]
    if paused:
        lifecycle.resume(case, actor=world.caseworker)
        drain()
    assert world.found(case) == [["meanwhile"]]
    assert receivers.coverage(case)[0].complete and not laps.face_gap().exists()


def test_nothing_is_fetched_for_a_face_that_cannot_be_looked_at(world, models):
    case = world.client()
    world.post("before", portrait(STRANGER))
    world.search()
    models.go()
    world.post("meanwhile", scene(1))
    world.search()
    with world.fetching() as fetched:
        enrolment.set_sensitivity(case, "wide", actor=world.caseworker)
    assert fetched == []
    with world.fetching() as fetched:
        models.come()
    assert fetched == ["before", "meanwhile"]


def test_bytes_that_went_by_without_the_models_do_not_vouch_for_their_copies(world, models):
    models.go()
    world.post("first", portrait(CLIENT, 3))
    world.search()
    models.come()
    drain()
    world.post("second", portrait(CLIENT, 3))
    world.search()
    assert Media.objects.get(url__endswith="/second.bin").faces == 1


def test_a_video_counts_as_skipped_if_one_piece_of_it_was(world, models, monkeypatch):
    case, analyse = world.client(), Analyser.analyse_video

    def first_piece_only(analyser, file, start=0.0, **options):
        piece = analyse(analyser, file, start, 2, **options)
        models.come()
        return piece

    models.go()
    monkeypatch.setattr(Analyser, "analyse_video", first_piece_only)
    world.post("film", video([(portrait(CLIENT, 3, size=(480, 360)), 1), (scene(1), 4)]), tag="video")
    world.search()
    assert world.found(case) == [["film"]]


def test_scanning_waits_for_a_download_and_goes_on_without_faces_when_that_fails(
    world, settings, tmp_path, monkeypatch
):
    def unreachable(model, progress):
        raise hub.DownloadFailed("the model hub could not be reached")

    settings.EMBEDDED, settings.MODEL_DIR, settings.CACHE_DIR = True, None, tmp_path
    monkeypatch.setattr(hub, "download", unreachable)
    monkeypatch.setattr(model_status, "_download_failed", threading.Event())
    monkeypatch.setattr(model_status, "_keep_downloading", lambda: None)
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert handoff.analysed_count() == 0 and "downloaded" in model_status.warning()
    said = io.StringIO()
    assert not model_status.download(Console(file=said, soft_wrap=True))
    drain()
    assert handoff.analysed_count() == 1 and "search for copies" in said.getvalue()
    for _repository, name, _digest in material.PUBLISHED:
        (tmp_path / "models").mkdir(exist_ok=True)
        shutil.copy(material.MODELS / name, tmp_path / "models")
    assert model_status.warning() is None and engine.analyser().models


def test_a_worker_leaves_files_to_one_that_has_the_models(world, models, settings):
    settings.EMBEDDED = False
    report = partial(Worker.objects.create, queues=[Queue.IMAGE], memory_free=0, disk_free=0)
    other = report(name="other", device="cpu", seen_at=timezone.now())
    models.go()
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert handoff.analysed_count() == 0

    Worker.objects.filter(pk=other.pk).update(device="unusable")
    Media.objects.update(due_at=timezone.now())
    drain()
    assert handoff.analysed_count() == 1 and "lack the face models" in model_status.warning()
    models.come()  # but only to a worker that does not scan
    drain()
    assert Lap.objects.get().before is None
