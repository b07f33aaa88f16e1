"""Sets the practice installation up through the same functions that staff use."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from rich.console import Console

from cases.casework import lifecycle
from cases.identity import identity_check, photos
from cases.models import Case, ConsentKind
from cases.models.case import CheckMethod
from matching.crawl.sources import approvals
from matching.models import Candidate
from matching.models.candidates import UNDECIDED
from matching.search import calibrations, enrolment, model_status
from matching.vision.faces.calibration import Calibration
from protection.audit.chain import Actor
from protection.core.refusals import Refused
from protection.devtools.demo.clients import Cast
from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from protection.jobs import dispatch, runner, streams
from protection.organisation import details
from protection.staff.administration import accounts
from protection.staff.models import Staff
from protection.staff.roles import Role
from takedowns.findings.own_media import decisions as own_media
from takedowns.findings.own_media import ranking

CONSENTS = (ConsentKind.SEARCH, ConsentKind.EVIDENCE, ConsentKind.REMOVAL)
REQUESTS_PER_SECOND = 200
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Team:
    members: dict[Role, Staff]
    password: str

    def __getitem__(self, role: Role) -> Staff:
        return self.members[role]


def confine_to(origin: str, *others: str) -> None:
    """Call it before anything is fetched."""
    settings.ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    settings.ONLY_ORIGINS = [origin, *others]


def make_team() -> Team:
    """One account for each role, named after it."""
    password = f"practice-{secrets.token_hex(4)}"
    members = {
        role: accounts.create(role.value, [role], actor=Actor.SYSTEM, password=password) for role in Role
    }
    details.update(
        actor=members[Role.ADMIN], name=_("Practice organisation"), email="removals@practice.invalid"
    )
    return Team(members, password)


def label(letter: str) -> str:
    return _("Practice client %(letter)s") % {"letter": letter}


def register(
    letter: str, caseworker: Staff, consents: Sequence[ConsentKind] = CONSENTS, *, urgent: bool = False
) -> Case:
    return lifecycle.register(
        label(letter),
        adult=True,
        consents=consents,
        actor=caseworker,
        language=settings.LANGUAGE_CODE,
        urgent=urgent,
    )


def register_clients(cast: Cast, team: Team, console: Console) -> list[Case]:
    caseworker, cases = team[Role.CASEWORKER], []
    for letter, pictures in zip("ABC", cast.clients, strict=False):
        case = register(letter, caseworker, urgent=letter == "B")
        for picture in pictures:
            try:
                photos.add(case, picture, actor=caseworker)
            except Refused as refusal:
                console.print(f"{case.display_name}: a photo was left out. {refusal.detail}")
        cases.append(case)
    return cases


def confirm_pictures(case: Case, caseworker: Staff) -> None:
    """As the desk ticks them."""
    offered = ranking.ranked(case)
    chosen = [each.row.pk for each in offered if each.likely]
    own_media.decide(case, chosen, [each.row.pk for each in offered if not each.likely], actor=caseworker)


def work_through(stream: streams.Stream[Any]) -> int:
    """In this thread, for when no worker runs. Gives the number of batches."""
    batches = 0
    while lease := dispatch.take(stream):
        if error := runner.run(stream.name, lease.pk):
            raise error
        batches += 1
    return batches


def _wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(POLL_SECONDS)


def _wait_for_work() -> None:
    _wait_until(lambda: not streams.pending_count())


def _calibrate_for_drawings(team: Team) -> None:
    """Before any photo is checked, which may be long after the start if the models come late."""
    drawn = DRAWN_CALIBRATION.read_bytes()
    enrolment.adopt_model(Calibration.from_json(drawn).model_id)
    calibrations.adopt(drawn, actor=team[Role.ADMIN])


def _approve(case: Case, team: Team, by_face: bool) -> None:
    confirm_pictures(case, team[Role.CASEWORKER])
    identity_check.verify(case, CheckMethod.IN_PERSON, actor=team[Role.CASEWORKER])
    _wait_until(lambda: not (by_face and photos.awaiting_check(case).exists()))
    _wait_until(lambda: not case.findings.filter(due_at__lte=timezone.now()).exists())
    identity_check.approve(case, without_photos=not by_face, actor=team[Role.SUPERVISOR])


def run_search(
    cast: Cast,
    cases: list[Case],
    team: Team,
    origin: str,
    console: Console,
    before_approval: Callable[[], None] = lambda: None,
) -> None:
    """Takes the clients through the checks and searches the gallery. The workers must be running."""
    _wait_until(model_status.can_scan)
    if cast.drawn and not settings.EMBEDDER_MANIFEST:
        _calibrate_for_drawings(team)
    by_face = not model_status.copies_only()
    _wait_for_work()
    before_approval()
    for case in cases:
        try:
            _approve(case, team, by_face)
        except Refused as refusal:
            console.print(f"{case.display_name} is not searched for. {refusal.detail}")
    sought = (
        "faces, copies and terms" if by_face else "copies and terms only, since the face models are missing"
    )
    console.print(f"Searching the practice gallery for {sought}.")
    terms = approvals.Terms(requests_per_second=REQUESTS_PER_SECOND)
    approvals.add(f"{origin}/", _("The practice gallery"), actor=team[Role.SUPERVISOR], terms=terms)
    _wait_for_work()
    waiting = Candidate.objects.filter(state__in=UNDECIDED).count()
    console.print(f"Search finished. Candidates waiting under Review: {waiting}.")
