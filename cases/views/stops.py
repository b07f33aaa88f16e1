"""The client's held-back addresses, and items that may show a minor."""

from functools import partial
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from cases import hooks, minors
from cases.access import case_for, read_case
from cases.casework import client_urls, policy
from cases.forms.staff import AgeEvidenceForm, ChoiceOfRowsForm, ReferralForm
from cases.models import MinorStop
from cases.views import frame
from cases.views.pages import ask
from protection.core.refusals import Refused
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted

# Django refuses a form of over 1,000 fields. The rest appear as these are dealt with.
ADDRESSES_A_PAGE = 200


@allow(Role.CASEWORKER)
def waiting_addresses(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, form = read_case(request.user, case_id, "addresses"), ChoiceOfRowsForm(posted(request))

    def act() -> None:
        decide = client_urls.DECISIONS.get(request.POST.get("decision", ""))
        if not decide or not form.cleaned_data["chosen"]:
            raise Refused("nothing_chosen", _("Tick at least one address."))
        decide(case, form.cleaned_data["chosen"], actor=request.user)

    return ask(
        request,
        case,
        act,
        form=form,
        on_record=True,
        template="addresses",
        heading=_("The client’s addresses"),
        addresses=client_urls.waiting(case)[:ADDRESSES_A_PAGE],
    )


@allow(Role.CASEWORKER)
def stops(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "stops")
    rows = case.minor_stops.select_related("stopped_by", "lift_proposed_by", "lifted_by")
    context = {
        **frame.context(request, case, "cases:detail"),
        "heading": _("Possible minors"),
        "back": reverse("cases:detail", args=[case.pk]),
        "help": "stops",
        "stops": [_listed(stop, request.user) for stop in rows],
        "from_elsewhere": sum(hooks.stopped_from_elsewhere(case)),
    }
    return render(request, "cases/stops.html", context | policy.public_texts(get_language()))


def _listed(stop: MinorStop, reader: Staff) -> dict[str, object]:
    urls = minors.hotline_list(stop, reader)
    later = set(stop.urls[len(stop.urls) - stop.unreported :])
    return {
        "stop": stop,
        "urls": [url for url in urls if url not in later],
        "later": [url for url in urls if url in later],
        "shown": len(urls),
        "withheld": len(stop.urls) - len(urls),
    }


@allow(Role.CASEWORKER)
def refer(request: StaffRequest, case_id: UUID, stop_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    stop = get_object_or_404(case.minor_stops, pk=stop_id)
    # The list was read on the page before this one, whose link says how long it was.
    shown = request.GET.get("shown", "")
    form = ReferralForm(posted(request), initial={"shown": shown if shown.isdecimal() else None})
    return ask(
        request,
        case,
        lambda: minors.refer(stop, **form.cleaned_data, actor=request.user),
        form=form,
        back="stops",
        under="detail",
        help="stops",
        heading=_("Record the report"),
        button=_("Save"),
    )


@allow(Role.CASEWORKER)
def propose_lift(request: StaffRequest, case_id: UUID, stop_id: UUID) -> HttpResponse:
    case, form = case_for(request.user, case_id), AgeEvidenceForm(posted(request))
    stop = get_object_or_404(case.minor_stops, pk=stop_id)
    return ask(
        request,
        case,
        lambda: minors.propose_lift(stop, **form.cleaned_data, actor=request.user),
        form=form,
        back="stops",
        under="detail",
        help="stops",
        heading=_("Record evidence of age"),
        lead=_("The stop stays until a different supervisor has read this and lifted it."),
        button=_("Save"),
    )


@allow(Role.SUPERVISOR)
def lift(request: StaffRequest, case_id: UUID, stop_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "stops")
    stop = get_object_or_404(case.minor_stops, pk=stop_id)
    return ask(
        request,
        case,
        partial(minors.lift, stop, actor=request.user),
        back="stops",
        under="detail",
        help="stops",
        on_record=True,
        heading=_("Lift the stop"),
        lead=_("Lift it only if this evidence leaves you in no doubt."),
        quoted=stop.age_evidence,
        button=_("Lift the stop"),
        danger=True,
    )
