from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from matching.crawl.fetching import problems
from protection import net
from protection.operations.models import Webhook
from protection.operations.webhooks import subscriptions
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on


class NewWebhook(forms.Form):
    url = forms.CharField(
        label=gettext_lazy("Address to send to"),
        help_text=gettext_lazy("It is stored encrypted. Afterwards only its host is shown."),
        widget=forms.URLInput({"autocomplete": "off"}),
    )
    events = forms.MultipleChoiceField(
        label=gettext_lazy("Events"),
        choices=list(subscriptions.EVENTS.items()),
        widget=forms.CheckboxSelectMultiple,
    )


@allow(Role.ADMIN, fresh=True)
def index(request: StaffRequest) -> HttpResponse:
    form, secret = NewWebhook(posted(request)), None
    if form.is_valid():
        with refusals_on(form, "url"):
            secret = subscriptions.add(**form.cleaned_data, actor=request.user).secret
            form = NewWebhook()
    listed = [
        {
            "webhook": webhook,
            "origin": net.Target.parse(webhook.url).origin,
            "events": [label for event, label in subscriptions.EVENTS.items() if event in webhook.events],
            "problem": webhook.problem and problems.explain(webhook.problem),
        }
        for webhook in Webhook.objects.annotate(waiting=Count("deliveries")).order_by("created_at")
    ]
    return render(request, "operations/webhooks.html", {"form": form, "secret": secret, "listed": listed})


@allow(Role.ADMIN)
@require_POST
def test(request: StaffRequest, webhook_id: UUID) -> HttpResponse:
    subscriptions.send_test(get_object_or_404(Webhook, pk=webhook_id), actor=request.user)
    messages.success(request, _("A test event is on its way."))
    return redirect("operations:webhooks")


@allow(Role.ADMIN, fresh=True)
@require_POST
def remove(request: StaffRequest, webhook_id: UUID) -> HttpResponse:
    subscriptions.remove(get_object_or_404(Webhook, pk=webhook_id), actor=request.user)
    messages.success(request, _("The webhook was removed."))
    return redirect("operations:webhooks")
