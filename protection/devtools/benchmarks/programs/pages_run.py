"""Fills an installation step by step, keeps a copy after each step, and opens the pages of each copy."""

import random
import sqlite3
import statistics
import sys
import time
from collections import defaultdict
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import django
import numpy as np

django.setup()

from django.conf import settings
from django.db import connection, reset_queries, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from cases.models import Case
from matching.models import Candidate, CandidateState, Location, LocationState, MatchKind
from matching.review import pictures
from protection.devtools.benchmarks.harness import population, subprocesses
from protection.devtools.demo import drawn_people, setup
from protection.runtime import installation
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin import assurance
from protection.vault import files, keys
from takedowns.findings import actions
from takedowns.models import Finding, NoticeState, State
from takedowns.notices import drafts
from takedowns.reports import outcomes

VIEWS = 15
HOSTS = 12
# Of every ten candidates.
STATES = [CandidateState.OPEN] * 3 + [CandidateState.REJECTED] * 4 + [CandidateState.CONFIRMED] * 2
STATES += [CandidateState.REPOSTED]


@transaction.atomic
def _add_case(team: setup.Team, candidates: int, crop: bytes, chance: random.Random) -> None:
    case = population.client(team[Role.CASEWORKER], team[Role.SUPERVISOR], np.ones(128, np.float32), crop)
    crop_file = files.put(case.pk, pictures.CROP_LABEL, crop)
    rows, places, confirmed = [], [], []
    for number in range(candidates):
        state, score = STATES[number % len(STATES)], chance.uniform(0.4, 0.9)
        facts = {"kind": MatchKind.FACE, "score": score, "rank": score, "frames": b"", "crop_file": crop_file}
        rows.append(row := Candidate(case=case, state=state, **facts))
        url, key = f"https://site{number % HOSTS}.invalid/{row.pk}", row.pk.hex
        hashes = {"place_hash": key, "media_hash": key, "content_hash": key}
        places.append(Location(case=case, candidate=row, page_url=url, media_url=f"{url}.jpg", **hashes))
        if state == CandidateState.CONFIRMED:
            places[-1].state = LocationState.CONFIRMED
            confirmed.append(actions.NewLocation(url, f"{url}.jpg"))
    Candidate.objects.bulk_create(rows)
    Location.objects.bulk_create(places)
    _add_notices(case, actions.open_all(case, confirmed)[0], chance)


def _add_notices(case: Case, found: list[Finding], chance: random.Random) -> None:
    """A quarter each are in no notice, in a draft, asked for, and gone."""
    _draft, asked, gone = (
        drafts.create(case, found[first::4], drafts.Choices("general"), host="") for first in (1, 2, 3)
    )
    sent_at = timezone.now() - timedelta(days=chance.uniform(10, 365))
    remind_at = timezone.now() + timedelta(days=chance.uniform(-1, 6))
    sent = case.notices.filter(pk__in=[asked.pk, gone.pk])
    sent.update(state=NoticeState.SENT, sent_at=sent_at, remind_at=remind_at)
    gone_at = sent_at + timedelta(days=chance.uniform(0, 9))
    gone.findings.update(state=State.REMOVED, removed_at=gone_at, verified_at=gone_at)


def _pages(case: Case) -> dict[str, tuple[Role, str]]:
    return {
        "Today, caseworker": (Role.CASEWORKER, reverse("portal:today")),
        "Today, supervisor": (Role.SUPERVISOR, reverse("portal:today")),
        "cases": (Role.SUPERVISOR, reverse("cases:list")),
        "cases, by name": (Role.SUPERVISOR, reverse("cases:list", query={"q": "client"})),
        "one case": (Role.CASEWORKER, reverse("cases:detail", args=[case.pk])),
        "its findings": (Role.CASEWORKER, reverse("takedowns:findings", args=[case.pk])),
        "its notices": (Role.CASEWORKER, reverse("takedowns:notices", args=[case.pk])),
        "review": (Role.REVIEWER, reverse("matching:review")),
        "review, caseworker": (Role.CASEWORKER, reverse("matching:review")),
        "grid": (Role.REVIEWER, reverse("matching:grid")),
        "reposts": (Role.REVIEWER, reverse("matching:reposts")),
        "all candidates": (Role.SUPERVISOR, reverse("matching:candidates")),
        "worklist": (Role.CASEWORKER, reverse("takedowns:worklist")),
        "recipients": (Role.CASEWORKER, reverse("takedowns:recipients")),
        "reports": (Role.SUPERVISOR, reverse("takedowns:reports")),
        "reports, counted now": (Role.SUPERVISOR, reverse("takedowns:reports", query={"since": ""})),
        "audit log": (Role.AUDITOR, reverse("audit_log")),
    }


def _signed_in(staff: Staff) -> Client:
    browser = Client(headers={"host": "127.0.0.1"})
    browser.force_login(staff)
    session = browser.session
    assurance.note_password(session)
    session.save()
    return browser


def _view(browser: Client, url: str) -> tuple[float, int]:
    """The processor time and the queries of one request, with no case key in memory."""
    keys.clear_cache()
    reset_queries()
    connection.ensure_connection()
    with CaptureQueriesContext(connection) as queries:
        began = time.process_time()
        status = browser.get(url).status_code
        seconds = time.process_time() - began
    if status != 200:
        raise RuntimeError(f"{url} answered {status}")
    return seconds, len(queries)


def _compare(databases: list[Path], staff: Staff, url: str) -> list[dict[str, float]]:
    """The sizes take turns, so that a change in the machine's speed meets them all."""
    browsers: dict[Path, Client] = {}
    views: dict[Path, list[tuple[float, int]]] = defaultdict(list)
    for database in databases * VIEWS:
        connection.close()
        connection.settings_dict["NAME"] = database
        if database not in browsers:
            browsers[database] = _signed_in(staff)
        views[database].append(_view(browsers[database], url))
    return [
        {"ms": 1000 * statistics.median(seconds for seconds, _ in each), "queries": each[-1][1]}
        for each in views.values()
    ]


def main(candidates: int, *sizes: int) -> None:
    installation.prepare()
    team, crop, chance = setup.make_team(), drawn_people.portrait(0, size=(320, 320)), random.Random(0)
    databases = [settings.DATA_DIR / f"{size}.sqlite3" for size in sizes]
    for size, database in zip(sizes, databases, strict=True):
        for _ in range(size - Case.objects.count()):
            _add_case(team, candidates, crop, chance)
        outcomes.recount(transaction.atomic())  # the hourly job
        with closing(sqlite3.connect(database)) as copy:
            connection.connection.backup(copy)
    pages = _pages(Case.objects.earliest("created_at"))
    subprocesses.answer({name: _compare(databases, team[role], url) for name, (role, url) in pages.items()})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
