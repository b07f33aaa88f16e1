"""The inbox as staff read it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from cases import minors
from cases.hooks import ToDo
from protection.core import links
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import keys
from takedowns.inbox import imap, threads
from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.models import Mail, MailAnswer, Mailbox, MailKind, NoticeFinding
from takedowns.models.inbox import MailQuerySet

# A mail server is often away for a few minutes.
FAULT_TOLD_AFTER = timedelta(minutes=15)
_TONES: dict[str, str] = {
    MailKind.REMOVED: "info",
    MailKind.REFUSED: "bad",
    MailKind.BOUNCE: "bad",
    MailKind.NEEDS_MORE: "warn",
    MailKind.USE_FORM: "warn",
}


class Tray(models.TextChoices):
    NEW = "new", pgettext_lazy("mail", "New")
    UNMATCHED = "unmatched", pgettext_lazy("mail", "Unmatched")
    DONE = "done", pgettext_lazy("mail", "Done")


@dataclass(frozen=True)
class ShownMail:
    mail: Mail
    content: ParsedMail
    # Its subject and text are left out, because they may hold the address of a stopped item.
    is_hidden: bool

    @property
    def tone(self) -> str:
        return _TONES.get(self.mail.kind, "")

    @property
    def answers(self) -> list[MailAnswer]:
        return [] if self.is_hidden else list(self.mail.answers.all())


def in_tray(staff: Staff, tray: str) -> MailQuerySet:
    """What is new in the order in which it came, and what is done with the latest first."""
    rows = Mail.objects.visible_to(staff)
    if tray == Tray.DONE:
        return rows.exclude(cleared_at=None).reverse()
    return rows.waiting().filter(case__isnull=tray == Tray.UNMATCHED)


def tray_of(mail: Mail) -> Tray:
    return Tray.NEW if mail.case_id else Tray.UNMATCHED


def after(mail: Mail, staff: Staff) -> Mail | None:
    """The next of its tray. After the last come those that were skipped."""
    others = in_tray(staff, tray_of(mail)).exclude(pk=mail.pk).only("pk")
    later = Q(received_at__gt=mail.received_at) | Q(received_at=mail.received_at, pk__gt=mail.pk)
    return others.filter(later).first() or others.first()


def _names_stopped(text: str) -> bool:
    return bool(minors.stopped_among(link.url for link in links.find(text) if link.url))


def shown(mails: Iterable[Mail], *, with_text: bool = False) -> list[ShownMail]:
    rows = list(mails)
    keys.preload(row.key_owner for row in rows)
    items = NoticeFinding.objects.filter(notice__in=[row.notice_id for row in rows], finding__stopped=True)
    stopped, found = set(items.values_list("notice", flat=True)), []
    for row in rows:
        content = threads.parsed(row)
        words = f"{content.subject}\n{content.text if with_text else ''}"
        is_hidden = row.notice_id in stopped or _names_stopped(words)
        found.append(ShownMail(row, ParsedMail(sender=content.sender) if is_hidden else content, is_hidden))
    return found


def to_do(staff: Staff) -> list[ToDo]:
    url, items = reverse("takedowns:inbox"), []
    if staff.has_role(Role.CASEWORKER):
        items.append(
            ToDo(_("Mail from recipients"), in_tray(staff, Tray.NEW)[: ToDo.COUNT_UP_TO].count(), url)
        )
    if staff.has_role(Role.SUPERVISOR):
        count = in_tray(staff, Tray.UNMATCHED)[: ToDo.COUNT_UP_TO].count()
        items.append(ToDo(_("Mail that matches no notice"), count, f"{url}?show={Tray.UNMATCHED}"))
    return items


def warning() -> str | None:
    """For every page, since silence from the mailbox looks like silence from the sites."""
    if not imap.is_configured():
        return None
    state = Mailbox.current()
    if state.failing_since is None or timezone.now() - state.failing_since < FAULT_TOLD_AFTER:
        return None
    return _("The mailbox is failing. %(cause)s") % {"cause": imap.MailboxFault(state.fault).label}
