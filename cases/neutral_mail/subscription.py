"""Only the client turns the mail on. They, staff, a withdrawal or "Do not contact me" turn it off."""

import unicodedata
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.access import Anyone, changed, locked_for
from cases.models import Case, CaseState, NeutralMail
from cases.neutral_mail import sender
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.jobs import journal

ENDED = "neutral_mail_ended"


class MailState(models.TextChoices):
    OFF = "off", gettext_lazy("The client reads messages on their private page, and is not notified of them.")
    ON = "on", gettext_lazy("The client gets a neutral mail when a message is waiting, at most once a day.")
    REFUSED = "refused", gettext_lazy("The client asked for a neutral mail, but their address was refused.")
    NO_SENDER = "no_sender", gettext_lazy("The client asked for a neutral mail, but it has no usable sender.")


def is_allowed(case: Case) -> bool:
    """A paused or closed case may still have a last word from staff."""
    return case.may_be_contacted and case.state != CaseState.WITHDRAWN


def current(case: Case) -> NeutralMail | None:
    """None unless the client has it on."""
    row = NeutralMail.objects.filter(case=case).first() if is_allowed(case) else None
    return row if row and row.address else None


def state(case: Case) -> MailState:
    row = current(case)
    if row is None:
        return MailState.OFF
    if row.is_refused:
        return MailState.REFUSED
    return MailState.ON if sender.is_ready() else MailState.NO_SENDER


def read_address(typed: str) -> str:
    """A Japanese keyboard may have typed it at full width."""
    address = unicodedata.normalize("NFKC", typed).strip()
    try:
        validate_email(address)
    except ValidationError:
        address = ""
    # Quoted names and bare hosts are valid, but are nobody's mailbox.
    if not address.isascii() or "." not in address.rpartition("@")[2] or set(address) & set('"['):
        raise Refused("bad_address", _("Enter one email address, such as name@example.com."))
    return address


def add(case: Case, address: str) -> None:
    """Only writes the row, for a case that the caller holds. Earlier messages bring no mail."""
    now = timezone.now()
    row = NeutralMail.objects.filter(case=case).first() or NeutralMail(case=case)
    if not row.address:
        row.announced_until = now
    row.address, row.is_refused = address, False
    row.save()


@transaction.atomic
def turn_on(case: Case, typed: str) -> None:
    """The client's own choice, on their own page. It also changes the address."""
    case, address = locked_for(case, Actor.CLIENT), read_address(typed)
    if not (is_allowed(case) and sender.is_ready()):
        raise Conflict("mail_not_possible", _("We cannot send you these emails at the moment."))
    if (earlier := current(case)) and earlier.address != address:
        journal.note(ENDED, {"case": case.pk})
    add(case, address)
    changed("neutral_mail.on", case, Actor.CLIENT)


def end(case: Case) -> bool:
    """Forgets the address, for a case that the caller holds. False if there was none."""
    row = NeutralMail.objects.filter(case=case).first()
    if row is None or not row.address:
        return False
    row.address, row.is_refused = "", False
    row.save()
    journal.note(ENDED, {"case": case.pk})
    return True


@transaction.atomic
def turn_off(case: Case, *, actor: Anyone) -> None:
    case = locked_for(case, actor)
    if end(case):
        changed("neutral_mail.off", case, actor)


@journal.repeats(ENDED, latest_for="case")
def _end_again(payload: journal.Payload) -> None:
    """A backup may hold an address that is no longer safe."""
    if case := Case.objects.filter(pk=UUID(payload["case"])).exclude(state=CaseState.ERASED).first():
        turn_off(case, actor=Actor.SYSTEM)
