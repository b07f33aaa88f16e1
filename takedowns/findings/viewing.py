"""Every way in which a finding's pictures reach a member of staff. Each is checked and audited here."""

import io
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from cases.access import locked_for, note_read
from matching.engine import analyser
from matching.review import exposure
from matching.review.viewing import Clarity
from matching.vision.results import Failure
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from takedowns import access
from takedowns.checks import likeness
from takedowns.checks.fetching import ResponseKind, fetch
from takedowns.evidence import captures
from takedowns.findings import actions, picking
from takedowns.models import Capture, Finding

SIDE = 960


@dataclass(frozen=True)
class _Picture:
    pk: str


def _allow(finding: Finding, picture: _Picture, clarity: Clarity, actor: Staff) -> None:
    with transaction.atomic():
        case = locked_for(finding.case, actor)
        access.require_standing(case.findings.get(pk=finding.pk))
        if not case.is_open:  # a client who withdrew is looked at no more
            raise case.wrong_state()
        exposure.count_reveal(picture, actor)
        note_read("evidence.viewed", case, actor, finding, picture=picture.pk, clarity=clarity)


def _drawn(data: bytes | Failure, clarity: Clarity) -> bytes:
    """Blurring happens here, so the browser never holds more than was asked for, nor a site's own bytes."""
    if isinstance(data, bytes) and data:
        blur, grey = clarity == Clarity.BLURRED, clarity != Clarity.COLOUR
        if isinstance(jpeg := analyser().render(data, max_side=SIDE, blur=blur, grey=grey), bytes):
            return jpeg
    raise Conflict("no_picture", _("There is no picture to show: it is gone, or could not be read."))


def on_page(finding: Finding, url: str, clarity: Clarity, *, actor: Staff) -> bytes:
    """One of the page's files, fetched now and not kept, since it may show somebody else."""
    picking.require_offered(finding, [url])
    if not finding.case.is_working:
        raise finding.case.wrong_state()
    _allow(finding, _Picture(actions.url_key(url)), clarity, actor)
    file = fetch(url, referer=finding.page_url)
    if file.is_media and likeness.is_stopped(
        finding.case_id, file.body, is_video=file.answer is ResponseKind.VIDEO, url=url
    ):
        raise access.stopped()
    if file.answer is ResponseKind.VIDEO:
        return _drawn(analyser().video_still(io.BytesIO(file.body)), clarity)
    return _drawn(file.body if file.is_media else b"", clarity)


def captured(capture: Capture, clarity: Clarity, *, actor: Staff) -> bytes:
    _allow(capture.finding, _Picture(str(capture.pk)), clarity, actor)
    name = captures.imagery_name(capture)
    data = captures.read(capture, name) if name else b""
    is_video = bool(name and name.endswith(captures.VIDEO))
    if data and likeness.is_stopped(capture.case_id, data, is_video=is_video):
        raise access.stopped()
    return _drawn(analyser().video_still(io.BytesIO(data)) if is_video else data, clarity)
