"""Messages between the client and staff. They are read only on the client's page and in the portal."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.access import Anyone, changed, locked_for, staff_or_none
from cases.models import Case, Message
from cases.neutral_mail import delivery
from cases.team import assignment
from protection.staff.alerts import alert
from protection.staff.models import Staff


def unread(case: Case, reader: Anyone) -> QuerySet[Message]:
    return case.messages.filter(read_at=None, author__isnull=isinstance(reader, Staff))


def mark_read(case: Case, reader: Anyone) -> None:
    unread(case, reader).update(read_at=timezone.now())


@transaction.atomic
def send(case: Case, text: str, *, actor: Anyone) -> Message:
    case = locked_for(case, actor)
    author = staff_or_none(actor)
    # One mail covers a run of messages.
    if author is None and not case.messages.filter(author=None, read_at=None).exists():
        alert(assignment.responsible(case), "client_message", case.pk)
    mark_read(case, actor)
    message = case.messages.create(author=author, text=text)
    if author:
        delivery.announce(case)
    changed("message.sent", case, actor, message)
    return message
