"""The client's choice to be told by mail that a message is waiting."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from cases.client.visit import ask, with_case
from cases.forms.client import NeutralMailForm
from cases.models import Case
from cases.neutral_mail import sender, subscription
from protection.audit.chain import Actor
from protection.web.forms import posted


def _hidden(address: str) -> str:
    """Enough to recognise it. A whole address often holds a name, which the page never shows."""
    return f"{address[0]}•••@{address.rpartition('@')[2]}"


@with_case
def choose(request: HttpRequest, case: Case) -> HttpResponse:
    if "off" in request.POST:
        subscription.turn_off(case, actor=Actor.CLIENT)
        messages.success(request, _("We will send you no more emails."))
        return redirect("client:status")
    form, chosen = NeutralMailForm(posted(request)), subscription.current(case)
    return ask(
        request,
        lambda: subscription.turn_on(case, form.cleaned_data["mail_to"]),
        _("We will email you when a message is waiting."),
        form=form,
        template="neutral_mail",
        case=case,
        chosen=chosen,
        address=chosen and _hidden(chosen.address),
        is_possible=subscription.is_allowed(case) and sender.is_ready(),
    )
