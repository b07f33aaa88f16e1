"""Fills an installation step by step, and opens its pages after each step."""

import random
import statistics
import sys
import time

import django
import numpy as np

django.setup()

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cases.models import Case
from matching import pictures
from matching.models import Candidate, CandidateState, Kind, Location, LocationState
from protection import installation
from protection.benchmark import apart, population
from protection.demo import people, staging
from protection.staff import presence
from protection.staff.roles import Role
from protection.vault import files
from takedowns import findings

VIEWS = 15
HOSTS = 12
# Of every ten candidates.
STATES = [CandidateState.OPEN] * 3 + [CandidateState.REJECTED] * 4 + [CandidateState.CONFIRMED] * 2
STATES += [CandidateState.REPOSTED]


@transaction.atomic
def _add_case(team: staging.Team, candidates: int, crop: bytes, chance: random.Random) -> None:
    case = population.client(team[Role.CASEWORKER], team[Role.SUPERVISOR], np.ones(128, np.float32), crop)
    crop_file = files.put(case.pk, pictures.CROP_LABEL, crop)
    rows, places, confirmed = [], [], []
    for number in range(candidates):
        state, score = STATES[number % len(STATES)], chance.uniform(0.4, 0.9)
        facts = {"kind": Kind.FACE, "score": score, "rank": score, "frames": b"", "crop_file": crop_file}
        rows.append(row := Candidate(case=case, state=state, **facts))
        url, key = f"https://site{number % HOSTS}.invalid/{row.pk}", row.pk.hex
        hashes = {"place_hash": key, "media_hash": key, "content_hash": key}
        places.append(Location(case=case, candidate=row, page_url=url, media_url=f"{url}.jpg", **hashes))
        if state == CandidateState.CONFIRMED:
            places[-1].state = LocationState.CONFIRMED
            confirmed.append(findings.Location(url, f"{url}.jpg"))
    Candidate.objects.bulk_create(rows)
    Location.objects.bulk_create(places)
    findings.open_all(case, confirmed)


def _pages(case: Case) -> dict[str, tuple[Role, str]]:
    return {
        "Today, caseworker": (Role.CASEWORKER, reverse("portal:today")),
        "Today, supervisor": (Role.SUPERVISOR, reverse("portal:today")),
        "cases": (Role.SUPERVISOR, reverse("cases:list")),
        "cases, by name": (Role.SUPERVISOR, reverse("cases:list", query={"q": "client"})),
        "one case": (Role.CASEWORKER, reverse("cases:detail", args=[case.pk])),
        "its findings": (Role.CASEWORKER, reverse("takedowns:findings", args=[case.pk])),
        "review": (Role.REVIEWER, reverse("matching:review")),
        "review, caseworker": (Role.CASEWORKER, reverse("matching:review")),
        "grid": (Role.REVIEWER, reverse("matching:grid")),
        "reposts": (Role.REVIEWER, reverse("matching:reposts")),
        "all candidates": (Role.SUPERVISOR, reverse("matching:candidates")),
        "worklist": (Role.CASEWORKER, reverse("takedowns:worklist")),
        "reports": (Role.SUPERVISOR, reverse("takedowns:reports")),
        "audit log": (Role.AUDITOR, reverse("audit_log")),
    }


def _open(team: staging.Team, role: Role, url: str) -> dict[str, float]:
    browser = Client(headers={"host": "127.0.0.1"})
    browser.force_login(team[role])
    session = browser.session
    presence.note_password(session)
    session.save()
    seconds = []
    for _ in range(VIEWS):
        began = time.process_time()
        status = browser.get(url).status_code
        seconds.append(time.process_time() - began)
        if status != 200:
            raise RuntimeError(f"{url} answered {status}")
    with CaptureQueriesContext(connection) as queries:
        browser.get(url)
    return {"ms": 1000 * statistics.median(seconds), "queries": len(queries)}


def main(candidates: int, *sizes: int) -> None:
    installation.prepare()
    team, crop, chance = staging.make_team(), people.portrait(0, size=(320, 320)), random.Random(0)
    results = []
    for size in sizes:
        for _ in range(size - Case.objects.count()):
            _add_case(team, candidates, crop, chance)
        pages = _pages(Case.objects.earliest("created_at"))
        results.append({name: _open(team, role, url) for name, (role, url) in pages.items()})
    apart.answer(results)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
