"""Every way in which a candidate's pictures reach a person. Each is checked and audited here."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import models, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from matching import engine
from matching.models import Candidate, Reference
from matching.models.candidates import VIEWABLE
from matching.review import decisions, exposure, pictures
from matching.vision.results import Failure
from protection.audit import chain as audit
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from protection.vault import keys

# More would crowd the page without helping.
REFERENCES_SHOWN = 3


class Clarity(models.TextChoices):
    BLURRED = "blurred", gettext_lazy("Blurred")
    GREY = "grey", gettext_lazy("Sharp, in grey")
    COLOUR = "colour", gettext_lazy("Sharp, in colour")


@dataclass(frozen=True)
class Faces:
    """The candidate's face, if it has one that may be shown, beside the client's."""

    candidate: Candidate
    crop: bytes | None = field(repr=False)
    references: list[bytes] = field(repr=False)
    # The whole picture, for the sheet of a post.
    blurred: bytes | None = field(default=None, repr=False)


def may_show(candidate: Candidate) -> bool:
    """A client who withdrew is looked at no more."""
    return candidate.state in VIEWABLE and candidate.case.is_open


def _references(case_ids: Iterable[UUID]) -> dict[UUID, list[bytes]]:
    crops: dict[UUID, list[bytes]] = defaultdict(list)
    approved = Reference.objects.filter(case__in=case_ids, photo__approved_by__isnull=False)
    for row in approved.only("case_id", "crop").order_by("photo__added_at"):
        if len(crops[row.case_id]) < REFERENCES_SHOWN:
            crops[row.case_id].append(row.crop)
    return crops


def faces(candidates: Sequence[Candidate], *, actor: Staff) -> list[Faces]:
    """In the order given, without any that this person may not see."""
    visible = Candidate.objects.visible_to(actor).select_related("case", "answer").defer("frames")
    fresh = visible.in_bulk([candidate.pk for candidate in candidates])
    rows = [fresh[candidate.pk] for candidate in candidates if candidate.pk in fresh]
    keys.preload(row.case_id for row in rows)
    references = _references({row.case_id for row in rows if may_show(row)})
    by_case: dict[UUID, list[UUID]] = defaultdict(list)
    for row in rows:
        by_case[row.case_id].append(row.pk)
    with transaction.atomic():
        for case_id, ids in by_case.items():
            audit.record("candidate.viewed", actor=actor, case_id=case_id, candidates=ids)
    return [
        Faces(
            row,
            pictures.crop(row) if row.crop_file else None,
            references[row.case_id],
            pictures.blurred(row) if row.blurred_file else None,
        )
        if may_show(row)
        else Faces(row, None, [])
        for row in rows
    ]


def nothing_to_show() -> Conflict:
    return Conflict("no_picture", _("No picture is kept for this candidate."))


def reveal(candidate: Candidate, clarity: Clarity, *, actor: Staff) -> bytes:
    """The whole picture. Blurring happens here, so the browser never holds more than was asked for."""
    with transaction.atomic():
        candidate = decisions.locked(candidate, actor)
        decisions.refuse_if_stopped(candidate)
        if not (may_show(candidate) and candidate.picture_file):
            raise nothing_to_show()
        exposure.count_reveal(candidate, actor)
        stored = pictures.picture(candidate)
        audit.record(
            "candidate.revealed", actor=actor, case_id=candidate.case_id, subject=candidate, clarity=clarity
        )
    if clarity == Clarity.COLOUR:
        return stored
    jpeg = engine.analyser().render(stored, blur=clarity == Clarity.BLURRED, grey=True)
    if isinstance(jpeg, Failure):
        raise nothing_to_show()
    return jpeg


def draw(data: bytes, clarity: Clarity, *, is_video: bool, max_side: int) -> bytes | None:
    """A site's file as a JPEG, so the browser never holds more than was asked for, nor the site's own bytes.

    The caller checks and records the look.
    """
    analyser = engine.analyser()
    still = analyser.video_still(io.BytesIO(data)) if is_video else data
    if isinstance(still, Failure) or not still:
        return None
    blur, grey = clarity == Clarity.BLURRED, clarity != Clarity.COLOUR
    jpeg = analyser.render(still, max_side=max_side, blur=blur, grey=grey)
    return None if isinstance(jpeg, Failure) else jpeg
