"""What goes ahead of a backlog, on the real crawl and the real analysers."""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from uuid import uuid4

import pytest
from django.db import connection, transaction

from matching import engine
from matching.crawl import handoff
from matching.crawl.frontier import scheduling
from matching.models import Search
from matching.search import generations
from matching.vision.sandbox.process import Process
from protection.devtools.demo.drawn_people import portrait, scene
from protection.jobs import dispatch, ledger, streams
from protection.jobs.models import Job
from tests import material
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.matching.crawl.crawling import analyse_all, crawl, path_of, picture, scan_again, settle
from tests.matching.scenery import CLIENT
from tests.matching.test_copies_and_video import video
from tests.sites import Site, page


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_photo_check_gets_the_next_free_analyser(monkeypatch):
    material.model_dir()
    analyser, asked, ask = engine.analyser(), [], Process.ask
    analyser.device()
    pool = analyser._searchers.crew().images
    monkeypatch.setattr(
        Process, "ask", lambda self, request, *rest: asked.append(request) or ask(self, request, *rest)
    )
    with ThreadPoolExecutor(4) as threads, pool.process():
        for _ in range(3):
            threads.submit(analyser.analyse_images, [picture()])
        wait_until(lambda: len(pool._waiting) == 3)
        threads.submit(analyser.inspect_portrait, portrait(CLIENT))
        wait_until(lambda: len(pool._waiting) == 4)
    assert [type(request).__name__ for request in asked] == ["InspectPortrait", *["Analyse"] * 3]


def test_an_urgent_cases_job_goes_ahead_of_other_cases(caseworker):
    for _ in range(5):
        ledger.enqueue("matching.look_back", case_id=uuid4())
    case = new_case(caseworker, urgent=True)
    ledger.enqueue("matching.look_back", case_id=case.pk)
    assert Job.objects.get(lease=dispatch.take(streams.registry["jobs.casework"]).pk).case_id == case.pk


@pytest.mark.parametrize(("urgent", "place"), [(True, 0), (False, 3)])
def test_an_old_post_is_searched_for_an_urgent_client_ahead_of_the_backlog(transactional_db, urgent, place):
    with Site({"/": page('<img src="/old.jpg">'), "*": picture()}) as site:
        source = crawl(site.url())
        analyse_all(generation=Search.current().generation)
        site.routes["/"] = page("".join(f'<img src="/{number}.jpg">' for number in range(3)))
        scan_again(source)
        with transaction.atomic():
            generations.advance(Search.locked(), urgent=urgent)
        settle()
    queue = handoff.waiting_images().order_by(*streams.registry[scheduling.IMAGES].order)
    assert [path_of(media.url) for media in queue].index("/old.jpg") == place


def test_pictures_are_searched_while_a_long_video_holds_its_analyser(world, monkeypatch):
    reading, may_end = threading.Event(), threading.Event()

    class Endless(io.BytesIO):
        def read(self, size=-1):
            reading.set()
            may_end.wait(60)
            return super().read(size)

    def search_video():
        with closing(connection):
            drain(scheduling.VIDEOS)

    case = world.client()
    world.post("film", video([(scene(1), 2)]), tag="video")
    world.post("still", portrait(CLIENT, 3))
    crawl(world.site.url())
    monkeypatch.setattr(handoff, "open_bytes", lambda media: Endless(handoff.read(media)))
    with ThreadPoolExecutor(1) as thread:
        film = thread.submit(search_video)
        assert reading.wait(60)
        drain(scheduling.IMAGES)
        assert (world.found(case), film.done()) == ([["still"]], False)
        may_end.set()
        film.result()
    assert handoff.analysed_count() == 2
