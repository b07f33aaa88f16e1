"""A candidate as the pages show it. Pictures travel inside the page, so none has an address of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from cases.models import Case
from matching.models import Candidate, CandidateState, ClientAnswer, Location, LocationState, MatchKind
from matching.models.candidates import BY_PAGE
from matching.review import pictures, viewing
from matching.search import calibrations
from matching.vision.faces.calibration import Calibration, Sensitivity
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.web.downloads import data_uri

REVIEWERS = (Role.CASEWORKER, Role.REVIEWER)
# Above the strict threshold by this much, a stranger is rarer than the calibration can measure.
VERY_CLOSE_MARGIN = 0.12
TONES: dict[str, str] = {
    CandidateState.OPEN: "warn",
    CandidateState.UNSURE: "warn",
    CandidateState.REPOSTED: "warn",
    CandidateState.CONFIRMED: "info",
    CandidateState.MINOR: "bad",
}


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
    being_fetched: bool = False

    @property
    def stamp(self) -> str:
        return stamp(self.candidate, self.being_fetched)

    @property
    def tone(self) -> str:
        return TONES.get(self.candidate.state, "")

    @property
    def answer(self) -> ClientAnswer | None:
        return getattr(self.candidate, "answer", None)

    @property
    def by_page(self) -> bool:
        return self.candidate.kind in BY_PAGE

    @property
    def is_only_a_page(self) -> bool:
        return any(not place.media_url for place in self.candidate.places)

    @property
    def words(self) -> list[str] | None:
        """They hold a name, as an address can."""
        return self.candidate.words if self.own_case and viewing.may_show(self.candidate) else None

    @property
    def can_reveal(self) -> bool:
        return viewing.may_show(self.candidate) and bool(self.candidate.picture_file)


def candidate_for(staff: Staff, candidate_id: UUID) -> Candidate:
    rows = Candidate.objects.visible_to(staff).select_related("case").defer("frames")
    return get_object_or_404(rows, pk=candidate_id)


def places_of_visible() -> Prefetch:
    """For candidates that came through `visible_to`, which has already left out any case being erased."""
    fields = ("case_id", "candidate_id", "state", "page_url", "media_url")
    return Prefetch("locations", Location._base_manager.only(*fields))


def awaited(candidates: Iterable[Candidate]) -> set[UUID]:
    """Those with nothing to show until their file has been fetched again."""
    bare = [row for row in candidates if viewing.may_show(row) and not (row.crop_file or row.picture_file)]
    if not bare:
        return set()
    prefetch_related_objects(bare, places_of_visible())
    return pictures.being_fetched(bare)


def stamp(candidate: Candidate, being_fetched: bool) -> str:
    """Changes when a card must be drawn again. An open page sends it back, to ask without looking."""
    facts = (
        viewing.may_show(candidate),
        bool(candidate.crop_file or candidate.picture_file),
        being_fetched,
        bool(candidate.words),
    )
    return f"{candidate.state}-{candidate.kind}-{''.join(str(int(fact)) for fact in facts)}"


def likeness(candidate: Candidate, calibration: Calibration | None) -> str:
    if candidate.kind == MatchKind.COPY:
        return _("Seems to be a copy of a watched picture")
    if candidate.kind == MatchKind.SAME_POST:
        return _("In the same post as a confirmed picture")
    if candidate.kind == MatchKind.TERM:
        return _("Its page holds one of the client’s terms")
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
    if not (shown := viewing.faces(candidates, actor=staff)):
        return []
    prefetch_related_objects([faces.candidate for faces in shown], places_of_visible())
    calibration, fetching = calibrations.on_record(), awaited(faces.candidate for faces in shown)
    own = Case.objects.visible_to(staff).filter(pk__in={faces.candidate.case_id for faces in shown})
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
            faces.candidate.pk in fetching,
        )
        for faces in shown
    ]
