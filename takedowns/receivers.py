"""What happens here when a case or a review changes. Each runs in the transaction of that change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cases.access import Anyone, changed
from cases.consent import consents
from cases.hooks import Loss
from cases.models import Case, ConsentKind, MinorStop
from matching.interface import (
    Confirmation,
    confirmed_locations,
    files_of,
    is_stopped,
    stopped_rows,
    unwatch,
)
from protection.audit.chain import Actor
from protection.core import links
from protection.core.chunking import chunks
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from takedowns.checks import schedule
from takedowns.evidence import captures, loss
from takedowns.evidence.captures import Cause
from takedowns.findings import actions
from takedowns.findings.actions import NewLocation
from takedowns.findings.in_steps import opening, rescheduling
from takedowns.findings.own_media import stops as suggested_stops
from takedowns.inbox import retention
from takedowns.letters import answers
from takedowns.models import (
    Ask,
    Capture,
    Check,
    Drafting,
    Event,
    Finding,
    Holder,
    Import,
    ImportPart,
    KeptAnswers,
    Lookup,
    MailAnswer,
    Notice,
    NoticeFinding,
    NoticeState,
    Pack,
    SuggestedMedia,
    Suspension,
)
from takedowns.models.memory import Memory
from takedowns.notices import correspondence, drafts
from takedowns.sites import holders, notes


def confirmed(case: Case, confirmations: list[Confirmation], actor: Staff) -> None:
    actions.open_all(
        case,
        (
            NewLocation(
                each.page_url, each.media_url, each.client_confirmed, each.candidate_id, each.fingerprints
            )
            for each in confirmations
        ),
    )


def _from_review(case: Case, places: Sequence[tuple[str, str]]) -> list[Finding]:
    """A finding that staff had added themselves owes nothing to the decision."""
    wanted = {NewLocation(*place).keys for place in places}
    rows = case.findings.filter(retracted_at=None, page_key__in={page for page, _media in wanted})
    return [
        row
        for row in rows.exclude(candidate_id=None).defer("memory")
        if (row.page_key, row.media_key) in wanted
    ]


def _take_back(case: Case, opened: Sequence[Finding], actor: Staff) -> None:
    notices = Notice.objects.filter(items__finding__in=opened, approved_at__isnull=False)
    if notices.exclude(state=NoticeState.CANCELLED).exists():
        detail = _("A notice about it has been approved. Cancel that notice or retract the finding first.")
        raise Conflict("notice_approved", detail)
    actions.withdraw_all(opened, actor=actor)


def places_unconfirmed(case: Case, places: list[tuple[str, str]], actor: Staff) -> None:
    _take_back(case, _from_review(case, places), actor)


def evidence_of_places(case: Case, places: list[tuple[str, str]]) -> int:
    return actions.evidence_of(_from_review(case, places)).count()


def unconfirmed(case: Case, candidate_id: UUID, actor: Staff) -> None:
    """A finding that another confirmed candidate shares becomes that one's."""
    opened = []
    for finding in case.findings.standing().filter(candidate_id=candidate_id):
        if other := confirmed_locations(case, [(finding.page_url, finding.media_url)]).first():
            finding.change(candidate_id=other.candidate_id)
        else:
            opened.append(finding)
    _take_back(case, opened, actor)


def client_confirmed(case: Case, candidate_id: UUID) -> None:
    _of_candidate(case, candidate_id).update(client_confirmed=True)


def client_unconfirmed(case: Case, candidate_id: UUID) -> None:
    _of_candidate(case, candidate_id).update(client_confirmed=False)


def _of_candidate(case: Case, candidate_id: UUID) -> QuerySet[Finding]:
    """Also one that staff had added themselves for the same file."""
    files = set(map(actions.url_key, files_of(case, candidate_id))) - {""}
    return case.findings.filter(Q(candidate_id=candidate_id) | Q(media_key__in=files))


def urls_added(case: Case, urls: list[str], actor: Anyone) -> None:
    anchorless, locations = actions.keys_without_anchors(case), []
    for url in filter(None, map(links.canonical, urls)):
        earlier = actions.without_anchors(NewLocation(url))
        if earlier.page_url != url and earlier.keys in anchorless:
            urls_repeated(case, [earlier.page_url], actor)
        else:
            locations.append(NewLocation(url))
    opening.begin(case, opening.cut(case, locations))


