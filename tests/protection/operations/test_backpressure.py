import threading
import time

import pytest

from matching.crawl import scratch
from matching.crawl.frontier import scheduling
from matching.crawl.models import Media
from matching.crawl.visits import host_visit
from protection.jobs import dispatch, runner, streams
from protection.jobs.flow_control import current_gear
from protection.jobs.flow_control.controller import Gear
from protection.operations import backpressure
from protection.operations.readings import machine
from tests.gears import PLENTY
from tests.matching.crawl.crawling import analyse_all, approve, crawl, picture, settle
from tests.sites import Site, page

pytestmark = pytest.mark.django_db
PICTURES = 24


@pytest.fixture
def site():
    with Site({"/": page("".join(f'<img src="/{n}.jpg">' for n in range(PICTURES))), "*": picture()}) as site:
        site.routes |= {"/robots.txt": "", "/sitemap.xml": ""}
        yield site


@pytest.fixture(autouse=True)
def _enough_memory(monkeypatch):
    monkeypatch.setattr(machine, "memory_free", lambda: PLENTY)


def steer():
    backpressure.Backpressure().tick()
    return current_gear.current()


def visit_once():
    if lease := dispatch.take(streams.registry[scheduling.HOSTS]):
        assert runner.run(scheduling.HOSTS, lease.pk) is None


def test_a_full_disk_halts_the_crawl_and_loses_nothing(site, monkeypatch):
    free = [0]
    monkeypatch.setattr(machine, "disk_free", lambda: free[0])
    assert steer() is Gear.HALT
    approve(site.url())
    settle()
    assert site.requests == [] and streams.pending_count() > 0
    free[0] = PLENTY
    assert steer() is Gear.FEED
    settle()
    assert len(analyse_all()) == PICTURES


def test_a_scratch_store_whose_memory_runs_out_slows_the_crawl_and_loses_nothing(
    transactional_db, site, settings, monkeypatch
):
    """The store fills before its budget says so, as when something else shares the tmpfs."""
    backend, lock = scratch.store()._backend, threading.Lock()
    put = backend.put

    def put_while_room(name, data):
        with lock:
            if len(list(backend.listing("images"))) >= 5:
                raise scratch.Full
            put(name, data)

    monkeypatch.setattr(backend, "put", put_while_room)
    monkeypatch.setattr(host_visit, "NO_ROOM_SECONDS", 0)
    approve(site.url())
    rounds = []
    while streams.registry[scheduling.HOSTS].pending().exists():
        visit_once()
        rounds.append(len(analyse_all()))
    assert (max(rounds), sum(rounds)) == (5, PICTURES)


def test_a_filling_scratch_store_shifts_to_catching_up_with_larger_batches(site, settings):
    crawl(site.url())
    images = streams.registry[scheduling.IMAGES]
    assert (steer(), current_gear.batch_size(images)) == (Gear.STEADY, images.batch_size)
    settings.SCRATCH_BYTES = 5 * PICTURES * len(picture())
    assert (steer(), current_gear.batch_size(images)) == (Gear.CATCH_UP, 2 * images.batch_size)
    settings.FLOW_CONTROL = False
    assert steer() is Gear.STEADY


def test_a_short_memory_makes_the_next_batch_small(site, monkeypatch, settings):
    settings.EMBEDDED = False  # so that the batch is taken with or without models
    crawl(site.url())
    monkeypatch.setattr(machine, "memory_free", lambda: 0)
    assert steer() is Gear.SPARE
    images = streams.registry[scheduling.IMAGES]
    lease = dispatch.take(images)
    assert Media.objects.filter(lease=lease.pk).count() == min(PICTURES, images.batch_size // 4)


@pytest.mark.parametrize("gear", [Gear.FEED, Gear.CATCH_UP])
def test_the_gear_sets_how_many_fetches_are_in_flight(site, gear):
    together, in_flight, seen = threading.Barrier(gear.fetches), [], []

    def slow(request):
        in_flight.append(request)
        together.wait(10)
        time.sleep(0.01)
        seen.append(len(in_flight))
        in_flight.remove(request)
        return picture()

    site.routes["*"] = slow
    current_gear.engage(gear)
    crawl(site.url())
    assert (max(seen), len(seen)) == (gear.fetches, PICTURES)
