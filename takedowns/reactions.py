"""What happens here when a case or a review changes. Each runs in the transaction of that change."""

from dataclasses import replace
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cases import consent, minors
from cases.access import Anyone
from cases.models import Case, ConsentKind, MinorStop
from matching import watchlist
from matching.crawl.extraction import normalise
from matching.hooks import Confirmation
from protection.refusals import Conflict
from protection.staff.models import Staff
from takedowns import evidence, findings
from takedowns.checks import schedule
from takedowns.checks.memory import Memory
from takedowns.findings import Location
from takedowns.models import Drafting, Finding, Hold, Import, Notice, NoticeState
from takedowns.notices import correspondence, drafts


def confirmed(case: Case, confirmations: list[Confirmation], actor: Staff) -> None:
    findings.open_all(
        case,
        (
            Location(
                each.page_url, each.media_url, each.client_confirmed, each.candidate_id, each.fingerprints
            )
            for each in confirmations
        ),
    )


def unconfirmed(case: Case, candidate_id: UUID, actor: Staff) -> None:
    opened = case.findings.standing().filter(candidate_id=candidate_id)
    notices = Notice.objects.filter(items__finding__in=opened, approved_at__isnull=False)
    if notices.exclude(state=NoticeState.CANCELLED).exists():
        detail = _("A notice about it has been approved. Cancel that notice or retract the finding first.")
        raise Conflict("notice_approved", detail)
    findings.withdraw_all(list(opened))


def client_confirmed(case: Case, candidate_id: UUID) -> None:
    case.findings.filter(candidate_id=candidate_id).update(client_confirmed=True)


def urls_added(case: Case, urls: list[str], actor: Anyone) -> None:
    findings.open_all(case, (Location(url) for url in map(normalise, urls) if url))


def work_stopped(case: Case) -> None:
    """A pause or an expiry only holds work up. A withdrawal undoes what rested on the consent."""
    withdrawn = consent.withdrawn(case)
    if not case.is_working:
        case.findings.update(due_at=None)
    if not case.is_working or not case.has_consent(ConsentKind.REMOVAL):
        correspondence.unqueue(case)
    if not case.is_open or ConsentKind.REMOVAL in withdrawn:
        drafts.cancel_unsent(case)
    elif ConsentKind.NAMING in withdrawn:
        drafts.cancel_unsent(case, only_named=True)
    # When the whole case is withdrawn, the evidence stays until erasure, so that it can be offered first.
    if case.is_open and ConsentKind.EVIDENCE in withdrawn and not case.legal_hold:
        evidence.destroy(case.captures.filter(finding__stopped=False))
        case.findings.update(wants_capture=True)


def work_resumed(case: Case) -> None:
    waiting = Q(due_at=None)
    if case.has_consent(ConsentKind.EVIDENCE):
        waiting |= Q(wants_capture=True)
    schedule.check_soon(case.findings.standing().filter(waiting).defer("memory"))


def erasing(case: Case) -> None:
    evidence.destroy(case.captures.all())
    for rows in (case.notices, case.findings, case.packs):
        rows.all().delete()
    for model in (Import, Hold, Drafting):
        model.objects.filter(case=case).delete()


def _at(stop: MinorStop) -> QuerySet[Finding]:
    """In every case, since the same item may be in several."""
    keys = [findings.url_key(url) for url in stop.urls]
    return Finding.objects.filter(Q(page_key__in=keys) | Q(media_key__in=keys)).order_by("case")


def minor_stopped(stop: MinorStop) -> None:
    for finding in _at(stop):
        case = finding.case.locked()
        finding.change(stopped=True, due_at=None)
        drafts.take_out([finding])
        watchlist.unwatch(case, finding.pk)
        if stop.purge and not case.legal_hold:
            evidence.destroy(finding.captures.all())
            memory = replace(Memory.load(finding.memory), page_media=())
            finding.change(wants_capture=True, memory=memory.dump())


def minor_lifted(stop: MinorStop) -> None:
    for finding in _at(stop).filter(stopped=True):
        case = finding.case.locked()
        if not minors.stopped_among(finding.urls):  # another stop may still hold it
            finding.change(stopped=False)
            schedule.check_soon([finding] if case.is_working and finding.is_standing else [])
