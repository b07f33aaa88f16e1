"""Making, editing, approving and cancelling notices."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.models import Case, ConsentKind
from cases.models.consent import Ending
from protection.core.chunking import chunks
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from takedowns import access, routes
from takedowns.letters import answers, composition, templates
from takedowns.models import (
    UNSENT,
    Ask,
    Finding,
    Holder,
    Notice,
    NoticeFinding,
    NoticeState,
    Recipient,
    RecipientKind,
    Step,
)
from takedowns.models.notices import ROUND_OF, SEARCH_ENGINES
from takedowns.notices import completeness, suggestions
from takedowns.references import new_reference
from takedowns.routes import PartKind, Route
from takedowns.routes.route import Signer
from takedowns.sites import directory, holders, hosts

MAX_ANSWER_CHARACTERS = 4000


@dataclass(frozen=True)
class Choices:
    """What staff chose. Whatever is left empty is suggested, or stays as it was."""

    route: str = ""
    language: str = ""
    signer: str = ""
    recipient: Recipient | None = None
    answers: Mapping[str, Any] = field(default_factory=dict)


def _answers(notice: Notice, given: Mapping[str, Any]) -> dict[str, Any]:
    """Keeps only the parts of the notice's route, so that a change of route leaves no name behind."""
    route = routes.get(notice.route)
    parts = {part.key: part for part in route.parts(notice.signer)}
    written = {key: value for key, value in notice.answers.items() if key in parts}
    for key, value in given.items():
        if key not in parts:
            detail = _("This route has only these parts: %(parts)s.") % {"parts": ", ".join(parts)}
            raise Refused("unknown_part", detail)
        if value is None:
            written.pop(key, None)
        elif parts[key].is_text and isinstance(value, str) and len(value) <= MAX_ANSWER_CHARACTERS:
            lines = "".join(c for c in value if c.isprintable() or c.isspace()).strip().splitlines()
            written[key] = (" " if parts[key].kind is PartKind.LINE else "\n").join(lines)
        elif choices := [choice for choice, _label in parts[key].choices]:
            if value not in choices:
                detail = _("“%(part)s” takes one of: %(choices)s.") % {
                    "part": key,
                    "choices": ", ".join(choices),
                }
                raise Refused("bad_part", detail)
            written[key] = value
        elif not parts[key].is_text and isinstance(value, bool):
            written[key] = value
        else:
            detail = _("“%(part)s” takes text of up to 4,000 characters, or true or false for a statement.")
            raise Refused("bad_part", detail % {"part": key})
    return written


def _refuse_name(notice: Notice) -> None:
    for fault in completeness.name_faults(notice):
        raise Refused(fault.code, fault.text)


def _apply(notice: Notice, choices: Choices, earlier: Mapping[str, Any] | None = None) -> None:
    """`earlier` is given for a new notice: answers that it starts from, before those kept on the case."""
    asked_before = notice.route, notice.signer
    route = routes.get(choices.route or notice.route)
    languages = templates.Library().languages(route.id)
    if choices.language and choices.language not in languages:
        detail = _("This route has a template only in: %(languages)s.") % {"languages": ", ".join(languages)}
        raise Refused("no_template", detail)
    if choices.signer and choices.signer not in route.signers:
        signers = " / ".join(str(signer.label) for signer in route.signers)
        raise Refused("wrong_signer", _("This route can be signed only by: %(who)s.") % {"who": signers})
    notice.route = route.id
    notice.language = choices.language or suggestions.language(notice, languages)
    notice.signer = choices.signer or (notice.signer if notice.signer in route.signers else route.signers[0])
    notice.answers = _answers(notice, choices.answers)
    if earlier is not None or asked_before != (notice.route, notice.signer):
        known = answers.kept(notice.case, route) | dict(earlier or {})
        answers.carry_into(notice, {key: value for key, value in known.items() if key not in choices.answers})
    _refuse_name(notice)


def is_for_search(route_id: str, recipient: Recipient | None) -> bool:
    return route_id in SEARCH_ENGINES or (recipient is not None and recipient.kind == RecipientKind.SEARCH)


