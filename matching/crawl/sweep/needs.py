"""What an open lap needs of one analysed file. The sweep, the census and scanning all ask here."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from enum import IntEnum
from typing import NamedTuple, Self

from django.db.models import Case, ExpressionWrapper, Q, QuerySet, Value, When
from django.db.models.fields import BooleanField
from django.db.models.functions import Coalesce

from matching.crawl.models import Lap, Media

# A picture that was fetched more recently than this is not fetched again just for crops.
CROP_REST = timedelta(days=30)
_MAY_HAVE_FACE = Q(faces__gt=0) | Q(faces_skipped=True)


class Hashed(IntEnum):
    NOT = 0  # a video that the first release analysed
    PICTURE = 1
    VIDEO = 2


class FileNeed(IntEnum):
    """In rising order of urgency."""

    NOTHING = 0
    CROPS = 1
    LOOK_UP = 2  # what is stored of it may settle the matter
    FETCH = 3


class Past(NamedTuple):
    """How a file was analysed."""

    generation: int
    first: int
    has_face: bool  # or may have
    indexed_on: date | None
    hashed: int
    faces_skipped: bool = False

    @classmethod
    def of(cls, media: Media) -> Self:
        hashed = Hashed.PICTURE if media.fingerprint else Hashed.VIDEO if media.digest else Hashed.NOT
        first = media.first_generation or 0
        has_face = media.faces > 0 or media.faces_skipped
        return cls(media.generation or 0, first, has_face, media.indexed_on, hashed, media.faces_skipped)


def with_past(rows: QuerySet[Media]) -> QuerySet[Media]:
    """Makes `Past._fields` selectable."""
    return rows.annotate(
        first=Coalesce("first_generation", Value(0)),
        has_face=ExpressionWrapper(_MAY_HAVE_FACE, BooleanField()),
        hashed=Case(
            When(~Q(fingerprint=b""), then=int(Hashed.PICTURE)),
            When(digest__isnull=False, then=int(Hashed.VIDEO)),
            default=int(Hashed.NOT),
        ),
    )


def missed(lap: Lap, past: Past) -> bool:
    """Whether the file was analysed without what the lap seeks."""
    if lap.seeks == Lap.Seeks.SKIPPED_FACES and not past.faces_skipped:
        return False
    in_time = lap.before is not None and lap.since <= past.generation < lap.before
    return in_time and not (lap.new_only and past.first < lap.since)


def _of_one(lap: Lap, past: Past) -> FileNeed:
    if not missed(lap, past):
        return FileNeed.NOTHING
    if lap.seeks in (Lap.Seeks.EVERYTHING, Lap.Seeks.SKIPPED_FACES):
        return FileNeed.FETCH
    if lap.seeks == Lap.Seeks.COPIES:
        if past.hashed == Hashed.NOT:
            return FileNeed.FETCH
        if not lap.looked_up:
            return FileNeed.LOOK_UP
        return FileNeed.CROPS if lap.crops and past.hashed == Hashed.PICTURE else FileNeed.NOTHING
    if not past.has_face:
        return FileNeed.NOTHING
    if past.indexed_on and not lap.looked_up:
        return FileNeed.LOOK_UP
    covered = past.indexed_on and lap.indexed_from and past.indexed_on >= lap.indexed_from
    return FileNeed.NOTHING if covered else FileNeed.FETCH


def need(laps: Iterable[Lap], past: Past, source_id: object) -> FileNeed:
    asked = (_of_one(lap, past) for lap in laps if lap.source_id in (None, source_id))
    return max(asked, default=FileNeed.NOTHING)


def _not_in_every_index(laps: Sequence[Lap]) -> Q:
    first_days = [
        lap.indexed_from or date.max for lap in laps if lap.seeks == Lap.Seeks.FACES and lap.looked_up
    ]
    return Q(indexed_on=None) | Q(indexed_on__lt=max(first_days, default=date.min))


def may_want(laps: Sequence[Lap], *, for_crops: bool) -> Q | None:
    """A quick test that lets through every file which is to be fetched. None if no file can be."""
    if for_crops:
        kinds = [([lap for lap in laps if lap.crops and lap.looked_up], ~Q(fingerprint=b""))]
    else:
        tests = {
            Lap.Seeks.FACES: _MAY_HAVE_FACE & _not_in_every_index(laps),
            Lap.Seeks.SKIPPED_FACES: Q(faces_skipped=True),
            Lap.Seeks.COPIES: Q(digest=None, fingerprint=b""),
            Lap.Seeks.EVERYTHING: Q(),
        }
        kinds = [([lap for lap in laps if lap.seeks == seeks], test) for seeks, test in tests.items()]
    ranges = [
        test
        & Q(generation__gte=min(lap.since for lap in own), generation__lt=max(lap.before or 0 for lap in own))
        for own, test in kinds
        if own
    ]
    return Q(*ranges, _connector=Q.OR) if ranges else None
