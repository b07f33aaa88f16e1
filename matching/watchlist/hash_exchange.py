"""A case's hashes, to and from ThreatExchange's text formats."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed, locked_for
from cases.models import Case, ConsentKind
from matching.search import enrolment
from matching.stops import gate, hashes
from matching.stops.candidates import of_watched
from matching.vision.copies import exchange
from matching.vision.copies.exchange import HashFileProblem
from matching.vision.copies.videos import frames_from_bytes
from matching.watchlist import watching
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff

FORMATS = ("pdq", "vpdq")


@dataclass(frozen=True)
class ImportedHashes:
    added: int
    known: int
    # Of pictures so plain that they would match unrelated ones.
    too_plain: int


def _explain(error: exchange.InvalidHashFile) -> str:
    cause = {
        HashFileProblem.TOO_LARGE: _("The file is too large."),
        HashFileProblem.NOT_TEXT: _("This is not a text file. Save the hashes as text or CSV."),
        HashFileProblem.EMPTY: _("The file holds no hashes."),
        HashFileProblem.NO_HASH: _("There is no PDQ hash of 64 hexadecimal digits."),
        HashFileProblem.SEVERAL_HASHES: _("There is more than one hash. Put each on a line of its own."),
        HashFileProblem.BAD_QUALITY: _("The quality must be a whole number from 0 to 100."),
        HashFileProblem.BAD_TIME: _("The time of a frame must be a number of seconds."),
        HashFileProblem.BAD_LIST: _("A video must be a list of “hash,quality,seconds”."),
    }[error.problem]
    return _("Line %(line)d: %(cause)s") % {"line": error.line, "cause": cause} if error.line else cause


def import_hashes(case: Case, file: bytes, *, actor: Staff) -> ImportedHashes:
    try:
        read = exchange.read_hashes(file)
    except exchange.InvalidHashFile as error:
        raise Refused(error.problem, _explain(error)) from None
    offered = [([(0.0, picture)], False) for picture in read.pictures]
    offered += [(list(video), True) for video in read.videos]
    telling = [(frames, is_video) for frames, is_video in offered if any(each.usable for _at, each in frames)]
    with transaction.atomic():
        case = locked_for(case, actor)
        if not enrolment.may_list(case):
            raise Conflict(
                "consent_needed", _("Searching for copies needs an open case and consent to search.")
            )
        known = {row.frames for row in case.watched.defer("keypoints")}
        entries = [
            watching.entry(case, frames, is_video=is_video, origin=None) for frames, is_video in telling
        ]
        new = [entry for entry in entries if entry.frames not in known]
        now = timezone.now()
        for entry in new:
            entry.added_by, entry.added_at = actor, now
        watching.add(case, new)
        if stopped := hashes.stopped():
            gate.catch(*(occurrence for occurrence in map(of_watched, new) if stopped.items_like(occurrence)))
        changed("hashes.imported", case, actor, added=len(new))
    return ImportedHashes(len(new), len(entries) - len(new), len(offered) - len(telling))


@transaction.atomic
def remove_imported(case: Case, *, actor: Staff) -> None:
    case = locked_for(case, actor)
    removed, _by_model = case.watched.filter(origin=None).delete()
    enrolment.sync(case)
    changed("hashes.removed", case, actor, removed=removed)


@transaction.atomic
def export_hashes(case: Case, form: str, *, client_agreed: bool, actor: Staff) -> str:
    """A hash lets its holder recognise the picture, so it leaves only with the client's word."""
    case = locked_for(case, actor)
    if not (client_agreed and case.has_consent(ConsentKind.REMOVAL)):
        detail = _(
            "Hashes are shared only if the client consents to removal requests and has agreed to this."
        )
        raise Conflict("consent_needed", detail)
    rows = case.watched.filter(is_video=form == "vpdq", stopped=False).defer("keypoints").order_by("added_at")
    frames = [frames_from_bytes(row.frames) for row in rows]
    changed("hashes.exported", case, actor, form=form, count=len(frames))
    if form == "vpdq":
        return exchange.write_vpdq(frames)
    return exchange.write_pdq(picture[0].fingerprint for picture in frames)