def add(notice: Notice, findings: Iterable[Finding], asked: Iterable[Holder] = ()) -> None:
    """To a draft of a case that the caller holds."""
    items = (NoticeFinding(notice=notice, finding=finding) for finding in findings)
    NoticeFinding.objects.bulk_create(items, batch_size=500, ignore_conflicts=True)
    asks = (Ask(notice=notice, holder=holder, round=ROUND_OF[notice.step]) for holder in asked)
    Ask.objects.bulk_create(asks, batch_size=500, ignore_conflicts=True)


def create(
    case: Case,
    findings: Iterable[Finding],
    choices: Choices,
    *,
    host: str,
    step: Step = Step.SITE,
    follows: Notice | None = None,
    asked: Iterable[Holder] | None = None,
    like: Notice | None = None,
) -> Notice:
    """Only writes the rows, for a case that the caller holds.

    `asked` are the holders that it concerns, by default those that its recipient answers for. It starts
    from the answers of `like`, or of the notice that it is a reminder of.
    """
    notice = Notice(
        case=case,
        reference=new_reference(),
        recipient=choices.recipient,
        host=host,
        step=step,
        follows=follows,
    )
    notice.route = choices.route or suggestions.route(case, choices.recipient, host)
    if follows and step == Step.REMINDER and follows.route == notice.route and completeness.may_name(follows):
        notice.signer, notice.language, like = follows.signer, follows.language, like or follows
    _apply(notice, choices, like.answers if like else {})
    findings = list(findings)
    if is_for_search(notice.route, notice.recipient):
        notice.step, asked = Step.SEARCH, ()
    elif asked is None:
        asked = holders.asked_by(holders.register(findings), notice.recipient, host)
    notice.save(force_insert=True)
    add(notice, findings, asked)
    return notice


def _share_answers(case: Case, route: Route, signer: str, changes: Mapping[str, Any]) -> None:
    if answers.keep(case, route, signer, changes):
        kept = answers.kept(case, route)
        for other in case.notices.filter(state=NoticeState.DRAFT, route__in=answers.sharing(route)):
            answers.carry_into(other, kept)
            other.save(update_fields=["answers"])


def _changes(notice: Notice, before: Mapping[str, Any]) -> dict[str, Any]:
    keys = notice.answers.keys() | before.keys()
    return {key: notice.answers.get(key) for key in keys if notice.answers.get(key) != before.get(key)}


@transaction.atomic
def keep_answers(case: Case, route: Route, signer: str, given: Mapping[str, Any], *, actor: Staff) -> None:
    """They fill the gaps of the route's drafts in this case, now and later."""
    case = access.working(case, actor)
    model = Notice(case=case, route=route.id, signer=signer)
    model.answers = _answers(model, given)
    _refuse_name(model)
    _share_answers(case, route, signer, {key: model.answers.get(key) for key in given})
    changed("notice.answers_kept", case, actor, route=route.id)


@transaction.atomic
def draft(finding_ids: Sequence[UUID], choices: Choices, *, actor: Staff) -> Notice:
    visible = Finding.objects.visible_to(actor).filter(pk__in=finding_ids)
    owners = list(visible.values_list("case", flat=True))
    if not owners or len(owners) < len(set(finding_ids)):
        raise Http404
    if len(set(owners)) > 1:
        raise Refused(
            "several_clients", _("A notice is for one client. These findings are of several cases.")
        )
    case = access.working(Case.objects.get(pk=owners[0]), actor)
    findings = list(visible)
    for finding in findings:
        access.require_standing(finding)
    one_site = len({hosts.site_of(finding.host) for finding in findings}) == 1
    host = findings[0].host if len({finding.host for finding in findings}) == 1 else ""
    if choices.recipient is None and (one_site or choices.route in SEARCH_ENGINES):
        entries = directory.Directory()
        is_engine = choices.route in SEARCH_ENGINES
        known = entries.for_route(choices.route) if is_engine else entries.for_host(findings[0].host)
        recipient = known if known and known.confirmed_by_id else None
        choices = Choices(choices.route, choices.language, choices.signer, recipient, choices.answers)
    notice = create(case, findings, choices, host=host)
    _share_answers(
        case,
        routes.get(notice.route),
        notice.signer,
        {key: notice.answers.get(key) for key in choices.answers},
    )
    changed("notice.drafted", case, actor, notice, route=notice.route, findings=len(findings))
    return notice


