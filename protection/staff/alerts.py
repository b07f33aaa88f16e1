"""Mail that calls staff to the portal. It carries ids only, because mail is read by others."""

from collections.abc import Iterable
from email.utils import make_msgid
from smtplib import SMTPRecipientsRefused
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.jobs import ledger
from protection.jobs.models import Priority, Queue
from protection.staff import hooks
from protection.staff.models import Staff

SUBJECTS = {
    "urgent_intake": gettext_lazy("An urgent request is waiting"),
    "client_message": gettext_lazy("A new message is waiting"),
    "erasure_requested": gettext_lazy("A client has asked for erasure"),
    "copy_requested": gettext_lazy("A client has asked for a copy of their data"),
    "consent_withdrawn": gettext_lazy("A client has withdrawn a consent"),
    "work_stopped": gettext_lazy("A client has stopped all work"),
    "address_reported_again": gettext_lazy("A client has reported an address again"),
    "new_supervisor": gettext_lazy("Someone has become a supervisor"),
    "sign_in_reset": gettext_lazy("A colleague’s sign-in was reset"),
    "on_duty": gettext_lazy("Someone was put on duty for new intakes"),
    "audit_broken": gettext_lazy("The audit log is not whole"),
    "reappeared": gettext_lazy("A removed item has come back"),
    "bounced": gettext_lazy("A notice has come back undelivered"),
    "backup_failed": gettext_lazy("The nightly backup failed"),
    "search_stalled": gettext_lazy("The search has stalled"),
    "disk_low": gettext_lazy("The disk is nearly full"),
    "clock_jumped": gettext_lazy("The server’s date has jumped"),
    "cases_orphaned": gettext_lazy("There are cases that nobody can open"),
}
OTHER_SUBJECT = gettext_lazy("Something needs your attention")


def alert(staff_list: Iterable[Staff], kind: str, case_id: UUID | None = None) -> None:
    """Call it in the transaction that causes the alert. Without a mail server it does nothing."""
    if not settings.EMAIL_HOST:
        return
    for staff in staff_list:
        if staff.is_active and staff.email:
            ledger.enqueue(
                "staff.alert", priority=Priority.URGENT, staff_id=staff.pk, kind=kind, case_id=case_id
            )


def sender() -> str:
    """Never borrowed from the recipient: their mail service would take that for a forgery."""
    known = [settings.DEFAULT_FROM_EMAIL, *hooks.organisation_email(), settings.EMAIL_HOST_USER]
    own = f"protection@{urlsplit(settings.PUBLIC_URL).hostname or 'protection.invalid'}"
    return next((address for address in known if "@" in address), own)


@ledger.handler("staff.alert", Queue.CASEWORK)
def send(run: ledger.Run, staff_id: str, kind: str, case_id: str | None) -> None:
    if staff := Staff.objects.filter(pk=staff_id).first():
        try:
            send_now(staff, kind, case_id)
        except SMTPRecipientsRefused as refusal:
            permanent = all(code >= 500 for code, _text in refusal.recipients.values())
            raise ledger.Failed("address_refused", permanent=permanent) from None


def send_now(staff: Staff, kind: str, case_id: str | None = None) -> None:
    """Writes nothing, so it works on a full disk."""
    if not (settings.EMAIL_HOST and staff.is_active and staff.email):
        return
    with translation.override(settings.LANGUAGE_CODE):
        subject = str(SUBJECTS.get(kind, OTHER_SUBJECT))
        lines = [subject, _("Sign in to the portal to see it."), settings.PUBLIC_URL]
        if case_id:
            lines.append(_("Case id: %(id)s") % {"id": case_id})
    # The default Message-ID would give away this machine's name.
    headers = {"Message-ID": make_msgid(domain="protection.invalid"), "Auto-Submitted": "auto-generated"}
    body = "\n\n".join(filter(None, lines))
    EmailMessage(f"[Protection] {subject}", body, sender(), [staff.email], headers=headers).send()
