"""Makes each kind of change beside many known files, with the real models and a site on loopback."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import django
import numpy as np

django.setup()

from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from cases.casework import codes, lifecycle
from cases.models import Case, Sensitivity
from matching import engine
from matching.crawl.frontier import scheduling
from matching.crawl.models import Census, Media, Page
from matching.crawl.sources import approvals
from matching.lookback import store as lookback
from matching.models import Decision, Location
from matching.review import decisions
from matching.search import calibrations, enrolment
from matching.vision.results import Analysis
from protection.devtools.benchmarks.harness import known_files, population, subprocesses, write_locks
from protection.devtools.benchmarks.programs.pipeline_site import serving
from protection.devtools.demo import drawn_people, setup
from protection.jobs import dispatch, runner, streams
from protection.runtime import installation
from protection.staff.roles import Role
from protection.staff.signin import assurance

# Known files that really show what is looked for, files posted during a pause, and the budget for crops.
HITS, ARRIVALS, CROP_BUDGET = 3, 20, 50
INDEXED = 10_000
VIEWS = 40
# Midnight may pass during a run.
FIRST_DAY = lookback.today()
# The site gives these in turn.
FIRST, SECOND, THIRD, STRANGER = PEOPLE = range(4)


def _work(*left_out: str, until: Callable[[], bool] = lambda: False) -> None:
    """Does what is pending in this thread, so that no transaction waits for another."""
    chosen = [stream for name, stream in streams.registry.items() if name not in left_out]
    while not until() and (waiting := [stream for stream in chosen if stream.pending().exists()]):
        for stream in waiting:
            if (lease := dispatch.take(stream)) and (error := runner.run(stream.name, lease.pk)):
                raise error


class MeasuredOffice:
    def __init__(self, origin: str, asked: list[str], photos: list[bytes]) -> None:
        self.origin, self.asked, self.figures = origin, asked, dict[str, Any]()
        installation.prepare()
        setup.confine_to(origin)
        settings.CROP_SWEEP_FILES, settings.LOOKBACK_DAYS = CROP_BUDGET, 0
        self.team = setup.make_team()
        self.caseworker, self.supervisor = self.team[Role.CASEWORKER], self.team[Role.SUPERVISOR]
        enrolment.adopt_model(engine.analyser().models.model_id)
        if not settings.EMBEDDER_MANIFEST:
            calibrations.adopt(drawn_people.DRAWN_CALIBRATION.read_bytes(), actor=self.team[Role.ADMIN])
        self.seen = [each for each in engine.analyser().analyse_images(photos) if isinstance(each, Analysis)]

    @transaction.atomic
    def enrol(self, person: int) -> Case:
        return population.client(self.caseworker, self.supervisor, self.seen[person].faces[0].vector)

    def crawl(self, url: str) -> None:
        terms = approvals.Terms(requests_per_second=1000)
        self.source = approvals.add(url, "A benchmark.", actor=self.supervisor, terms=terms)[0]
        _work()

    def count(self) -> None:
        Census.objects.update(due_at=timezone.now())
        _work()

    def plant(self, person: int, faces: int) -> list[str]:
        """Old files that show the person. With no face noted, only their hashes lead to them."""
        urls = [f"{self.origin}/old/{person}/file/{person + n * len(PEOPLE)}" for n in range(HITS)]
        fingerprint, start = self.seen[person].fingerprint, Page.objects.earliest("pk")
        assert fingerprint
        Media.objects.bulk_create(known_files.analysed(start, url, fingerprint, faces=faces) for url in urls)
        return urls

    @contextmanager
    def measuring(
        self, name: str, *left_out: str, until: Callable[[], bool] = lambda: False
    ) -> Iterator[None]:
        """Until all that the change sets off has been done. Fetching evidence is not counted."""
        self.asked.clear()
        with write_locks.timed() as locks:
            yield
            _work(scheduling.CENSUS, *left_out, until=until)
        fetched = sum("/file/" in path and not path.startswith("/first/") for path in self.asked)
        self.figures[name] = {"fetched": fetched, "lock": locks.longest, "seconds": locks.seconds}

    def view_pages(self, case: Case) -> None:
        staff, client = Client(headers={"host": "127.0.0.1"}), Client(headers={"host": "127.0.0.1"})
        staff.force_login(self.supervisor)
        assurance.note_password(session := staff.session)
        session.save()
        client.post(reverse("client:status"), {"code": codes.reissue_receipt(case, actor=self.caseworker)})
        pages = {
            "source": (staff, reverse("crawl:source", args=[self.source.pk]), self.source.site),
            "case": (staff, reverse("cases:detail", args=[case.pk]), self.source.site),
            "client": (client, reverse("client:status"), reverse("client:sign_out")),
        }
        self.figures["pages"] = {}
        for name, (browser, url, sign) in pages.items():
            times = []
            for _ in range(VIEWS):
                began = time.perf_counter()
                if sign not in browser.get(url).text:
                    raise RuntimeError(f"{url} did not open")
                times.append(1000 * (time.perf_counter() - began))
            self.figures["pages"][name] = min(times)


def _index(office: MeasuredOffice, planted: list[str]) -> None:
    calibration = calibrations.current()
    strangers = np.random.default_rng(0).standard_normal((INDEXED, len(calibration.mean))).astype(np.float32)
    strangers /= np.linalg.norm(strangers, axis=1, keepdims=True)
    faces = [(f"{office.origin}/known/0/file/{n}", vector) for n, vector in enumerate(strangers)]
    faces += [(url, office.seen[SECOND].faces[0].vector) for url in planted]
    lookback.face_index().add(calibration.model_id, faces, FIRST_DAY)


def _changes(office: MeasuredOffice, size: int, other_site: str) -> None:
    case = office.enrol(FIRST)
    office.crawl(f"{office.origin}/first/1/page/0")
    office.count()
    known_files.add(Page.objects.earliest("pk"), f"{office.origin}/known/0/file/", size)
    office.plant(FIRST, faces=0)
    office.count()
    office.view_pages(case)
    if size == known_files.SEED:
        return

    with office.measuring("stricter"):
        enrolment.set_sensitivity(case, Sensitivity.STRICT, actor=office.caseworker)
    lifecycle.pause(case, actor=office.caseworker)
    settings.ONLY_ORIGINS.append(other_site)
    office.crawl(f"{other_site}/meanwhile/{ARRIVALS}/page/0")
    with office.measuring("resumed"):
        lifecycle.resume(case, actor=office.caseworker)

    settings.LOOKBACK_DAYS = 30
    _index(office, office.plant(SECOND, faces=1))
    # What was crawled so far is not in the index, and is not what is being measured.
    Media.objects.filter(indexed_on=None).update(indexed_on=lookback.today())
    with office.measuring("look-back"):
        second = office.enrol(SECOND)
    if not second.candidates.exists():
        raise RuntimeError("Look-back found nothing.")

    with office.measuring("confirmed", scheduling.SWEEPS):
        decisions.decide(case.candidates.earliest("found_at"), Decision.REMOVE, actor=office.caseworker)
    if Location.objects.filter(case=case).count() != 1 + HITS:
        raise RuntimeError("The copies were not found.")
    with office.measuring("crops"):
        pass

    settings.LOOKBACK_DAYS = 0
    with office.measuring("sweep", until=lambda: Media.objects.filter(stage=Media.Stage.IMAGE).exists()):
        office.enrol(THIRD)


def main(size: int) -> None:
    photos, asked = [drawn_people.portrait(person, size=(320, 320)) for person in PEOPLE], list[str]()
    with serving(photos, asked.append) as origin, serving([photos[STRANGER]], asked.append) as other_site:
        office = MeasuredOffice(origin, asked, photos)
        _changes(office, size, other_site)
    engine.close()
    subprocesses.answer(office.figures | {"hits": HITS, "arrivals": ARRIVALS, "budget": CROP_BUDGET})


if __name__ == "__main__":
    main(int(sys.argv[1]))
