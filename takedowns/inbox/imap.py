"""Reads the mailbox. It sets no flag there, and deletes only the copies of mail that was erased.

A mail and the place that reading has reached are committed together, so a crash loses none. When the server
numbers its mail anew, all is read again, and what has a trace is not taken a second time.
"""

import imaplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from imap_tools import BaseMailBox, MailBox, MailBoxStartTls, MailBoxUnencrypted, errors

from protection.core.chunking import chunks
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.vault import keys
from takedowns.inbox import receiving
from takedowns.models import Mailbox, MailboxCopy, MailTrace

JOB = "takedowns.read_mailbox"
EVERY = timedelta(seconds=30)
TIMEOUT_SECONDS = 30
# Then other jobs have their turn.
MAILS_A_RUN = 100
FAULTS = (OSError, imaplib.IMAP4.error, errors.ImapToolsError, UnicodeError)


class MailboxFault(models.TextChoices):
    UNREACHABLE = "unreachable", _("The mail server could not be reached.")
    ENCRYPTION = "encryption", _("No secure connection to the mail server could be made.")
    SIGN_IN = "sign_in", _("Signing in to the mail server failed.")
    FOLDER = "folder", _("The mail server has no such folder.")
    DELETION = "deletion", _("The mail server would not delete the mail of an erased case.")


def fault_of(error: Exception) -> MailboxFault:
    causes = {
        MailboxFault.ENCRYPTION: (ssl.SSLError, errors.MailboxStarttlsError),
        MailboxFault.SIGN_IN: (errors.MailboxLoginError, UnicodeError),
        MailboxFault.FOLDER: (errors.MailboxFolderSelectError,),
        MailboxFault.DELETION: (errors.MailboxDeleteError,),
    }
    found = (fault for fault, kinds in causes.items() if isinstance(error, kinds))
    return next(found, MailboxFault.ENCRYPTION if "TLS" in str(error) else MailboxFault.UNREACHABLE)


def is_configured() -> bool:
    return bool(settings.IMAP_HOST)


@contextmanager
def opened() -> Iterator[BaseMailBox]:
    """Raises one of `FAULTS`."""
    place = settings.IMAP_HOST, settings.IMAP_PORT, TIMEOUT_SECONDS
    secure = {"tls": MailBox, "starttls": MailBoxStartTls}.get(settings.IMAP_SECURITY)
    # Without a context of ours, imaplib accepts any certificate.
    box = secure(*place, ssl_context=ssl.create_default_context()) if secure else MailBoxUnencrypted(*place)
    try:
        box.login(settings.IMAP_USER, settings.IMAP_PASSWORD, settings.IMAP_FOLDER)
        yield box
    finally:
        with suppress(*FAULTS):
            box.logout()


def _numbering(box: BaseMailBox) -> str:
    validity = box.client.response("UIDVALIDITY")[1]
    return keys.lookup_hash(
        "mailbox", repr([settings.IMAP_HOST, settings.IMAP_USER, settings.IMAP_FOLDER, validity])
    )


def _fetch(box: BaseMailBox, uid: int) -> bytes | None:
    """As bytes, since the library would parse it in this process. None if it has been deleted meanwhile."""
    answer = box.client.uid("FETCH", str(uid), f"(BODY.PEEK[]<0.{receiving.MAX_BYTES}>)")
    if answer[0] != "OK":
        raise errors.MailboxFetchError(answer[:1], "OK")
    return next((each[1] for each in answer[1] if isinstance(each, tuple)), None)


def _state() -> Mailbox:
    return Mailbox.objects.select_for_update().get_or_create(pk=1)[0]


def _start(run: ledger.Run, numbering: str) -> int:
    """The last UID that was read."""
    if (known := Mailbox.current()).numbering == numbering:
        return known.last_uid
    with run.step():
        if (state := _state()).numbering != numbering:
            MailboxCopy.objects.all().delete()
            state.numbering, state.last_uid = numbering, 0
            state.save()
    return state.last_uid


def _take(run: ledger.Run, numbering: str, uid: int, raw: bytes) -> None:
    digest = receiving.digest_of(raw)
    arrival = None if MailTrace.objects.filter(pk=digest).exists() else receiving.read(raw)
    with run.step():
        state = _state()
        if arrival:
            receiving.store(arrival)
        if state.numbering == numbering:
            MailboxCopy.objects.update_or_create(uid=uid, defaults={"trace_id": digest})
            Mailbox.objects.filter(last_uid__lt=uid).update(last_uid=uid)


def _delete_erased(run: ledger.Run, box: BaseMailBox, numbering: str) -> None:
    doomed = list(MailboxCopy.objects.filter(trace__erased=True).values_list("uid", flat=True))
    if not doomed or Mailbox.current().numbering != numbering:
        return
    for chunk in chunks(doomed):
        uids = ",".join(map(str, chunk))
        box.client.uid("STORE", uids, "+FLAGS.SILENT", r"(\Deleted)")
        # A plain EXPUNGE also removes what people have marked in their own mail programs.
        if b"UIDPLUS" in box.client.capability()[1][0].upper().split():
            box.client.uid("EXPUNGE", uids)
        else:
            box.expunge()
        if box.uids(f"UID {uids}"):
            raise errors.MailboxDeleteError(("kept",), "deleted")
        with run.step():
            if _state().numbering == numbering:
                MailboxCopy.objects.filter(uid__in=chunk).delete()


def _read(run: ledger.Run) -> bool:
    """Whether more is waiting."""
    with opened() as box:
        numbering = _numbering(box)
        last = _start(run, numbering)
        # A range that ends in * always holds the newest mail, even if that lies before its start.
        new = sorted(uid for uid in map(int, box.uids(f"UID {last + 1}:*", charset=None)) if uid > last)
        try:
            for uid in new[:MAILS_A_RUN]:
                if (raw := _fetch(box, uid)) is not None:
                    _take(run, numbering, uid, raw)
        finally:  # no trouble with new mail may hold up an erasure
            _delete_erased(run, box, numbering)
    return len(new) > MAILS_A_RUN


ledger.only_when(JOB, is_configured)


@ledger.handler(JOB, Queue.CASEWORK, every=EVERY)
def read_mailbox(run: ledger.Run) -> None:
    """A fault is shown on the pages, and the next turn tries again."""
    if not is_configured():
        return
    fault, has_more = "", False
    try:
        has_more = _read(run)
    except FAULTS as error:
        fault = fault_of(error)
    with run.commit():
        state, now = _state(), timezone.now()
        state.fault, state.failing_since = fault, (state.failing_since or now) if fault else None
        state.read_at = state.read_at if fault else now
        state.save()
        if has_more:
            ledger.enqueue(JOB)
