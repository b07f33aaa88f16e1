"""Every way in which evidence or a finding's pictures reach staff. Each is checked and audited here."""

from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from cases.access import locked_for, note_read
from matching.interface import Clarity, catch_file, count_reveal, draw
from protection.core.links import is_inline, without_anchor
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from takedowns import access
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.checks.page_visit import PageVisit
from takedowns.evidence import captures, threat_screenshots
from takedowns.findings import actions, picking
from takedowns.models import Capture, Finding
from takedowns.models.memory import Memory

SIDE = 960
# The words in a phone's tall screenshot must stay legible.
THREAT_SIDE = 2048


@dataclass(frozen=True)
class _Picture:
    pk: str


def _allow(subject: Finding | Capture, picture: _Picture, clarity: Clarity, actor: Staff) -> None:
    with transaction.atomic():
        case = locked_for(subject.case, actor)
        if isinstance(subject, Finding):
            access.require_standing(case.findings.get(pk=subject.pk))
        else:
            threat_screenshots.standing(case, subject.pk)
        if not case.is_open:  # a client who withdrew is looked at no more
            raise case.wrong_state()
        count_reveal(picture, actor)
        note_read("evidence.viewed", case, actor, subject, picture=picture.pk, clarity=clarity)


def _drawn(data: bytes, clarity: Clarity, *, is_video: bool, side: int = SIDE) -> bytes:
    if jpeg := draw(data, clarity, is_video=is_video, max_side=side):
        return jpeg
    raise Conflict("no_picture", _("There is no picture to show: it is gone, or could not be read."))


def _as_its_visitor_gets_it(finding: Finding, url: str) -> Fetched:
    page, memory = (
        without_anchor(finding.relocated(finding.page_moved_to or finding.page_url)),
        Memory.load(finding.memory),
    )
    if url == finding.page_url and not is_inline(url):
        return PageVisit(page).page
    url = finding.relocated(url)
    visit = PageVisit(page, url)
    if not visit.offer_of(url):
        visit.open_frames()
    if offer := visit.offer_of(url):
        return visit.file(offer.found.url)
    return visit.file(url, memory.referer)


def on_page(finding: Finding, url: str, clarity: Clarity, *, actor: Staff) -> bytes:
    """One of the page's files, fetched now and not kept, since it may show somebody else."""
    picking.require_offered(finding, [url])
    if not finding.case.is_working:
        raise finding.case.wrong_state()
    _allow(finding, _Picture(actions.url_key(url)), clarity, actor)
    file = _as_its_visitor_gets_it(finding, url)
    is_video = file.answer is ResponseKind.VIDEO
    if file.is_media and catch_file(finding.case_id, file.body, is_video=is_video, url=url):
        raise access.stopped()
    return _drawn(file.body if file.is_media else b"", clarity, is_video=is_video)


def captured(capture: Capture, clarity: Clarity, *, actor: Staff) -> bytes:
    _allow(capture.finding or capture, _Picture(str(capture.pk)), clarity, actor)
    name = captures.imagery_name(capture)
    data = captures.read(capture, name) if name else b""
    is_video = bool(name and name.endswith(captures.VIDEO))
    if data and catch_file(capture.case_id, data, is_video=is_video):
        raise access.stopped()
    return _drawn(data, clarity, is_video=is_video, side=SIDE if capture.finding_id else THREAT_SIDE)
