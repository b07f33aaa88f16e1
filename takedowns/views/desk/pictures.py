"""A case's bare pages: the files that they show, and those whose files have all gone."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy, ngettext

from cases.access import case_for
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import routes
from protection.web.downloads import data_uri
from protection.web.paging import page_of
from takedowns.findings.own_media import decisions, ranking
from takedowns.models import Reason, SuggestedMedia
from takedowns.models.desk.suggested_media import Resemblance
from takedowns.views.desk.scope import DeskScope
from takedowns.views.pages import STOP_QUESTION, ask, chosen_ids, telling, under

# With the form's other fields, fewer than the thousand that Django reads.
TILES_A_PAGE = 900
_NOTES = {
    "other_faces": gettext_lazy("Somebody else’s face"),
    "not_compared": gettext_lazy("Face not compared yet"),
    "repeats": gettext_lazy("On many of the site’s pages"),
    "teaser": gettext_lazy("Leads to another page"),
}
_MATCHES: dict[int, object] = {
    Resemblance.FACE: gettext_lazy("The client’s face"),
    Resemblance.COPY: gettext_lazy("A watched picture"),
}


def _tiles(listed: list[ranking.RankedMedia]) -> list[dict[str, object]]:
    thumbnails = SuggestedMedia.objects.only("case", "thumbnail").in_bulk([each.row.pk for each in listed])
    return [
        {
            "id": each.row.pk,
            "likely": each.likely,
            "image": data_uri(row.thumbnail) if row.thumbnail else "",
            "form": each.row.form,
            "host": each.row.finding.host,
            "address": each.row.url,
            "note": _NOTES.get(each.doubt) or _MATCHES.get(each.row.resemblance, ""),
            "pick_url": routes.address("takedowns:pick", each.row.finding_id),
            "minor_url": routes.address("takedowns:suggested_minor", each.row.case_id, each.row.pk),
        }
        for each in listed
        if (row := thumbnails.get(each.row.pk))
    ]


@allow(Role.CASEWORKER)
def pictures(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    scope = DeskScope(request, case, "pictures")
    if request.method == "POST":
        chosen = set(chosen_ids(request))
        # One that a stop or a retraction has taken away meanwhile must not undo the rest.
        shown = set(
            case.suggested_media.filter(pk__in=chosen_ids(request, "shown")).values_list("pk", flat=True)
        )
        with telling(request):
            count = len(decisions.decide(case, chosen & shown, shown - chosen, actor=request.user))
            done = ngettext(
                "%(count)d file was picked, and is being checked.",
                "%(count)d files were picked, and are being checked.",
                count,
            )
            messages.success(request, done % {"count": count})
        return redirect(request.path if ranking.ranked(case) else scope.next_url)
    checking = (
        case.findings.standing().filter(reason=Reason.UNCHECKED, media_key="", due_at__isnull=False).count()
    )
    is_waiting = checking and "now" not in request.GET
    page = page_of(request, [] if is_waiting else ranking.ranked(case), TILES_A_PAGE)
    return scope.render(page=page, tiles=_tiles(list(page)), checking=checking, is_waiting=is_waiting)


@allow(Role.CASEWORKER)
def minor(request: StaffRequest, case_id: UUID, suggestion_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    row = get_object_or_404(case.suggested_media, pk=suggestion_id)
    return ask(
        request,
        lambda: redirect("cases:stops", decisions.stop_as_minor(row, actor=request.user).case_id),
        back=reverse("takedowns:pictures", args=[case_id]),
        **STOP_QUESTION,
        **under(request, case, "sites"),
    )


@allow(Role.CASEWORKER)
def emptied(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    if request.method == "POST":
        with telling(request):
            count = decisions.confirm_removed(case, chosen_ids(request), actor=request.user)
            done = ngettext(
                "%(count)d page was recorded as removed.", "%(count)d pages were recorded as removed.", count
            )
            messages.success(request, done % {"count": count})
        return redirect(request.path)
    rows = decisions.probably_removed(case.findings.defer("memory")).order_by("site_key", "created_at", "pk")
    return DeskScope(request, case, "emptied").render(page=page_of(request, rows, TILES_A_PAGE))
