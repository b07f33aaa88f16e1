"""The next step when a notice has not worked, or a finding has come back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import long_actions
from cases.models import Case, ConsentKind
from cases.team import assignment
from protection.audit.chain import Actor
from protection.core.refusals import Conflict
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff import alerts
from protection.staff.models import Staff
from takedowns import access
from takedowns.models import EventKind, Finding, Notice, NoticeFinding, NoticeState, RecipientKind, Step
from takedowns.models.memory import Memory
from takedowns.models.notices import NoticeQuerySet
from takedowns.notices import completeness, drafts
from takedowns.notices.drafts import Choices
from takedowns.sites import cdns, hosts
from takedowns.sites.directory import Directory

# With a page and a file each, this fills the smallest web form.
FINDINGS_A_FORM = 125
STEPS = list(Step)


@dataclass(frozen=True)
class _Planned:
    choices: Choices
    host: str
    findings: Sequence[Finding]


def still_pursued() -> Exists:
    """Whether the notice has something still up, for which steps are left."""
    return Exists(Finding.objects.not_gone().filter(items__notice=OuterRef("pk"), exhausted_at=None))


def awaiting() -> NoticeQuerySet:
    """Sent notices that have something still up, and no next step yet."""
    return Notice.objects.filter(still_pursued(), state=NoticeState.SENT, followed_at=None)


def _by_host(findings: Sequence[Finding], *, of_media: bool) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[hosts.host_of((of_media and finding.media_url) or finding.page_url)].append(finding)
    return groups


def _intermediaries(step: Step, findings: Sequence[Finding], known: Directory) -> Iterator[_Planned]:
    """The host and the CDN are those of the file; the registrar is that of the page."""
    for host, group in _by_host(findings, of_media=step != Step.REGISTRAR).items():
        recipient = known.for_host(host, RecipientKind(step.value))
        cdn = Memory.load(group[0].memory).cdns.get(host, "")
        if step == Step.CDN and (recipient or cdn):
            route = "cloudflare" if cdn == cdns.CLOUDFLARE and not recipient else ""
            for start in range(0, len(group), FINDINGS_A_FORM):
                yield _Planned(
                    Choices(route, recipient=recipient), host, group[start : start + FINDINGS_A_FORM]
                )
        elif step == Step.HOST or (step == Step.REGISTRAR and not hosts.is_address(host)):
            yield _Planned(Choices(recipient=recipient), host, group)


def _plan(step: Step, earlier: Notice, findings: Sequence[Finding], known: Directory) -> Iterator[_Planned]:
    if step == Step.REMINDER:
        refused = earlier.events.filter(kind__in=(EventKind.REFUSAL, EventKind.COUNTER_NOTICE)).exists()
        if earlier.state == NoticeState.SENT and not refused:
            route = earlier.route if completeness.may_name(earlier) else "general"
            recipient = earlier.recipient or known.for_host(earlier.host)
            yield _Planned(Choices(route, recipient=recipient), earlier.host, findings)
    elif step == Step.SEARCH:
        for engine in ("google", "bing"):
            if listed := [each for each in findings if not getattr(each, f"{engine}_delisted_at")]:
                yield _Planned(Choices(engine, recipient=known.for_route(engine)), earlier.host, listed)
    elif step in (Step.REGULATOR, Step.LAWYER):
        recipient = known.for_host(earlier.host, RecipientKind(step.value))
        yield _Planned(Choices(recipient=recipient), earlier.host, findings)
    else:
        yield from _intermediaries(step, findings, known)


def _climb(earlier: Notice) -> list[Notice]:
    """Drafts the first later step that applies, leaving out findings that have reached it by another way."""
    case, known = earlier.case, Directory()
    still_up = earlier.findings.not_gone().filter(exhausted_at=None)
    Notice.objects.filter(pk=earlier.pk).update(followed_at=timezone.now())
    for step in STEPS[STEPS.index(Step(earlier.step)) + 1 :]:
        reached = NoticeFinding.objects.filter(notice__step=step, notice__created_at__gte=earlier.created_at)
        reached = reached.exclude(notice__state=NoticeState.CANCELLED).filter(finding=OuterRef("pk"))
        findings = list(still_up if step == Step.REMINDER else still_up.exclude(Exists(reached)))
        if not findings:
            break
        if planned := list(_plan(step, earlier, findings, known)):
            return [
                drafts.create(case, each.findings, each.choices, host=each.host, step=step, follows=earlier)
                for each in planned
            ]
    return []


@transaction.atomic
def draft_next(notice: Notice, *, actor: Staff) -> list[Notice]:
    """After a sent notice, or in place of a draft whose step staff want to skip."""
    access.working(notice.case, actor)
    notice = access.locked_notice(notice, actor)
    if notice.state not in (NoticeState.SENT, NoticeState.DRAFT) or notice.followed_at:
        raise notice.wrong_state()
    if notice.step == STEPS[-1]:
        raise Conflict(
            "last_step", _("This was the last step. You can record that nothing more can be tried.")
        )
    if notice.state == NoticeState.DRAFT:
        notice.move_to(NoticeState.CANCELLED)
    made = _climb(notice)
    changed("notice.followed_up", notice.case, actor, notice, drafted=len(made))
    return made


@transaction.atomic
def exhaust(notice: Notice, *, actor: Staff) -> Notice:
    """Takes its findings off the worklist. They are still checked."""
    notice = access.locked_notice(notice, actor)
    if notice.state not in (NoticeState.SENT, NoticeState.DRAFT):
        raise notice.wrong_state()
    count = notice.findings.not_gone().update(exhausted_at=timezone.now())
    if notice.state == NoticeState.DRAFT:
        notice.move_to(NoticeState.CANCELLED)
    changed("notice.exhausted", notice.case, actor, notice, findings=count)
    return notice


def _overdue() -> QuerySet[Notice]:
    allowed = Case.objects.working().consenting(ConsentKind.REMOVAL)
    # A notice whose next step staff cancelled waits for them, and is not drafted again.
    due = awaiting().filter(case__in=allowed, remind_at__lte=timezone.now(), followers=None)
    return due.exclude(step=STEPS[-1])


ledger.only_when("takedowns.follow_up", lambda: _overdue().exists())


@ledger.handler("takedowns.follow_up", Queue.CASEWORK, every=timedelta(minutes=10))
def follow_up(run: ledger.Run) -> None:
    due = _overdue()
    steps = long_actions.Steps(run.step)
    for found in list(due.select_related("case").only("case")):
        with steps.holding(found.case) as case:
            if notice := due.filter(pk=found.pk).first():
                made = _climb(notice)
                changed("notice.followed_up", case, Actor.SYSTEM, notice, drafted=len(made))


def came_back(finding: Finding) -> None:
    """Starts again from the site, in one draft for all that came back there. The caller holds the case."""
    case = finding.case
    finding.change(exhausted_at=None)
    earlier = case.notices.filter(items__finding=finding, state=NoticeState.SENT)
    if not case.findings.filter(reappeared_at__gt=timezone.now() - timedelta(hours=1)).exclude(pk=finding.pk):
        alerts.alert(assignment.responsible(case), "reappeared", case.pk)
    if not case.has_consent(ConsentKind.REMOVAL):
        return
    waiting = case.notices.filter(state=NoticeState.DRAFT, step=Step.SITE)
    same_site = waiting.filter(
        items__finding__site_key=finding.site_key, items__finding__reappeared_at__isnull=False
    )
    if draft := waiting.filter(items__finding=finding).first() or same_site.first():
        NoticeFinding.objects.get_or_create(notice=draft, finding=finding)
        return
    first = earlier.filter(step=Step.SITE).first()
    recipient = Directory().for_host(finding.host) or (first.recipient if first else None)
    route = first.route if first and completeness.may_name(first) else ""
    drafts.create(case, [finding], Choices(route, recipient=recipient), host=finding.host)
