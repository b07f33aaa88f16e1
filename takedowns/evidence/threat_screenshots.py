"""Screenshots of threats. They often hold the images, so each is an item that can be stopped."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from cases import minors
from cases.access import locked_for, refuse_under_hold
from cases.models import Case, MinorStop
from cases.threats import record
from matching.interface import (
    Bond,
    Clarity,
    Fingerprint,
    Links,
    Occurrence,
    as_frames,
    begin_stop_with,
    catch_stopped,
    content_hash,
    digests_of,
    draw,
    picture_traits,
    stopped_rows,
)
from protection.core.chunking import chunks
from protection.core.refusals import Refused
from protection.staff.models import Staff
from takedowns import access
from takedowns.evidence import captures
from takedowns.evidence.captures import Cause
from takedowns.models import Capture

# Months of messages, and few enough for one page and one transaction.
MAX_SCREENSHOTS = 200
THUMBNAIL_SIDE = 160


def of(case: Case) -> QuerySet[Capture]:
    return case.captures.filter(finding=None)


def _may_attach(case: Case, actor: Staff) -> Case:
    case = access.working(case, actor)
    captures.require_consent(case)
    return case


def attach(case: Case, data: bytes, *, actor: Staff) -> Capture:
    """Only staff attach one. The same file again gives the earlier capture. Call it outside a transaction."""
    with transaction.atomic():  # nothing is decoded for a case that may not keep it
        _may_attach(case, actor)
    thumbnail = draw(data, Clarity.BLURRED, is_video=False, max_side=THUMBNAIL_SIDE)
    traits = thumbnail and picture_traits(data)
    if not traits:
        raise captures.not_a_picture()
    key = content_hash(hashlib.sha256(data).hexdigest())
    seen = Occurrence(Links(digests=digests_of(data)), case_id=case.pk, frames=as_frames(traits.fingerprints))
    with transaction.atomic():
        case = _may_attach(case, actor)
        if not catch_stopped(seen):
            if earlier := of(case).filter(content_key=key).first():
                return earlier
            if of(case).count() >= MAX_SCREENSHOTS:
                detail = _("A case holds up to %(count)d screenshots of threats.") % {
                    "count": MAX_SCREENSHOTS
                }
                raise Refused("too_many_screenshots", detail)
            record.keep(case)
            fingerprint = next((each.to_bytes() for each in traits.fingerprints), None)
            made = captures.keep_screenshot(
                case, None, data, actor, content_key=key, fingerprint=fingerprint, thumbnail=thumbnail
            )
            captures.note_custody("evidence.threat_screenshot_added", made, actor)
            return made
    # After the commit, so that the stop keeps what it has just learnt.
    raise access.stopped()


def standing(case: Case, screenshot_id: UUID) -> Capture:
    """A fresh copy, unless it is stopped."""
    made = get_object_or_404(of(case), pk=screenshot_id)
    if made.stopped:
        raise access.stopped()
    return made


@transaction.atomic
def remove(screenshot: Capture, *, actor: Staff) -> None:
    """For one that was attached by mistake, perhaps to the wrong case."""
    case = locked_for(screenshot.case, actor)
    refuse_under_hold(case)
    captures.destroy([standing(case, screenshot.pk)], cause=Cause.MISTAKE, actor=actor)


@transaction.atomic
def stop_as_minor(case: Case, screenshot_ids: Collection[UUID], *, actor: Staff) -> MinorStop:
    """These become one item, with one report to a hotline."""
    case = locked_for(case, actor)
    rows = [standing(case, pk).pk for pk in set(screenshot_ids)]
    if not rows:
        raise Refused("nothing_chosen", _("Choose at least one screenshot."))
    return minors.stop(case, [], actor=actor, begin=lambda stop: begin_stop_with(stop, rows))


def _occurrences(rows: QuerySet[Capture]) -> Iterator[Occurrence]:
    for row in rows.filter(finding=None).only("case", "content_key", "fingerprint").order_by().iterator(200):
        frames = as_frames([Fingerprint.from_bytes(row.fingerprint)] if row.fingerprint else [])
        links = Links(digests={row.content_key: Bond.SAME}, rows={row.pk: Bond.SAME})
        yield Occurrence(links, row.pk, row.case_id, frames)


def occurrences_at(links: Links) -> Iterable[Occurrence]:
    return _occurrences(Capture.objects.filter(Q(content_key__in=links.digests) | Q(pk__in=links.rows)))


def all_occurrences(case_ids: Collection[UUID] | None, _urls: Collection[str]) -> Iterable[Occurrence]:
    return _occurrences(
        Capture.objects.all() if case_ids is None else Capture.objects.filter(case__in=case_ids)
    )


def stop_widened(stop: MinorStop) -> None:
    certain, purged = stopped_rows(stop.pk), []
    for chunk in chunks(certain):
        rows = Capture.objects.filter(finding=None, pk__in=chunk)
        rows.filter(stopped=False).update(stopped=True)
        purged += [row for row in rows.only("case", "finding", "files") if stop.purge and certain[row.pk]]
    captures.destroy(purged, cause=Cause.MINOR)


def stop_lifted(_stop: MinorStop, rows: Collection[UUID]) -> None:
    """`rows` are those that no other stop holds."""
    for chunk in chunks(rows):
        Capture.objects.filter(pk__in=chunk, stopped=True).update(stopped=False)
