"""When mail is deleted: with its case, or after a time if it has none."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from cases.models import Case
from protection.audit import chain as audit
from protection.audit.chain import Actor
from protection.jobs import clock, ledger
from protection.jobs.models import Queue
from protection.vault import keys
from takedowns.inbox import imap
from takedowns.models import Mail

MAILS_A_STEP = 100


def _destroy(unmatched: list[Mail]) -> None:
    for mail in unmatched:
        keys.destroy(mail.pk)
    Mail.objects.filter(pk__in=[mail.pk for mail in unmatched]).delete()


def erasing(case: Case) -> None:
    """Also the mail that concerns it and another case, and was filed under neither."""
    _destroy(list(Mail.objects.select_for_update().filter(case=None, trace__in=case.mail_traces.all())))
    case.mails.all().delete()
    if case.mail_traces.update(erased=True) and imap.is_configured():
        ledger.enqueue(imap.JOB)
    case.mail_traces.clear()


def _expired() -> QuerySet[Mail]:
    return Mail.objects.filter(expires_at__lte=timezone.now())


ledger.only_when("takedowns.expire_mail", lambda: _expired().exists())


@ledger.handler("takedowns.expire_mail", Queue.CASEWORK, every=timedelta(hours=1))
def expire(run: ledger.Run) -> None:
    """The mailbox keeps its copy, which may be the office's ordinary mail."""
    while clock.is_trusted() and _expired().exists():
        with run.step():
            mails = list(_expired().select_for_update().only("pk")[:MAILS_A_STEP])
            _destroy(mails)
            audit.record("mail.expired", actor=Actor.SYSTEM, mails=[mail.pk for mail in mails])
