"""Making, editing, approving and cancelling notices."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.models import Case, ConsentKind
from cases.models.consent import Ending
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from takedowns import access, routes
from takedowns.letters import composition, templates
from takedowns.models import UNSENT, Finding, Notice, NoticeFinding, NoticeState, Recipient, Step
from takedowns.notices import completeness, suggestions
from takedowns.routes import PartKind
from takedowns.routes.route import CLIENT_SIGNS, Signer
from takedowns.sites import directory, hosts

MAX_ANSWER_CHARACTERS = 4000
# No letter that can be mistaken for another when it is read aloud or typed again.
_REFERENCE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


@dataclass(frozen=True)
class Choices:
    """What staff chose. Whatever is left empty is suggested, or stays as it was."""

    route: str = ""
    language: str = ""
    signer: str = ""
    recipient: Recipient | None = None
    answers: Mapping[str, Any] = field(default_factory=dict)


def _reference() -> str:
    return "-".join("".join(secrets.choice(_REFERENCE_LETTERS) for _i in range(4)) for _group in range(3))


def _answers(notice: Notice, given: Mapping[str, Any]) -> dict[str, Any]:
    """Keeps only the parts of the notice's route, so that a change of route leaves no name behind."""
    route = routes.get(notice.route)
    parts = {part.key: part for part in route.parts(notice.signer)}
    answers = {key: value for key, value in notice.answers.items() if key in parts}
    for key, value in given.items():
        if key not in parts:
            detail = _("This route has only these parts: %(parts)s.") % {"parts": ", ".join(parts)}
            raise Refused("unknown_part", detail)
        if value is None:
            answers.pop(key, None)
        elif parts[key].is_text and isinstance(value, str) and len(value) <= MAX_ANSWER_CHARACTERS:
            lines = "".join(c for c in value if c.isprintable() or c.isspace()).strip().splitlines()
            answers[key] = (" " if parts[key].kind is PartKind.LINE else "\n").join(lines)
        elif not parts[key].is_text and isinstance(value, bool):
            answers[key] = value
        else:
            detail = _("“%(part)s” takes text of up to 4,000 characters, or true or false for a statement.")
            raise Refused("bad_part", detail % {"part": key})
    return answers


def _refuse_name(notice: Notice) -> None:
    route = routes.get(notice.route)
    if route.names_client(notice.signer) and completeness.may_name(notice):
        return
    for part in route.parts(notice.signer):
        text = notice.answers.get(part.key) if part.is_text else None
        if text and (part.identifies or completeness.contains_name(notice.case, text)):
            detail = _("“%(part)s” identifies the client, whom this notice may not name.")
            raise Refused("name_not_allowed", detail % {"part": part.label})


def _apply(notice: Notice, choices: Choices) -> None:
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
    _refuse_name(notice)


def _reusable(notice: Notice) -> dict[str, Any]:
    """The client's signature is for one notice."""
    return {key: value for key, value in notice.answers.items() if key != CLIENT_SIGNS.key}


def create(
    case: Case,
    findings: Iterable[Finding],
    choices: Choices,
    *,
    host: str,
    step: Step = Step.SITE,
    follows: Notice | None = None,
) -> Notice:
    """Only writes the rows, for a case that the caller holds."""
    notice = Notice(
        case=case, reference=_reference(), recipient=choices.recipient, host=host, step=step, follows=follows
    )
    notice.route = choices.route or suggestions.route(case, choices.recipient, host)
    if follows and step == Step.REMINDER and follows.route == notice.route and completeness.may_name(follows):
        notice.signer, notice.language, notice.answers = follows.signer, follows.language, _reusable(follows)
    _apply(notice, choices)
    notice.save(force_insert=True)
    NoticeFinding.objects.bulk_create(
        (NoticeFinding(notice=notice, finding=finding) for finding in findings), batch_size=500
    )
    return notice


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
    if choices.recipient is None and one_site:
        known = directory.Directory().for_host(findings[0].host)
        recipient = known if known and known.confirmed_by_id else None
        choices = Choices(choices.route, choices.language, choices.signer, recipient, choices.answers)
    notice = create(case, findings, choices, host=host)
    changed("notice.drafted", case, actor, notice, route=notice.route, findings=len(findings))
    return notice


def _locked_draft(notice: Notice, actor: Staff) -> Notice:
    notice = access.locked_notice(notice, actor)
    if notice.state != NoticeState.DRAFT:
        raise notice.wrong_state()
    return notice


@transaction.atomic
def edit(notice: Notice, choices: Choices, *, actor: Staff) -> Notice:
    notice = _locked_draft(notice, actor)
    notice.recipient = choices.recipient
    _apply(notice, choices)
    notice.save()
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
    if notice.follows and not notice.follows.followers.exclude(state=NoticeState.CANCELLED).exists():
        # Back onto the worklist, or its findings would be forgotten.
        Notice.objects.filter(pk=notice.follows.pk).update(followed_at=None)
    changed("notice.cancelled", notice.case, actor, notice)
    return notice


@transaction.atomic
def draft_again(notice: Notice, *, actor: Staff) -> Notice:
    """The way to change an approved notice: it is cancelled, and a copy with a new reference is drafted."""
    case = access.working(notice.case, actor)
    notice = access.locked_notice(notice, actor)
    if notice.state != NoticeState.CANCELLED:
        notice.move_to(NoticeState.CANCELLED)
    findings = list(notice.findings.not_gone())
    if not findings:
        raise Conflict("nothing_left", _("None of its findings is still to be removed."))
    choices = Choices(notice.route, "", notice.signer, notice.recipient)
    if completeness.may_name(notice):
        choices = replace(choices, answers=_reusable(notice))
    if notice.language in templates.Library().languages(notice.route):
        choices = replace(choices, language=notice.language)
    made = create(case, findings, choices, host=notice.host, step=Step(notice.step), follows=notice.follows)
    changed("notice.drafted", case, actor, made, route=made.route, replaces=notice.pk)
    return made


def take_out(findings: Sequence[Finding]) -> None:
    """A draft goes on without these findings. An approved notice cannot change, so it is cancelled."""
    notices = Notice.objects.filter(items__finding__in=findings, state__in=UNSENT)
    touched = Notice.objects.filter(pk__in=list(notices.values_list("pk", flat=True)))
    NoticeFinding.objects.filter(finding__in=findings, notice__state=NoticeState.DRAFT).delete()
    touched.exclude(state=NoticeState.DRAFT).update(state=NoticeState.CANCELLED)
    touched.filter(items=None).update(state=NoticeState.CANCELLED)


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
