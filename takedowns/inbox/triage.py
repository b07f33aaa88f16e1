"""What staff do with a mail: agree with how it was sorted and matched, or correct that."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed, locked_for, refuse_under_hold
from cases.casework import long_actions
from protection.audit import chain as audit
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.vault import keys
from protection.web import live
from takedowns import access
from takedowns.contacts import confirmation
from takedowns.inbox import consequences, proposed_forms, receiving, threads
from takedowns.models import Mail, MailKind, Notice, NoticeState
from takedowns.notices import correspondence, drafts

MAX_AT_ONCE = 500


def mail_for(staff: Staff, mail_id: UUID) -> Mail:
    return get_object_or_404(Mail.objects.visible_to(staff).select_related("case", "notice"), pk=mail_id)


def read(staff: Staff, mail_id: UUID) -> Mail:
    """`mail_for`, with the look on record."""
    mail = mail_for(staff, mail_id)
    audit.record("mail.viewed", actor=staff, case_id=mail.case_id, subject=mail)
    return mail


def locked(mail: Mail, actor: Staff) -> Mail:
    """A fresh copy, with its case locked."""
    case = locked_for(mail.case, actor) if mail.case else None
    if case is None:
        require_role(actor, Role.SUPERVISOR)
    if (fresh := Mail.objects.select_for_update().filter(pk=mail.pk, case=case).first()) is None:
        raise Conflict("moved", _("A colleague has filed this mail elsewhere meanwhile."))
    fresh.case = case
    return fresh


def _record(action: str, mail: Mail, actor: Staff) -> None:
    if mail.case:
        changed(action, mail.case, actor, mail, kind=mail.kind, notice=mail.notice_id)
    else:
        live.publish("inbox")
        audit.record(action, actor=actor, subject=mail, kind=mail.kind)


@transaction.atomic
def clear(mail: Mail, kind: MailKind | None = None, *, actor: Staff) -> Mail:
    """It leaves the list of new mail, as the kind that it was sorted into or as another."""
    mail = locked(mail, actor)
    is_correction = kind is not None and kind != mail.kind
    if mail.cleared_at and not is_correction:
        return mail
    if is_correction:
        consequences.take_back(mail)
    mail.kind, mail.cleared_at, mail.cleared_by = kind or mail.kind, timezone.now(), actor
    mail.save()
    consequences.apply(mail)
    _record("mail.corrected" if is_correction else "mail.cleared", mail, actor)
    return mail


def clear_all(mail_ids: Iterable[UUID], *, actor: Staff) -> int:
    """Any that has been erased or filed elsewhere meanwhile is passed over."""
    if not 0 < len(ids := set(mail_ids)) <= MAX_AT_ONCE:
        raise Refused("bad_selection", _("Choose from 1 to %(count)d mails.") % {"count": MAX_AT_ONCE})
    count, steps = 0, long_actions.Steps(transaction.atomic)
    for mail in Mail.objects.visible_to(actor).waiting().filter(pk__in=ids).select_related("case"):
        try:
            with steps.step():
                clear(mail, actor=actor)
        except (Conflict, Http404):
            continue
        count += 1
    return count


def notice_named(reference: str, staff: Staff) -> Notice:
    if notice := Notice.objects.visible_to(staff).filter(reference=reference.strip().upper()).first():
        return notice
    raise Refused("no_such_notice", _("None of your cases has a notice with this reference."))


def _lock_both(mail: Mail, notice: Notice | None, actor: Staff) -> tuple[Mail, Notice | None]:
    cases = {row.case for row in (mail, notice) if row and row.case}
    for case in sorted(cases, key=lambda case: case.pk):
        locked_for(case, actor)
    return locked(mail, actor), notice and access.locked_notice(notice, actor)


@transaction.atomic
def refile(mail: Mail, notice: Notice | None, *, actor: Staff) -> Mail:
    """Under another notice, or with none for the supervisors. It is then new again."""
    mail, notice = _lock_both(mail, notice, actor)
    if notice == mail.notice:
        return mail
    before, case, content = mail.case, notice.case if notice else None, mail.content
    if before and before != case:
        refuse_under_hold(before)
        mail.trace.cases.remove(before)
    consequences.take_back(mail)
    mail.answers.update(mail=None)
    mail.possible.clear()
    if case:
        mail.trace.cases.add(case)
    else:
        keys.create(mail.pk)
    mail.case, mail.notice, mail.content, mail.cleared_at, mail.cleared_by = case, notice, content, None, None
    mail.expires_at = None if case else timezone.now() + receiving.UNMATCHED_KEPT
    mail.save()
    if before is None:
        keys.destroy(mail.pk)
    threads.remember(mail)
    consequences.apply(mail)
    if before and before != case:
        changed("mail.taken_out", before, actor, mail)
    _record("mail.filed", mail, actor)
    return mail


def use_form(mail: Mail, seen: str, *, actor: Staff) -> Notice | None:
    """Confirms the form that staff were shown, and drafts the same request for it.

    Gives the draft, or nothing if all that the notice asked for is gone.
    """
    with transaction.atomic():
        mail = locked(mail, actor)
        if (
            mail.notice is None
            or mail.kind != MailKind.USE_FORM
            or not seen
            or seen != proposed_forms.in_mail(mail, mail.notice)
        ):
            raise Conflict("no_form", _("This mail does not point to that form."))
        contacts, case = proposed_forms.propose(mail, mail.notice), mail.notice.case
    if not contacts:
        raise Conflict("no_site", _("This notice is not to one site’s contact. Edit its recipient instead."))
    recipient = confirmation.confirm([each.pk for each in contacts], actor=actor)[0]
    with transaction.atomic():
        mail = clear(mail, actor=actor)
        notice = access.working(case, actor).notices.get(mails=mail)
        findings, asked = drafts.still_wanted(notice)
        if notice.state != NoticeState.SENT or not findings:
            return notice.followers.exclude(state=NoticeState.CANCELLED).first()
        notice.asks.update(settled=True)
        correspondence.cancel_reminders(notice)
        notice.recipient = recipient  # for the copy only
        made = drafts.copy(notice, findings, asked, follows=notice)
        changed("notice.drafted", notice.case, actor, made, route=made.route, replaces=notice.pk)
        return made
