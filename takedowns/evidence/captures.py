"""Keeping what a site served, with the client's consent."""

import hashlib
import json
import logging
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any
from uuid import UUID

import rfc8785
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import Anyone, changed
from cases.models import Case, ConsentKind
from matching.interface import catch_file, content_hash, is_picture
from protection import net
from protection.audit.chain import Actor
from protection.core.chunking import chunks
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger
from protection.staff.models import Staff
from protection.vault import files
from takedowns import access
from takedowns.checks import schedule
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.evidence import captures
from takedowns.models import Capture, Finding, Policy

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
LABEL = "capture.file"
# The endings keep a double click from opening a hostile page, or showing a picture unasked.
PAGE, PICTURE, VIDEO, SCREENSHOT = "page-source.txt", "picture.bin", "video.bin", "screenshot.bin"
IMAGERY = (PICTURE, VIDEO, SCREENSHOT)


def _entry(name: str, body: bytes) -> dict[str, Any]:
    return {"name": name, "bytes": len(body), "sha256": hashlib.sha256(body).hexdigest()}


def _name(fetched: Fetched, place: int) -> str:
    return f"{place}-" + {ResponseKind.PICTURE: PICTURE, ResponseKind.VIDEO: VIDEO}.get(fetched.answer, PAGE)


def _exchange(fetched: Fetched, response: net.Response, name: str) -> dict[str, Any]:
    return _entry(name, response.body) | {
        "requested": fetched.url,
        "answered_by": response.url,
        "ip_address": response.address,
        "redirects": [[hop.url, hop.status, hop.address] for hop in response.redirects],
        "status": response.status,
        "headers": [list(pair) for pair in response.headers.pairs],
        "complete": fetched.whole,
        "at": fetched.at.isoformat(),
    }


def _keep(
    case_id: UUID,
    finding: Finding | None,
    bodies: dict[str, bytes],
    entries: list[dict[str, Any]],
    **fields: Any,
) -> Capture:
    capture_id, now = uuid.uuid4(), timezone.now()
    record: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "capture": str(capture_id),
        "at": now.isoformat(),
        "page_url": finding.page_url if finding else "",
        "media_url": finding.media_url if finding else "",
        "files": entries,
    }
    stored = {name: files.put(case_id, LABEL, body) for name, body in bodies.items()}
    made = Capture.objects.create(
        id=capture_id,
        case_id=case_id,
        finding=finding,
        at=now,
        record=rfc8785.dumps(record),
        files=stored,
        **fields,
    )
    if Policy.current().timestamp_url:
        ledger.enqueue("takedowns.timestamp", case_id=case_id, capture_id=made.pk)
    return made


def capture(finding: Finding, sighting: Sequence[Fetched]) -> Capture | None:
    """For a case that the caller holds. If the files cannot be stored, the next check tries again."""
    answered = [(_name(each, place), each, each.response) for place, each in enumerate(sighting, 1)]
    entries = [_exchange(each, response, name) for name, each, response in answered if response]
    try:
        bodies = {name: each.body for name, each, response in answered if response}
        made = _keep(finding.case_id, finding, bodies, entries)
    except OSError:
        logger.exception("Could not store the evidence of finding %s", finding.pk)
        return None
    finding.change(wants_capture=False)
    return made


def note_custody(action: str, made: Capture, actor: Anyone) -> None:
    """The audit chain fixes the record's hash, and so every file's, at this moment."""
    changed(action, made.case, actor, made, sha256=hashlib.sha256(made.record).hexdigest())


def contents(made: Capture) -> list[dict[str, Any]]:
    return list(json.loads(made.record)["files"])


def read(made: Capture, name: str) -> bytes:
    return files.get(made.case_id, LABEL, made.files[name])


def imagery_name(made: Capture) -> str | None:
    return next((name for name in reversed(made.files) if name.endswith(IMAGERY)), None)


def original(finding: Finding) -> bytes | None:
    """The picture as it was first captured."""
    for made in finding.captures.filter(added_by=None):
        if (name := imagery_name(made)) and name.endswith(PICTURE):
            return read(made, name)
    return None


class Cause(StrEnum):
    """Why evidence may be destroyed. Each is an action whose page says so beforehand."""

    RETRACTED = "retracted"
    CONSENT_WITHDRAWN = "consent_withdrawn"
    HOLD_RELEASED = "hold_released"
    MINOR = "minor"
    MISTAKE = "mistake"
    ERASURE = "erasure"


def delete(captures: Sequence[Capture]) -> None:
    """The rows and files of evidence whose destruction goes on record."""
    for chunk in chunks(captures):
        for made in chunk:
            for name in made.files.values():
                files.delete(made.case_id, name)
        Capture._base_manager.filter(pk__in=[made.pk for made in chunk]).only("pk").delete()
        Finding.objects.filter(pk__in={made.finding_id for made in chunk}).update(wants_capture=True)


def destroy(
    captures: Iterable[Capture], *, cause: Cause = Cause.RETRACTED, actor: Anyone = Actor.SYSTEM
) -> None:
    """It goes on record, so call it last in the action.

    The caller holds their cases. A legal hold keeps it, unless an erasure that a backup lacks is repeated.
    """
    by_case: dict[UUID, list[Capture]] = defaultdict(list)
    for made in captures:
        by_case[made.case_id].append(made)
    for case in Case.objects.filter(pk__in=by_case).order_by("pk"):
        if case.legal_hold and cause != Cause.ERASURE:
            continue
        delete(by_case[case.pk])
        changed("evidence.destroyed", case, actor, cause=cause, captures=len(by_case[case.pk]))


def require_consent(case: Case) -> None:
    if not case.has_consent(ConsentKind.EVIDENCE):
        raise Conflict("consent_needed", _("The client has not agreed to keeping evidence."))


def _consented(finding: Finding, actor: Staff) -> Finding:
    finding = access.locked_finding(finding, actor)
    require_consent(finding.case)
    return finding


@transaction.atomic
def capture_again(finding: Finding, *, actor: Staff) -> None:
    finding = _consented(finding, actor)
    finding.change(wants_capture=True)
    schedule.check_now(finding)
    changed("evidence.requested", finding.case, actor, finding)


def not_a_picture() -> Refused:
    return Refused(
        "not_an_image", _("This is not a picture that can be read. Use a PNG or JPEG of up to 30 MB.")
    )


def keep_screenshot(case: Case, finding: Finding | None, data: bytes, actor: Staff, **fields: Any) -> Capture:
    """For a case that the caller holds. Byte for byte, because a changed file is weaker evidence."""
    return _keep(case.pk, finding, {SCREENSHOT: data}, [_entry(SCREENSHOT, data)], added_by=actor, **fields)


def add_screenshot(finding: Finding, data: bytes, *, actor: Staff) -> Capture:
    if not is_picture(data):
        raise not_a_picture()
    if catch_file(finding.case_id, data):
        raise access.stopped()
    with transaction.atomic():
        finding = _consented(finding, actor)
        made = keep_screenshot(finding.case, finding, data, actor)
        note_custody("evidence.screenshot_added", made, actor)
    return made


def imagery_digests(capture: Capture) -> dict[str, str]:
    """The keyed digest of each picture, video or screenshot in it, and the address that it came from."""
    files = (file for file in captures.contents(capture) if file["name"].endswith(captures.IMAGERY))
    return {content_hash(file["sha256"]): file.get("requested", "") for file in files}
