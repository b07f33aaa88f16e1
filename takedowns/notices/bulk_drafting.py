"""Drafting a case's first notices for all its hosts, as a job that shows its progress."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from uuid import UUID

from django.db import transaction
from django.db.models import DateTimeField, Exists, ExpressionWrapper, F, OuterRef, Q
from django.db.models.lookups import IsNull
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import long_actions
from cases.models import Case
from protection.audit.chain import Actor
from protection.core.refusals import Conflict
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff.models import Staff
from protection.web import live
from takedowns import access
from takedowns.models import Drafting, Finding, Notice, NoticeFinding, NoticeState, Recipient, RecipientKind
from takedowns.models.findings import FindingQuerySet
from takedowns.notices import drafts
from takedowns.sites import hosts
from takedowns.sites.directory import Directory

# More than this in one letter is not read, and web forms take no more.
FINDINGS_A_NOTICE = 250


@dataclass(frozen=True)
class _Group:
    recipient: Recipient | None
    host: str
    findings: Sequence[Finding]


def _in_a_notice(before: datetime | None) -> Exists:
    items = NoticeFinding.objects.filter(finding=OuterRef("pk")).exclude(notice__state=NoticeState.CANCELLED)
    back_at = ExpressionWrapper(OuterRef("reappeared_at"), output_field=DateTimeField())
    items = items.filter(Q(notice__sent_at=None) | IsNull(back_at, True) | Q(notice__sent_at__gte=back_at))
    return Exists(items.filter(notice__created_at__lt=before) if before else items)


@cache
def _in_any_notice() -> Exists:
    """Building it takes longer than running it for a usual case, and most pages ask."""
    return _in_a_notice(None)


def unrequested(findings: FindingQuerySet, before: datetime | None = None) -> FindingQuerySet:
    """Those that are not gone and are in no notice, or in none since they came back."""
    requested = _in_a_notice(before) if before else _in_any_notice()
    return findings.not_gone().filter(~requested, exhausted_at=None)


@transaction.atomic
def start(case: Case, *, actor: Staff) -> Drafting:
    case = access.working(case, actor)
    running = Drafting.objects.filter(case=case, finished_at=None).first()
    progress = running or Drafting(case=case, total=unrequested(case.findings.all()).count())
    progress.save()
    ledger.enqueue("takedowns.draft_all", case_id=case.pk)
    changed("notices.drafting", case, actor, findings=progress.total)
    return progress


def _groups(findings: Sequence[Finding]) -> Iterator[_Group]:
    """A file that lies on another site than its page goes to both."""
    known = Directory()
    members: dict[UUID | str, dict[Finding, None]] = defaultdict(dict)
    heads: dict[UUID | str, tuple[Recipient | None, str]] = {}
    for finding in findings:
        for host in map(hosts.host_of, finding.urls):
            recipient = known.for_host(host, RecipientKind.SITE)
            key = recipient.pk if recipient else hosts.site_of(host)
            heads.setdefault(key, (recipient, host))
            members[key][finding] = None
    for key, found in members.items():
        rows = list(found)
        for first in range(0, len(rows), FINDINGS_A_NOTICE):
            yield _Group(*heads[key], rows[first : first + FINDINGS_A_NOTICE])


@transaction.atomic
def draft_site(case: Case, site_key: str, *, actor: Staff) -> list[Notice]:
    """Does at once for one site what `start` does for all, for as many findings as fit into a notice."""
    case = access.working(case, actor)
    if Drafting.objects.filter(case=case, finished_at=None).exists():
        raise Conflict("drafting", _("Notices are being drafted for all sites, this one included."))
    wanted = unrequested(case.findings.defer("memory").filter(site_key=site_key))
    made = []
    for group in _groups(list(wanted[:FINDINGS_A_NOTICE])):
        notice = drafts.create(
            case, group.findings, drafts.Choices(recipient=group.recipient), host=group.host
        )
        changed("notice.drafted", case, actor, notice, route=notice.route, findings=len(group.findings))
        made.append(notice)
    if not made:
        raise Conflict("nothing_left", _("Nothing on this site is waiting for a notice any more."))
    return made


@ledger.handler("takedowns.draft_all", Queue.CASEWORK)
def draft_all(run: ledger.Run, case_id: str) -> None:
    progress = Drafting.objects.filter(case=UUID(case_id), finished_at=None)
    if (state := progress.select_related("case").first()) is None:
        return
    # What this run has drafted counts only for its own host, so that after a crash no host is left out.
    wanted = unrequested(state.case.findings.defer("memory"), before=state.started_at)
    done: set[Finding] = set()
    steps = long_actions.Steps(run.step)
    for group in _groups(list(wanted)):
        with steps.holding(state.case) as case:
            if not case.is_working:
                break
            ids = [row.pk for row in group.findings]
            drafted = case.notices.filter(
                pk__in=NoticeFinding.objects.filter(finding__in=ids).values("notice"),
                created_at__gte=state.started_at,
                recipient=group.recipient,
            )
            site = hosts.site_of(group.host)
            here = [
                n.pk for n in drafted.only("case", "host") if group.recipient or hosts.site_of(n.host) == site
            ]
            rows = list(wanted.filter(pk__in=ids).exclude(items__notice__in=here))
            if rows:
                drafts.create(case, rows, drafts.Choices(recipient=group.recipient), host=group.host)
            done.update(group.findings)
            progress.update(done=len(done), notices=F("notices") + int(bool(rows)))
            live.publish("drafting", case.pk)
    with run.commit():
        case = state.case.locked()
        if progress.update(finished_at=timezone.now()):
            live.publish("drafting", case.pk)
            changed("notices.drafted", case, Actor.SYSTEM, findings=len(done))
