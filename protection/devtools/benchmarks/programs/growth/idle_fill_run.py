"""Gives the idle benchmark's installation clients, a source between passes, and findings that wait."""

import shutil
import time
from datetime import timedelta

import django
import numpy as np

django.setup()

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from matching import engine
from matching.crawl import handoff
from matching.crawl.sources import approvals
from matching.search import enrolment
from protection.devtools.benchmarks.harness import population, subprocesses
from protection.devtools.benchmarks.programs.pipeline_site import serving
from protection.devtools.demo import drawn_people, setup
from protection.jobs import streams
from protection.runtime import embedded, installation
from protection.staff.roles import Role
from takedowns.findings import actions

CASES, FINDINGS_A_CASE, PICTURES = 50, 100, 100
VECTOR_LENGTH = 128


@transaction.atomic
def _add_case(team: setup.Team, origin: str, number: int) -> None:
    vector = np.random.default_rng(number).standard_normal(VECTOR_LENGTH, np.float32)
    case = population.client(team[Role.CASEWORKER], team[Role.SUPERVISOR], vector)
    pages = (f"{origin}/posts/{number}/{post}" for post in range(FINDINGS_A_CASE))
    actions.open_all(case, [actions.NewLocation(page, f"{page}.jpg") for page in pages])
    case.findings.update(due_at=timezone.now() + timedelta(days=1))


def main() -> None:
    installation.prepare()
    team = setup.make_team()
    enrolment.adopt_model(engine.analyser().models.model_id)
    with serving([drawn_people.portrait(0, size=(320, 320))]) as origin:
        setup.confine_to(origin)
        for number in range(CASES):
            _add_case(team, origin, number)
        embedded.start_workers()
        terms = approvals.Terms(requests_per_second=1000)
        approvals.add(f"{origin}/0/{PICTURES}/page/0", "Benchmark", actor=team[Role.SUPERVISOR], terms=terms)
        while streams.pending_count():
            time.sleep(0.2)
    engine.close()
    shutil.rmtree(settings.SCRATCH_DIR, ignore_errors=True)
    subprocesses.answer(
        f"with {CASES} cases, {CASES * FINDINGS_A_CASE:,} findings and {handoff.analysed_count()} files"
    )


if __name__ == "__main__":
    main()
