"""A candidate as the pages show it. Pictures travel inside the page, so none has an address of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from cases.models import Case
from matching.models import Candidate, ClientAnswer, LocationState, MatchKind
from matching.review import viewing
from matching.search import calibrations
from matching.vision.faces.calibration import Calibration, Sensitivity
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.web.downloads import data_uri

REVIEWERS = (Role.CASEWORKER, Role.REVIEWER)
# Above the strict threshold by this much, a stranger is rarer than the calibration can measure.
VERY_CLOSE_MARGIN = 0.12


@dataclass(frozen=True)
class Card:
    candidate: Candidate
    crop: str
    references: list[str]
    likeness: str
    hosts: list[str]
    moments: list[str]
    # The person works on this case, so may see its addresses, which can hold a name.
    own_case: bool

    @property
    def answer(self) -> ClientAnswer | None:
        return getattr(self.candidate, "answer", None)

    @property
    def can_reveal(self) -> bool:
        return viewing.may_show(self.candidate) and bool(self.candidate.picture_file)


def candidate_for(staff: Staff, candidate_id: UUID) -> Candidate:
    return get_object_or_404(Candidate.objects.visible_to(staff).select_related("case"), pk=candidate_id)


def likeness(candidate: Candidate, calibration: Calibration | None) -> str:
    if candidate.kind == MatchKind.COPY:
        return _("Seems to be a copy of a watched picture")
    strict = calibration.thresholds[Sensitivity.STRICT] if calibration else 1
    if candidate.score >= strict + VERY_CLOSE_MARGIN:
        return _("Very close likeness")
    return _("Close likeness") if candidate.score >= strict else _("Some likeness: it may well be a stranger")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def hosts(candidate: Candidate, state: LocationState | None = None) -> list[str]:
    chosen = (location for location in candidate.places if state in (None, location.state))
    return sorted({urlsplit(location.page_url).hostname or "" for location in chosen})


def cards(candidates: Sequence[Candidate], staff: Staff) -> list[Card]:
    calibration = calibrations.on_record()
    own = Case.objects.visible_to(staff).filter(pk__in={candidate.case_id for candidate in candidates})
    own_ids = set(own.values_list("pk", flat=True))
    return [
        Card(
            faces.candidate,
            data_uri(faces.crop),
            [data_uri(crop) for crop in faces.references],
            likeness(faces.candidate, calibration),
            hosts(faces.candidate),
            [f"{_clock(start)}–{_clock(end)}" for start, end in faces.candidate.moments],
            faces.candidate.case_id in own_ids,
        )
        for faces in viewing.faces(candidates, actor=staff)
    ]
