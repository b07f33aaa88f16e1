"""The calibration in use, and an admin's adoption of another."""

from functools import lru_cache

from django.db import transaction
from django.utils.translation import gettext as _

from matching import engine
from matching.models import Search
from matching.search import generations
from matching.vision.errors import EngineError
from matching.vision.faces import calibration
from matching.vision.faces.calibration import Calibration, InvalidCalibration, Sensitivity
from protection.audit import chain as audit
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

# A real file is a few kilobytes.
MAX_FILE_BYTES = 256 * 1024

_parse = lru_cache(maxsize=2)(Calibration.from_json)


class Uncalibrated(EngineError):
    pass


def of_model(model_id: str, search: Search) -> Calibration | None:
    adopted = _parse(search.calibration) if search.calibration else None
    return adopted if adopted and adopted.model_id == model_id else calibration.shipped(model_id)


def current(search: Search | None = None) -> Calibration:
    """For the model that this process runs. Raises an `EngineError` if there is none."""
    model_id = engine.analyser().models.model_id
    if found := of_model(model_id, search or Search.current()):
        return found
    raise Uncalibrated(f"The model {model_id} has no calibration. Run `protection calibrate`.")


def on_record() -> Calibration | None:
    """For pages, which may be served where there are no models."""
    search = Search.current()
    return of_model(search.model_id, search)


def close_from() -> float:
    """The score below which a face may well be a stranger's. With no calibration, none is taken for one."""
    found = on_record()
    return found.thresholds[Sensitivity.STRICT] if found else 0


def _read(file: bytes, model_id: str) -> Calibration:
    if len(file) > MAX_FILE_BYTES:
        raise Refused("bad_calibration", _("This file is too large to be a calibration."))
    try:
        offered = Calibration.from_json(file)
    except InvalidCalibration as error:
        detail = _("This file cannot be used as a calibration: %(cause)s") % {"cause": error}
        raise Refused("bad_calibration", detail) from None
    if not model_id:
        raise Conflict("no_model", _("No face model is loaded yet, so a calibration cannot be checked."))
    known = calibration.shipped(model_id)
    if offered.model_id != model_id or (known and known.mean.shape != offered.mean.shape):
        detail = _("This calibration was made for another model. The one in use is %(model)s.")
        raise Refused("other_model", detail % {"model": model_id})
    return offered


@transaction.atomic
def adopt(file: bytes | None, *, actor: Staff) -> None:
    """Takes the file that `calibrate` wrote; None returns to the shipped one. All is searched again."""
    require_role(actor, Role.ADMIN)
    search = Search.locked()
    search.calibration = "" if file is None else _read(file, search.model_id).to_json()
    generations.advance(search)
    audit.record("calibration.adopted", actor=actor, shipped=file is None)
