"""Sets the practice installation up through the same functions that staff use."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_network

from django.conf import settings
from rich.console import Console

from cases.casework import lifecycle
from cases.identity import identity_check, photos
from cases.models import Case, ConsentKind
from cases.models.case import CheckMethod
from matching import engine
from matching.crawl.sources import approvals
from matching.models import Candidate
from matching.search import calibrations, enrolment, model_status
from protection.audit.chain import Actor
from protection.core.refusals import Refused
from protection.devtools.demo.clients import Cast
from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from protection.jobs import streams
from protection.organisation import details
from protection.staff.administration import accounts
from protection.staff.models import Staff
from protection.staff.roles import Role

CONSENTS = (ConsentKind.SEARCH, ConsentKind.EVIDENCE, ConsentKind.REMOVAL)
REQUESTS_PER_SECOND = 200
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Team:
    members: dict[Role, Staff]
    password: str

    def __getitem__(self, role: Role) -> Staff:
        return self.members[role]


def confine_to(origin: str) -> None:
    """Call it before anything is fetched."""
    settings.ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    settings.ONLY_ORIGINS = [origin]


def make_team() -> Team:
    """One account for each role, named after it."""
    password = f"practice-{secrets.token_hex(4)}"
    members = {
        role: accounts.create(role.value, [role], actor=Actor.SYSTEM, password=password) for role in Role
    }
    details.update(actor=members[Role.ADMIN], name="Practice organisation", email="removals@practice.invalid")
    return Team(members, password)


def register_clients(cast: Cast, team: Team, console: Console) -> list[Case]:
    caseworker, cases = team[Role.CASEWORKER], []
    for letter, pictures in zip("ABC", cast.clients, strict=False):
        name = f"Practice client {letter}"
        case = lifecycle.register(name, adult=True, consents=CONSENTS, actor=caseworker, urgent=letter == "B")
        for picture in pictures:
            try:
                photos.add(case, picture, actor=caseworker)
            except Refused as refusal:
                console.print(f"{name}: a photo was left out. {refusal.detail}")
        cases.append(case)
    return cases


def _wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(POLL_SECONDS)


def run_search(cast: Cast, cases: list[Case], team: Team, origin: str, console: Console) -> None:
    """Takes the clients through the checks and searches the gallery. The workers must be running."""
    model_status.download(console)
    _wait_until(model_status.can_scan)
    enrolment.adopt_model(engine.analyser().models.model_id)
    if cast.drawn and not settings.EMBEDDER_MANIFEST:
        calibrations.adopt(DRAWN_CALIBRATION.read_bytes(), actor=team[Role.ADMIN])
    for case in cases:
        try:
            identity_check.verify(case, CheckMethod.IN_PERSON, actor=team[Role.CASEWORKER])
            _wait_until(lambda: not photos.awaiting_check(case).exists())  # noqa: B023 - called at once
            identity_check.approve(case, actor=team[Role.SUPERVISOR])
        except Refused as refusal:
            console.print(f"{case.display_name} is not searched for. {refusal.detail}")
    console.print(f"Searching the {len(cast.posted)} posts of the practice gallery.")
    terms = approvals.Terms(requests_per_second=REQUESTS_PER_SECOND)
    approvals.add(f"{origin}/", "The practice gallery", actor=team[Role.SUPERVISOR], terms=terms)
    _wait_until(lambda: not streams.pending_count())
    console.print(f"Search finished. Candidates waiting under Review: {Candidate.objects.count()}.")
