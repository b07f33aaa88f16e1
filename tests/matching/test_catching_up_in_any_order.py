"""Whatever happens in whatever order, every file ends up compared with each client as widely as they ask."""

import random
from collections import defaultdict

import numpy as np
import pytest
from django.db import transaction
from django.utils import timezone

from cases.casework import lifecycle
from cases.models import Sensitivity
from matching import receivers
from matching.crawl import handoff
from matching.crawl.frontier import scheduling
from matching.crawl.models import Census, Host, Lap, Media, Page, Source
from matching.crawl.sweep import cursor
from matching.models import Enrolment, Search
from matching.search import enrolment
from protection.devtools.benchmarks.harness import population
from protection.jobs import dispatch, runner, streams

pytestmark = pytest.mark.django_db


def run_one(name):
    if lease := dispatch.take(streams.registry[name]):
        assert runner.run(name, lease.pk) is None
    return bool(lease)


class Office:
    """The real laps, cursor and census, around a fetch and an analysis that only note who was looked for."""

    def __init__(self, caseworker, supervisor, chance):
        self.caseworker, self.supervisor, self.chance = caseworker, supervisor, chance
        source = Source.objects.create(url="http://a.example/", key=1, state="active", due_at=None)
        self.page = Page.objects.create(
            source=source, host=Host.objects.create(due_at=None), key=1, due_at=None
        )
        self.cases, self.widths = [], defaultdict(lambda: -1)
        Search.current()

    def analyse(self, rows):
        generation = Search.current().generation
        for row in Enrolment.objects.all():
            for media in rows if row.references else ():
                key = row.case_id, media.pk
                self.widths[key] = max(self.widths[key], Sensitivity.values.index(row.sensitivity))
        handoff.mark_analysed(
            [handoff.AnalysedMedia(media, generation, 1, b"hash") for media in rows], generation
        )

    def post(self):
        place = {"source": self.page.source, "host": self.page.host, "page": self.page, "kind": "image"}
        self.analyse([Media.objects.create(key=self.chance.getrandbits(62), **place) for _ in range(3)])

    def enrol(self):
        if len(self.cases) < 3:
            with transaction.atomic():
                self.cases.append(population.client(self.caseworker, self.supervisor, np.ones(4, np.float32)))

    def pause_or_resume(self):
        case = self.chance.choice(self.cases)
        case.refresh_from_db()
        (lifecycle.pause if case.is_searchable else lifecycle.resume)(case, actor=self.caseworker)

    def set_sensitivity(self):
        case, sensitivity = self.chance.choice(self.cases), self.chance.choice(list(Sensitivity))
        enrolment.set_sensitivity(case, sensitivity, actor=self.caseworker)

    def sweep(self):
        moved = run_one("jobs.crawl") | run_one(scheduling.SWEEPS)
        queued = list(Media.objects.filter(stage=Media.Stage.FETCH)[:2])
        self.analyse(queued)
        cursor.go_on(self.page.host_id)
        return moved or bool(queued)

    def count(self):
        Census.objects.update(due_at=timezone.now())
        run_one(scheduling.CENSUS)

    def missed(self, case):
        case.refresh_from_db()
        wanted = Sensitivity.values.index(case.sensitivity)
        return [pk for pk in Media.objects.values_list("pk", flat=True) if self.widths[case.pk, pk] < wanted]


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_changes_misses_a_file_or_claims_one(caseworker, supervisor, settings, monkeypatch, seed):
    settings.PRACTICE = True
    monkeypatch.setattr(cursor, "WINDOW", 5)
    monkeypatch.setattr(cursor, "_stride_length", lambda _host: 3)
    office = Office(caseworker, supervisor, chance := random.Random(seed))
    office.post()
    office.enrol()
    actions = [
        office.post,
        office.enrol,
        office.pause_or_resume,
        office.set_sensitivity,
        office.count,
        office.sweep,
    ]
    for action in chance.choices(actions, weights=[2, 1, 3, 3, 3, 14], k=120):
        action()
        for case in office.cases:
            for covered in receivers.coverage(case):
                assert covered.known - covered.searched >= len(office.missed(case))
    for case in office.cases:
        case.refresh_from_db()
        if not case.is_searchable:
            lifecycle.resume(case, actor=caseworker)
    while office.sweep():
        pass
    office.count()
    assert [office.missed(case) for case in office.cases] == [[]] * len(office.cases)
    assert not Lap.objects.exclude(before=None).exists()