def _locked_draft(notice: Notice, actor: Staff) -> Notice:
    notice = access.locked_notice(notice, actor)
    if notice.state != NoticeState.DRAFT:
        raise notice.wrong_state()
    return notice


def _ask_anew(notice: Notice, was_for_search: bool) -> None:
    """After staff chose another route or recipient. A search engine never counts as asking a site."""
    if is_for_search(notice.route, notice.recipient):
        notice.step, notice.follows = Step.SEARCH, notice.follows if was_for_search else None
        notice.asks.all().delete()
        return
    if was_for_search:
        notice.step, notice.follows = Step.SITE, None
    rows = holders.register(list(notice.findings))
    reached = {row.pk for row in rows if holders.answers_for(notice.recipient, row)}
    asked = set(notice.asks.values_list("holder", flat=True))
    if not asked or (reached and reached.isdisjoint(asked)):
        notice.asks.all().delete()
        add(notice, (), holders.asked_by(rows, notice.recipient, notice.host))


def rewrite(notice: Notice, choices: Choices) -> None:
    """`edit`, for a draft of a case that the caller holds."""
    is_new_recipient, route = choices.recipient != notice.recipient, notice.route
    if is_new_recipient and choices.recipient and choices.language in ("", notice.language):
        wanted = suggestions.language_of(choices.recipient, notice.host)
        if wanted in templates.Library().languages(choices.route or route):
            choices = replace(choices, language=wanted)
    notice.recipient = choices.recipient
    _apply(notice, choices)
    if is_new_recipient or notice.route != route:
        _ask_anew(notice, notice.step == Step.SEARCH)
    notice.save()


@transaction.atomic
def edit(notice: Notice, choices: Choices, *, actor: Staff) -> Notice:
    notice = _locked_draft(notice, actor)
    before = dict(notice.answers)
    rewrite(notice, choices)
    changes = {key: value for key, value in _changes(notice, before).items() if key in choices.answers}
    _share_answers(notice.case, routes.get(notice.route), notice.signer, changes)
    changed("notice.edited", notice.case, actor, notice, route=notice.route)
    return notice


@transaction.atomic
def approve(notice: Notice, *, actor: Staff, seen: str = "") -> Notice:
    """Freezes the words. A later change to a template, a recipient or a finding does not reach them.

    `seen` is the digest of the letter that this person was shown.
    """
    notice = _locked_draft(notice, actor)
    findings = list(notice.findings)
    letter = composition.compose(notice, findings)
    completeness.refuse(completeness.missing(notice, findings, letter))
    _refuse_name(notice)
    if seen and seen != letter.digest:
        raise Conflict(
            "text_changed", _("The text has changed since you read it. Read it again, then approve.")
        )
    notice.frozen, notice.approved_by, notice.approved_at = letter.dump(), actor, timezone.now()
    notice.move_to(NoticeState.APPROVED)
    named = routes.get(notice.route).names_client(notice.signer)
    changed("notice.approved", notice.case, actor, notice, route=notice.route, named=named)
    return notice


@transaction.atomic
def cancel(notice: Notice, *, actor: Staff) -> Notice:
    notice = access.locked_notice(notice, actor)
    notice.move_to(NoticeState.CANCELLED)
    changed("notice.cancelled", notice.case, actor, notice)
    return notice


def still_wanted(notice: Notice) -> tuple[list[Finding], list[Holder]]:
    """What a new draft in its place would list."""
    if notice.step == Step.SEARCH:
        return list(notice.findings.not_gone()), []
    rows = Holder.objects.live().filter(asks__notice=notice, asks__settled=False).select_related("finding")
    asked = list(rows.order_by("finding__created_at", "finding"))
    return list(dict.fromkeys(holder.finding for holder in asked)), asked


