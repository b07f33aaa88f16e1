"""Messages, notes and reminders."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from cases.access import case_for, read_case
from cases.casework import conversation, notes
from cases.forms.staff import NoteForm, ReminderForm, ReplyForm
from cases.team import assignment
from cases.views.pages import tab
from protection.organisation import saved_texts
from protection.organisation.models import Audience
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted
from protection.web.paging import page_of


@allow(Role.CASEWORKER)
def messages(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "messages")
    form = ReplyForm(posted(request))
    if form.is_valid():
        conversation.send(case, form.cleaned_data["text"], actor=request.user)
        return redirect("cases:messages", case.pk)
    # A supervisor who only looks in must not take the message off the assignee's list.
    if request.user in assignment.responsible(case):
        conversation.mark_read(case, request.user)
    page = page_of(request, case.messages.select_related("author").reverse())
    reminders = case.reminders.filter(done_at=None)
    texts = saved_texts.offered(Audience.CLIENT, case.language)
    return tab(
        request,
        case,
        "messages",
        form=form,
        page=page,
        thread=list(page)[::-1],
        reminders=reminders,
        saved_texts=texts,
    )


@allow(Role.CASEWORKER)
def notebook(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "notes")
    reminding = "remind" in request.POST
    note = NoteForm(None if reminding else posted(request))
    reminder = ReminderForm(request.POST if reminding else None)
    if note.is_valid():
        notes.add(case, **note.cleaned_data, actor=request.user)
    elif reminder.is_valid():
        notes.remind(case, **reminder.cleaned_data, actor=request.user)
    else:
        page = page_of(request, case.notes.select_related("author"))
        reminders = case.reminders.filter(done_at=None)
        return tab(
            request, case, "notes", note_form=note, reminder_form=reminder, page=page, reminders=reminders
        )
    return redirect("cases:notes", case.pk)


@allow(Role.CASEWORKER)
@require_POST
def reminder_done(request: StaffRequest, case_id: UUID, reminder_id: UUID) -> HttpResponse:
    notes.finish(
        get_object_or_404(case_for(request.user, case_id).reminders, pk=reminder_id), actor=request.user
    )
    return redirect("cases:notes", case_id)
