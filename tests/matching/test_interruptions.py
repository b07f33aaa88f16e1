"""No file drops out because an analysis process died, and none is analysed twice for nothing."""

import os
import signal
from collections import Counter

import pytest
from django.utils import timezone

from matching import receivers
from matching.crawl import handoff
from matching.crawl.models import Media, Source
from matching.models import Decision
from matching.review import decisions
from matching.scan import videos
from matching.vision.sandbox.process import Process
from protection.devtools.demo.drawn_people import portrait, scene
from tests.ledger import drain
from tests.matching.scenery import CLIENT, OTHER_CLIENT, STRANGER
from tests.matching.test_copies_and_video import video


class Requests(Counter):
    """Counts what the analysis processes are asked, and kills one whenever `deadly` says so."""

    deadly = staticmethod(lambda request: False)

    def kill(self, kind, times):
        limit = self[kind] + times
        self.deadly = lambda request: type(request).__name__ == kind and self[kind] <= limit


@pytest.fixture
def requests(monkeypatch):
    seen, ask = Requests(), Process.ask

    def counted(process, request, *args):
        seen[type(request).__name__] += len(getattr(request, "items", [request]))
        if seen.deadly(request):
            os.kill(process.pid, signal.SIGKILL)
        return ask(process, request, *args)

    monkeypatch.setattr(Process, "ask", counted)
    return seen


def try_again_now():
    Media.objects.filter(stage__in=Media.WAITING).update(due_at=timezone.now())
    drain()


def test_seven_kills_lose_no_picture(world, requests):
    case = world.client()
    for take in (3, 4):
        world.post(f"own{take}", portrait(CLIENT, take))
    requests.kill("Analyse", 7)
    world.search()
    while handoff.waiting_images().exists():
        assert not receivers.coverage(case)[0].complete
        try_again_now()
    assert world.found(case) == [["own3"], ["own4"]] and receivers.coverage(case)[0].complete


def test_a_file_is_blamed_only_when_it_has_failed_by_itself_again_and_again(world, requests):
    case, poison = world.client(), scene(1)
    world.post("poison", poison)
    world.post("own", portrait(CLIENT, 3))
    requests.deadly = lambda request: poison in getattr(request, "items", ())
    world.search()
    assert (world.found(case), receivers.coverage(case)[0].complete) == ([["own"]], False)
    Media.objects.filter(stage__in=Media.WAITING).update(attempts=4)
    try_again_now()
    assert handoff.waiting_images().exists()
    try_again_now()
    assert Media.objects.get(stage=Media.Stage.FAILED).problem == "breaks_analysis"
    requests.deadly = lambda request: False
    world.search_again()
    assert handoff.analysed_count() == 2


def test_a_kill_costs_no_photo_no_candidates_picture_and_no_watched_crop(world, requests):
    requests.kill("InspectPortrait", 1)
    case = world.client()
    assert case.references.count() == 2
    world.post("own", portrait(CLIENT, 3))
    requests.kill("Render", 2)
    world.search()
    candidate = case.candidates.get()
    assert candidate.crop_file and candidate.picture_file
    requests.kill("Analyse", 1)
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    drain()
    assert case.watched.get().keypoints


def long_film():
    return video([(scene(1), 62), (scene(2), 60), (portrait(CLIENT, 4, size=(480, 360)), 2)], rate=1)


def test_kills_in_the_middle_of_a_video_leave_none_of_it_unsearched(world, requests):
    case = world.client()
    world.post("film", long_film(), tag="video")
    requests.deadly = lambda request: getattr(request, "start", 0) > 0 and requests["SearchVideo"] <= 4
    world.search()
    try_again_now()
    assert (world.found(case), Media.objects.get().partly_searched) == ([["film"]], False)


def test_confirmations_do_not_start_a_long_video_again(world, candidate, requests, monkeypatch):
    starts, search_piece = [], videos._search_piece

    def with_a_confirmation(media, file, piece, watch):
        starts.append(piece.start)
        if len(starts) > 1:
            decisions.undo(candidate, actor=world.caseworker)
        decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
        drain("jobs.interactive")
        return search_piece(media, file, piece, watch)

    monkeypatch.setattr(videos, "_search_piece", with_a_confirmation)
    world.post("film", long_film(), tag="video")
    with world.fetching() as fetched:
        world.search()
    assert len(starts) > 1 and starts == sorted(set(starts)) and fetched.count("film") == 1
    assert world.found(candidate.case) == [["a"], ["film"]]


def test_the_same_bytes_are_analysed_once_and_found_at_every_address(world, requests):
    case = world.client()
    film = video([(portrait(CLIENT, 4, size=(480, 360)), 2)])
    for names in (["1", "2"], ["3"]):
        for name in names:
            world.post(f"own{name}", portrait(CLIENT, 3))
            world.post(f"stranger{name}", portrait(STRANGER))
            world.post(f"film{name}", film, tag="video")
        world.search()
        if "1" in names:
            requests.clear()
    assert not requests
    assert world.found(case) == [["film1", "film2", "film3"], ["own1", "own2", "own3"]]
    assert Media.objects.filter(stage=Media.Stage.ANALYSED, faces=1).count() == 9


def test_the_same_bytes_in_one_batch_are_analysed_once(world, requests):
    for name in "abc":
        world.post(name, portrait(STRANGER))
    world.search()
    assert (requests["Analyse"], handoff.analysed_count()) == (1, 3)


def test_the_same_bytes_are_analysed_again_for_a_client_who_has_come_since(world):
    world.post("old", portrait(OTHER_CLIENT, 3))
    world.search()
    # Its row stays as it was analysed, because the sweep leaves a paused source alone.
    paused = Source.objects.create(url="http://paused.example/", key=1, site="paused.example", state="paused")
    Media.objects.update(source=paused)
    world._posts.clear()
    world.post("new", portrait(OTHER_CLIENT, 3))
    case = world.client(OTHER_CLIENT)
    world.search()
    assert world.found(case) == [["new"]]