def copy(
    notice: Notice, findings: Sequence[Finding], asked: Sequence[Holder], follows: Notice | None = None
) -> Notice:
    """With a new reference, for a case that the caller holds."""
    has_language = notice.language in templates.Library().languages(notice.route)
    choices = Choices(notice.route, notice.language if has_language else "", notice.signer, notice.recipient)
    step, follows = Step(notice.step), follows or notice.follows
    return create(
        notice.case, findings, choices, host=notice.host, step=step, follows=follows, asked=asked, like=notice
    )


def nothing_left() -> Conflict:
    return Conflict("nothing_left", _("None of its findings is still to be removed."))


@transaction.atomic
def draft_again(notice: Notice, *, actor: Staff) -> Notice:
    """The way to change an approved notice: it is cancelled, and a copy with a new reference is drafted."""
    case = access.working(notice.case, actor)
    notice = access.locked_notice(notice, actor)
    if notice.state != NoticeState.CANCELLED:
        notice.move_to(NoticeState.CANCELLED)
    findings, asked = still_wanted(notice)
    if not findings:
        raise nothing_left()
    made = copy(notice, findings, asked)
    changed("notice.drafted", case, actor, made, route=made.route, replaces=notice.pk)
    return made


def take_out(findings: Sequence[Finding]) -> None:
    """A draft goes on without these findings. An approved notice cannot change, so it is cancelled."""
    notices = Notice.objects.filter(items__finding__in=findings, state__in=UNSENT)
    touched = Notice.objects.filter(pk__in=list(notices.values_list("pk", flat=True)))
    NoticeFinding.objects.filter(finding__in=findings, notice__state=NoticeState.DRAFT).delete()
    Ask.objects.filter(holder__finding__in=findings, notice__state=NoticeState.DRAFT).delete()
    touched.exclude(state=NoticeState.DRAFT).update(state=NoticeState.CANCELLED)
    touched.filter(items=None).update(state=NoticeState.CANCELLED)


def _cancel_emptied(notice_ids: Iterable[UUID]) -> None:
    Notice.objects.filter(pk__in=notice_ids, items=None).update(state=NoticeState.CANCELLED)


def stop_asking(rows: Sequence[Holder]) -> None:
    """Drafts go on without these holders."""
    for chunk in chunks(rows):
        asks = Ask.objects.filter(holder__in=chunk, notice__state=NoticeState.DRAFT)
        if touched := set(asks.values_list("notice", flat=True)):
            asks.delete()
            left = Ask.objects.filter(notice=OuterRef("notice"), holder__finding=OuterRef("finding"))
            items = NoticeFinding.objects.filter(
                notice__in=touched, finding__in=[row.finding_id for row in chunk]
            )
            items.exclude(Exists(left)).delete()
            _cancel_emptied(touched)


def stop_delisting(findings: Sequence[Finding], engines: Collection[str] = SEARCH_ENGINES) -> None:
    """Drafts to these search engines go on without these findings."""
    items = NoticeFinding.objects.filter(
        finding__in=findings, notice__state=NoticeState.DRAFT, notice__route__in=engines
    )
    if touched := set(items.values_list("notice", flat=True)):
        items.delete()
        _cancel_emptied(touched)


def return_unsent(notice: Notice) -> None:
    """For one that turned out not to have left. Whatever would have cancelled it meanwhile does so now."""
    notice.move_to(NoticeState.APPROVED)
    kinds = [ConsentKind.REMOVAL]
    if routes.get(notice.route).names_client(Signer(notice.signer)):
        kinds.append(ConsentKind.NAMING)
    withdrawn = notice.case.consents.filter(kind__in=kinds, ending=Ending.WITHDRAWN)
    if (
        not notice.case.is_open
        or withdrawn.filter(ended_at__gte=notice.approved_at).exists()
        or not all(finding.is_standing for finding in notice.findings)
    ):
        notice.move_to(NoticeState.CANCELLED)


def cancel_unsent(case: Case, *, only_named: bool = False) -> None:
    unsent = case.notices.filter(state__in=UNSENT).order_by()
    for route, signer in list(unsent.values_list("route", "signer").distinct()):
        if not only_named or routes.get(route).names_client(Signer(signer)):
            unsent.filter(route=route, signer=signer).update(state=NoticeState.CANCELLED)
