"""This installation's look-back index, kept to the days that `PROTECTION_LOOKBACK_DAYS` allows."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import compress
from pathlib import Path

from django.conf import settings
from django.db import connection
from numpy.typing import ArrayLike

from matching.lookback.dayfiles import DayFiles
from matching.lookback.index import FaceIndex, IndexHit
from matching.lookback.postgres import DayPartitions
from matching.vision.faces.calibration import Calibration
from matching.vision.results import Vector
from matching.vision.triage import drawn


def face_index() -> FaceIndex:
    return DayPartitions() if connection.vendor == "postgresql" else _day_files()


def enabled() -> bool:
    return settings.LOOKBACK_DAYS > 0


def trained_folder() -> Path:
    """Where `protection train_drawn` leaves this installation's own classifiers."""
    return settings.DATA_DIR / "drawn"


def without_drawings(model_id: str, faces: Sequence[tuple[str, Vector]]) -> list[tuple[str, Vector]]:
    """The faces that are worth remembering. A model with no classifier keeps them all."""
    classifier = drawn.for_model(model_id, trained_folder())
    if classifier is None:
        return list(faces)
    return list(compress(faces, ~classifier.is_drawn([vector for _, vector in faces])))


def remember(model_id: str, faces: Sequence[tuple[str, Vector]]) -> None:
    """Keep (media URL, vector) pairs under today's date. With look-back off, nothing is kept."""
    if enabled():
        face_index().add(model_id, faces, today())


def search(calibration: Calibration, references: ArrayLike, threshold: float) -> list[IndexHit]:
    """See `FaceIndex.search`. Days that are due to expire are not searched, even if still there."""
    return face_index().search(calibration, references, threshold, _first_day()) if enabled() else []


def oldest_day(model_id: str) -> date | None:
    """The first day that `search` reads, or None if there is nothing to read."""
    days = [each.day for each in face_index().days() if each.model_id == model_id] if enabled() else []
    return min((day for day in days if day >= _first_day()), default=None)


def tidy() -> None:
    """Delete the days that have expired, or everything if look-back is off. Cheap enough to run hourly."""
    # An installation that moved to PostgreSQL may have left day files behind.
    for index in (face_index(), _day_files()):
        if enabled():
            index.expire(_first_day())
        else:
            index.delete_all()


def _day_files() -> DayFiles:
    return DayFiles(settings.DATA_DIR / "lookback")


def today() -> date:
    return datetime.now(UTC).date()


def _first_day() -> date:
    """A day stays until even its last face is older than the setting."""
    return today() - timedelta(days=min(settings.LOOKBACK_DAYS, (today() - date.min).days))