def urls_repeated(case: Case, urls: list[str], actor: Anyone) -> None:
    """The client may have seen it come back, so it is checked now, however it last stood."""
    keys = [actions.url_key(url) for url in map(links.canonical, urls) if url]
    if case.is_working:
        rows = case.findings.standing().filter(Q(page_key__in=keys) | Q(media_key__in=keys))
        schedule.check_soon(rows.defer("memory"))


def work_stopped(case: Case) -> None:
    """A pause or an expiry only holds work up. A withdrawal cancels notices. Neither touches the evidence."""
    withdrawn = consents.withdrawn(case)
    if not case.is_working:
        rescheduling.begin(case)
    if not case.is_working or not case.has_consent(ConsentKind.REMOVAL):
        correspondence.unqueue(case)
    if not case.is_open or ConsentKind.REMOVAL in withdrawn:
        drafts.cancel_unsent(case)
    elif ConsentKind.NAMING in withdrawn:
        drafts.cancel_unsent(case, only_named=True)
    if not case.is_open or ConsentKind.NAMING in withdrawn:
        answers.forget_name(case)
    if not case.is_open:
        case.suggested_media.exclude(thumbnail=None).update(thumbnail=None)


def work_resumed(case: Case) -> None:
    rescheduling.begin(case)
    opening.resume(case)


def urgency_changed(case: Case) -> None:
    if case.is_working:
        rescheduling.begin(case)


def erasing(case: Case) -> None:
    """The evidence goes with the key, and its files with the case's folder."""
    for model in (Pack, Import, ImportPart, Suspension, Drafting, Lookup, KeptAnswers):
        model.objects.filter(case=case).delete()
    retention.erasing(case)
    notes.strike_names(case)
    holders.forget_hosts(leaving=case)
    if count := loss.doomed(case, Loss.ERASURE).count():
        changed("evidence.destroyed", case, Actor.SYSTEM, cause=Cause.ERASURE, captures=count)


def rows_to_erase(case: Case) -> list[QuerySet[Any]]:
    models = (MailAnswer, Capture, Check, Event, SuggestedMedia, Holder, Notice, Finding)
    own = [model._base_manager.filter(case=case) for model in models]
    return [NoticeFinding.objects.filter(notice__case=case), Ask.objects.filter(notice__case=case), *own]


def _at(urls: Iterable[str], rows: Iterable[UUID]) -> list[Finding]:
    """In every case: the item's own findings, and any other on a page that is stopped."""
    keys = map(actions.url_key, urls)
    choices = [Q(page_key__in=chunk) | Q(whole_page_key__in=chunk) for chunk in chunks(keys)]
    choices += [Q(pk__in=chunk) for chunk in chunks(rows)]
    found = {row.pk: row for choice in choices for row in Finding.objects.filter(choice)}
    ids = {row.case_id for row in found.values()}
    cases = Case.objects.locked().in_bulk(ids)
    for row in found.values():
        row.case = cases[row.case_id]
    return list(found.values())


def minor_stopped(stop: MinorStop) -> None:
    """It runs again whenever the stop widens."""
    certain = stopped_rows(stop.pk)
    stopped = _at(stop.urls, certain)
    for finding in stopped:
        if not finding.stopped:
            watched = finding.case.watched.filter(origin=finding.pk).exists()
            finding.change(stopped=True, due_at=None, wants_watch=finding.wants_watch or watched)
            unwatch(finding.case, finding.pk)
    drafts.take_out(stopped)
    suggested_stops.drop(stop.urls, stopped)
    purged = [row for row in stopped if stop.purge and certain.get(row.pk) and not row.case.legal_hold]
    for finding in purged:
        if (memory := Memory.load(finding.memory)).page_media:
            finding.change(memory=replace(memory, page_media=()).dump())
    captures.destroy(Capture.objects.filter(finding__in=purged), cause=Cause.MINOR)


def minor_lifted(stop: MinorStop, rows: Collection[UUID] = ()) -> None:
    """Another stop may still hold some of them."""
    for finding in _at(stop.urls, rows):
        still = is_stopped(finding.pk) or actions.stopped_among(
            [NewLocation(finding.page_url, finding.media_url)]
        )
        if finding.stopped and not still:
            finding.change(stopped=False)
            schedule.check_soon([finding] if finding.case.is_working and finding.is_standing else [])
