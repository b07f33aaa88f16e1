"""A notice as text, PDF or email, and many of them as a ZIP. None ever holds an image."""

import io
import zipfile
from collections.abc import Sequence
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.http import Http404
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from cases.access import changed
from cases.casework import exporting
from cases.models import Case
from protection.core.refusals import Conflict, Refused
from protection.documents import pdf
from protection.staff.models import Staff
from protection.web.downloads import Attachment
from takedowns import access
from takedowns.letters import composition
from takedowns.letters.composition import Letter
from takedowns.models import Notice, NoticeState
from takedowns.notices import completeness

CONTENT_TYPES = {"txt": "text/plain; charset=utf-8", "pdf": pdf.CONTENT_TYPE, "eml": "message/rfc822"}
# A ZIP is made while the browser waits.
MAX_IN_ZIP = 300


def _draft_mark(notice: Notice) -> str:
    with translation.override(notice.language):
        return "" if notice.frozen else pgettext("mark on an export", "DRAFT")


def _subject(notice: Notice, letter: Letter) -> str:
    mark = _draft_mark(notice)
    return f"[{mark}] {letter.subject}" if mark else letter.subject


def _body(notice: Notice, letter: Letter) -> str:
    with translation.override(notice.language):
        warning = "" if notice.frozen else _("DRAFT: not approved, and not to be sent.") + "\n\n"
    return f"{warning}{letter.body}\n"


def as_text(notice: Notice, letter: Letter) -> bytes:
    return f"{_subject(notice, letter)}\n\n{_body(notice, letter)}".encode()


def _as_pdf(notice: Notice, letter: Letter) -> bytes:
    title, mark = _subject(notice, letter), _draft_mark(notice)
    document = pdf.Document(title, footer=notice.reference, draft=mark, language=notice.language)
    document.paragraph(letter.body)
    return document.render()


def _mailbox(address: str) -> Address:
    user, _at, domain = address.rpartition("@")
    return Address("", user, domain if domain.isascii() else domain.encode("idna").decode())


def _sender(letter: Letter) -> str:
    return parseaddr(settings.DEFAULT_FROM_EMAIL)[1] or letter.reply_to


def message_id(name: str, letter: Letter) -> str:
    """The same at every attempt, so that it can be looked for in the mail server's log."""
    sender = _sender(letter)
    return f"<{name}@{_mailbox(sender).domain if sender else 'protection.invalid'}>"


def as_mail(notice: Notice, letter: Letter, name: str = "") -> EmailMessage:
    """`name` goes into the Message-ID in place of the reference."""
    message, sender = EmailMessage(policy.SMTP.clone(cte_type="7bit")), _sender(letter)
    # A mail program would decode text that is shaped like an encoded word, line breaks and all.
    message["Subject"] = _subject(notice, letter).replace("=?", "= ?")
    if sender:
        message["From"] = _mailbox(sender)
    if letter.reply_to and letter.reply_to != sender:
        message["Reply-To"] = _mailbox(letter.reply_to)
    if letter.to_email and notice.frozen:  # with no address, a draft cannot leave by one click
        message["To"] = _mailbox(letter.to_email)
    message["Date"] = format_datetime(timezone.localtime())
    message["Message-ID"] = message_id(name or notice.reference, letter)
    message.set_content(_body(notice, letter))
    return message


def _as_eml(notice: Notice, letter: Letter) -> bytes:
    message = as_mail(notice, letter)
    message["X-Unsent"] = "1"  # makes mail programs open it ready to send
    return message.as_bytes()


_WRITERS = {"txt": as_text, "pdf": _as_pdf, "eml": _as_eml}


def released(notice: Notice) -> Letter:
    """The letter, if it may leave the portal now."""
    findings = list(notice.findings)
    if notice.state == NoticeState.CANCELLED:
        raise notice.wrong_state()
    if completeness.shows_minor(findings):
        raise access.stopped()
    if notice.state in (NoticeState.APPROVED, NoticeState.QUEUED):
        completeness.refuse(list(completeness.permissions(notice, findings)))
    if notice.state != NoticeState.SENT and any(finding.retracted_at for finding in findings):
        raise Conflict("retracted", _("One of its findings was retracted."))
    if not completeness.may_name(notice) and (notice.frozen or notice.answers):
        raise Conflict("consent_needed", _("This notice names the client, who has not agreed to that."))
    return composition.letter_of(notice)


def _file(notice: Notice, letter: Letter, kind: str) -> Attachment:
    name = f"{'notice' if notice.frozen else 'draft'}-{notice.reference}.{kind}"
    return Attachment(_WRITERS[kind](notice, letter), name, CONTENT_TYPES[kind])


def export(notice: Notice, kind: str, *, actor: Staff) -> Attachment:
    with transaction.atomic():
        notice = access.locked_notice(notice, actor)
        letter = released(notice)
        changed("notice.exported", notice.case, actor, notice, format=kind, draft=not notice.frozen)
    return _file(notice, letter, kind)


class _Release(NamedTuple):
    ready: list[tuple[Notice, Letter]]
    left_out: list[str]


def _release_all(case: Case, notice_ids: Sequence[UUID]) -> _Release:
    chosen, release = list(case.notices.filter(pk__in=notice_ids)), _Release([], [])
    if len(chosen) < len(set(notice_ids)):
        raise Http404
    for notice in chosen:
        try:
            release.ready.append((notice, released(notice)))
        except Refused as refusal:
            release.left_out.append(f"{notice.reference}: {refusal.detail}\n")
    return release


def export_many(case: Case, notice_ids: Sequence[UUID], *, actor: Staff) -> Attachment:
    """Each notice in all three forms. One that may not leave is named in a list, with the reason."""
    if not 0 < len(notice_ids) <= MAX_IN_ZIP:
        raise Refused("bad_selection", _("Choose from 1 to %(count)d notices.") % {"count": MAX_IN_ZIP})

    def record(case: Case, release: _Release) -> None:
        changed("notice.exported_many", case, actor, notices=[notice.pk for notice, _letter in release.ready])

    ready, left_out = exporting.read_and_record(
        case, actor, lambda case: _release_all(case, notice_ids), record
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (_file(notice, letter, kind) for notice, letter in ready for kind in _WRITERS):
            archive.writestr(file.name, file.data)
        if left_out:
            archive.writestr("left-out.txt", "".join(left_out))
    return Attachment(packed.getvalue(), "notices.zip", "application/zip")
