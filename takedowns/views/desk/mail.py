"""One mail: read it, agree or correct, answer, and go on to the next."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from protection.organisation import saved_texts
from protection.organisation.models import Audience
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import refusals_on, sent
from takedowns.forms.inbox import AnswerForm, MailKindForm, RefileForm
from takedowns.inbox import answering, listing, proposed_forms, triage
from takedowns.models import Mail, MailKind, Notice
from takedowns.notices import mail_faults, preview
from takedowns.sites import hosts
from takedowns.views.pages import telling


def _next_url(request: StaffRequest, mail: Mail) -> str:
    if following := listing.after(mail, request.user):
        return reverse("takedowns:mail", args=[following.pk])
    return f"{reverse('takedowns:inbox')}?show={listing.tray_of(mail)}"


def _about_notice(mail: Mail, notice: Notice, *, is_hidden: bool) -> dict[str, Any]:
    form_url = (
        proposed_forms.in_mail(mail, notice) if mail.kind == MailKind.USE_FORM and not is_hidden else ""
    )
    obstacle = answering.obstacle(mail)
    answers = [] if is_hidden else notice.mail_answers.select_related("by")
    return {
        "notice": notice,
        "findings": notice.items.count(),
        "still_up": preview.still_up(notice),
        "form_url": form_url,
        "is_form_elsewhere": hosts.site_of(hosts.host_of(form_url)) != hosts.site_of(notice.host),
        "obstacle": obstacle,
        "answer_to": "" if obstacle else answering.address_for(mail),
        "saved_texts": saved_texts.offered(Audience.RECIPIENT, notice.language),
        "answers": [(each, each.fault and mail_faults.read(each.fault)) for each in answers],
        "thread": notice.mails.exclude(pk=mail.pk).defer("content").reverse()[:20],
    }


@allow(Role.CASEWORKER)
def detail(request: StaffRequest, mail_id: UUID) -> HttpResponse:
    mail = triage.read(request.user, mail_id)
    answer = AnswerForm(request.POST if "answer" in request.POST else None)
    refile = RefileForm(request.POST if "reference" in request.POST else None)
    if answer.is_valid():
        with refusals_on(answer, "text"):
            text, to = answer.cleaned_data["text"], request.POST["answer"]
            answering.answer(mail, text, actor=request.user, seen_to=to)
            messages.success(request, _("The answer is being sent."))
            return redirect(_next_url(request, mail))
    if refile.is_valid():
        with refusals_on(refile, "reference"):
            notice = triage.notice_named(refile.cleaned_data["reference"], request.user)
            triage.refile(mail, notice, actor=request.user)
            return redirect(request.path)
    (shown,) = listing.shown([mail], with_text=True)
    context = {
        "shown": shown,
        "mail": mail,
        "content": shown.content,
        "kinds": list(MailKind),
        "left": listing.in_tray(request.user, listing.tray_of(mail)).count(),
        "next_url": _next_url(request, mail),
        "answer": answer,
        "refile": refile,
        "possible": mail.possible.select_related("case", "recipient"),
        **(_about_notice(mail, mail.notice, is_hidden=shown.is_hidden) if mail.notice else {}),
    }
    return render(request, "takedowns/inbox/mail.html", context)


@allow(Role.CASEWORKER)
@require_POST
def clear(request: StaffRequest, mail_id: UUID) -> HttpResponse:
    mail, kind = triage.mail_for(request.user, mail_id), sent(MailKindForm(request.POST))["kind"]
    with telling(request):
        triage.clear(mail, kind, actor=request.user)
        # Only now is there a form to look at.
        if not (kind == MailKind.USE_FORM != mail.kind):
            return redirect(_next_url(request, mail))
    return redirect("takedowns:mail", mail.pk)


@allow(Role.CASEWORKER)
@require_POST
def unfile(request: StaffRequest, mail_id: UUID) -> HttpResponse:
    mail = triage.mail_for(request.user, mail_id)
    with telling(request, _("It now waits for a supervisor.")):
        triage.refile(mail, None, actor=request.user)
        return redirect(_next_url(request, mail))
    return redirect("takedowns:mail", mail.pk)


@allow(Role.CASEWORKER)
@require_POST
def use_form(request: StaffRequest, mail_id: UUID) -> HttpResponse:
    mail = triage.mail_for(request.user, mail_id)
    with telling(request):
        if triage.use_form(mail, request.POST.get("form_url", ""), actor=request.user):
            messages.success(
                request, _("The form is confirmed. A new draft for it waits on the removal desk.")
            )
        else:
            messages.success(request, _("The form is confirmed."))
        return redirect(_next_url(request, mail))
    return redirect("takedowns:mail", mail.pk)
