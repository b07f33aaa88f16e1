"""Takes in one mail, from the mailbox or as a file."""

import codecs
import hashlib
import re
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import Anyone, changed
from cases.models import Case, CaseState
from protection.audit import chain as audit
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.vault import keys
from protection.web import live
from takedowns.inbox import consequences, threads
from takedowns.inbox.parsing import sandbox
from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.inbox.sorting import kinds
from takedowns.letters import composition
from takedowns.models import Mail, MailKind, MailTrace, Notice

# What large mail services accept.
MAX_BYTES = 25 * 1024 * 1024
UNMATCHED_KEPT = timedelta(days=30)
# Those that the sender wrote. Servers and mail programs add others to each copy.
_OWN_HEADERS = re.compile(rb"^(?:message-id|from|to|date|subject|in-reply-to):.*(?:\n[ \t].*)*", re.I | re.M)


@dataclass(frozen=True)
class Arrival:
    digest: str
    content: ParsedMail


def digest_of(raw: bytes) -> str:
    """The same for a saved copy as for the mailbox's. A Message-ID alone could be borrowed, or be missing."""
    head = sandbox.head_of(raw)
    own = b"".join([*sorted(_OWN_HEADERS.findall(head)), raw[len(head) :]])
    return keys.lookup_hash("mail", hashlib.sha256(own.translate(None, b" \t\r\n")).hexdigest())


def read(raw: bytes) -> Arrival:
    """Slow, so never in a transaction."""
    return Arrival(digest_of(raw), sandbox.parse(raw))


def sort(content: ParsedMail, notice: Notice | None) -> MailKind:
    if threads.references_in([content.message_id]):  # a copy of what we sent
        return MailKind.OTHER
    return kinds.kind_of(content, composition.letter_of(notice).body if notice and notice.frozen else "")


def store(arrival: Arrival, actor: Anyone = Actor.SYSTEM) -> MailTrace:
    """In the caller's transaction. The mailbox does not bring back one that has expired, but staff may."""
    notices = threads.notices_of(arrival.content)
    rows = Case.objects.filter(pk__in=[each.case_id for each in notices]).exclude(state=CaseState.ERASED)
    cases = list(rows.locked())
    notices = [each for each in notices if each.case_id in {case.pk for case in cases}]
    trace, is_new = MailTrace.objects.select_for_update().get_or_create(digest=arrival.digest)
    if not is_new and (trace.erased or not isinstance(actor, Staff) or hasattr(trace, "mail")):
        return trace
    trace.cases.add(*cases)
    notice = notices[0] if len(cases) == 1 else None
    mail = Mail(
        trace=trace, notice=notice, kind=sort(arrival.content, notice), content=asdict(arrival.content)
    )
    if notice is None:
        mail.expires_at = timezone.now() + UNMATCHED_KEPT
        keys.create(mail.pk)
        mail.save(force_insert=True)
        mail.possible.set(notices)
        live.publish("inbox")
        audit.record("mail.unmatched", actor=actor, subject=mail)
    else:
        mail.case = cases[0]
        mail.save(force_insert=True)
        threads.remember(mail)
        consequences.apply(mail)
        changed("mail.received", cases[0], actor, mail, kind=mail.kind, notice=notice.pk)
    return trace


def _as_sent(saved: bytes) -> bytes:
    """An editor may have put a byte-order mark or empty lines before the headers."""
    if saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        saved = saved.decode("utf-16", "replace").encode()
    raw = saved.removeprefix(codecs.BOM_UTF8).lstrip()
    return raw if b"\n" in raw.rstrip() else raw.replace(b"\r", b"\n")


def take(saved: bytes, *, actor: Anyone = Actor.SYSTEM) -> Mail:
    """One that was taken before is given again, unchanged."""
    if isinstance(actor, Staff):
        require_role(actor, Role.CASEWORKER)
    if len(saved) > MAX_BYTES:
        raise Refused("too_large", _("A mail can be %(limit)d MB at most.") % {"limit": MAX_BYTES >> 20})
    raw = _as_sent(saved)
    if not _OWN_HEADERS.search(sandbox.head_of(raw)):
        detail = _("This is not a mail. Save the message from your mail program as an .eml file.")
        raise Refused("not_a_mail", detail)
    arrival = read(raw)
    with transaction.atomic():
        if mail := Mail.objects.filter(trace=store(arrival, actor)).first():
            return mail
    raise Conflict("erased", _("This mail was erased with its case, so it is not taken again."))
