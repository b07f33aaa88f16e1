"""The sheet of one post's other pictures, blurred: one decision, and exceptions by a tick."""

from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from matching.models import Decision, Location
from matching.review import exposure, queue, viewing
from matching.views import together
from matching.views.cards import REVIEWERS, cards
from matching.views.lists import OfOneCase
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.downloads import data_uri
from protection.web.forms import sent

SHEET_SIZE = 60


class SheetVerdict(forms.Form):
    # A stop is for one item, so it is made on that picture's own page.
    decision = forms.ChoiceField(choices=[each for each in Decision.choices if each[0] != Decision.MINOR])


def _decide(request: StaffRequest) -> HttpResponse:
    decision = Decision(sent(SheetVerdict(request.POST))["decision"])
    shown, exceptions = (together.ids_of(request.POST.getlist(name)) for name in ("shown", "exceptions"))
    if not shown - exceptions:
        messages.error(request, _("Every picture is ticked as an exception, so nothing was decided."))
        return redirect(request.get_full_path())
    return together.decide(request, queue.to_decide_on_a_sheet(request.user), decision, shown - exceptions)


@allow(*REVIEWERS)
def sheet(request: StaffRequest) -> HttpResponse:
    case_id = sent(OfOneCase(request.GET))["case"]
    if request.method == "POST":
        return _decide(request)
    context: dict[str, object] = {"case_id": case_id, "last": together.last(request)}
    if claimed := queue.claim_sheet(request.user, SHEET_SIZE, case_id):
        beside = Location.objects.select_related("candidate").get(pk=claimed[0].beside or 0)
        context |= {
            "confirmed": next(iter(cards([beside.candidate], request.user)), None),
            "place": beside,
            "host": urlsplit(beside.page_url).hostname,
            "tiles": [
                (each.candidate, data_uri(each.blurred))
                for each in viewing.faces(claimed, actor=request.user)
            ],
            "minutes": exposure.note_activity(request.user),
        }
    return render(request, "matching/same_post.html", context)
