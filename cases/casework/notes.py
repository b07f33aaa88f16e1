"""Staff's own notes and reminders. The client's page never shows them."""

from datetime import date

from django.db import transaction
from django.utils import timezone

from cases.access import changed, locked_for
from cases.models import Case, Note, Reminder
from protection.staff.models import Staff

# Several pages of prose; more is a pasted file.
MAX_TEXT = 10_000
MAX_LINE = 200


@transaction.atomic
def add(case: Case, text: str, *, actor: Staff) -> Note:
    case = locked_for(case, actor)
    note = case.notes.create(author=actor, text=text)
    changed("note.added", case, actor, note)
    return note


@transaction.atomic
def remind(case: Case, text: str, due_on: date, *, actor: Staff) -> Reminder:
    case = locked_for(case, actor)
    reminder = case.reminders.create(text=text, due_on=due_on)
    changed("reminder.added", case, actor, reminder)
    return reminder


@transaction.atomic
def finish(reminder: Reminder, *, actor: Staff) -> None:
    case = locked_for(reminder.case, actor)
    if case.reminders.filter(pk=reminder.pk, done_at=None).update(done_at=timezone.now()):
        changed("reminder.done", case, actor, reminder)
