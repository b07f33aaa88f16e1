"""The sites of a person's cases, and the page of each."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from protection.audit import listings
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import routes
from protection.web.forms import posted, submit
from protection.web.paging import page_of
from takedowns.contacts import listing, search
from takedowns.findings import moves
from takedowns.forms.desk import SiteProfileForm
from takedowns.models import Holder
from takedowns.models.desk.sites import site_id as site_id_of
from takedowns.reports import site_summary
from takedowns.sites import profiles
from takedowns.views.desk.contacts import confirm_chosen
from takedowns.views.desk.scope import DeskScope
from takedowns.views.pages import telling

_BUTTONS = {"move", "read_again", "confirm"}


@allow(Role.CASEWORKER)
def site_list(request: StaffRequest) -> HttpResponse:
    page = page_of(request, site_summary.totals(request.user))
    rows = [(each, routes.address("takedowns:site", site_id_of(each.key))) for each in page]
    return DeskScope(request, None, "sites").render(page=page, rows=rows)


def _act(request: StaffRequest, key: str) -> None:
    if "confirm" in request.POST:
        confirm_chosen(request)
    elif "read_again" in request.POST:
        with telling(request, _("The site’s pages are being read again.")):
            search.read_again(key, actor=request.user)
    else:
        with telling(request):
            count = moves.apply(key, actor=request.user)
            done = ngettext(
                "%(count)d finding has the new address.", "%(count)d findings have the new address.", count
            )
            messages.success(request, done % {"count": count})


@allow(Role.CASEWORKER)
def site(request: StaffRequest, site_id: UUID) -> HttpResponse:
    key = site_summary.key_for(request.user, site_id)
    rows = Holder.objects.visible_to(request.user).standing().filter(site_key=key)
    if _BUTTONS & request.POST.keys():
        _act(request, key)
        return redirect(request.path if rows.exists() else "takedowns:all_sites")
    form = SiteProfileForm(posted(request), profiles.of(key))

    def save() -> None:
        profiles.save(key, **form.cleaned_data, actor=request.user)

    if answer := submit(request, form, save, then=lambda: request.path, done=_("Saved.")):
        return answer
    page = page_of(request, site_summary.outstanding(rows))
    listings.record("worklist.viewed", [each.case.pk for each in page], actor=request.user)
    context = {
        "site": next(iter(listing.sites(rows)), None),
        "key": key,
        "form": form,
        "page": page,
        "worked": site_summary.what_worked(rows),
        "moved": moves.noticed(key, request.user),
    }
    return render(request, "takedowns/desk/site.html", context)
