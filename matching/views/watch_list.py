"""A supervisor goes through the pictures and hashes that a colleague put on a watch list."""

from dataclasses import dataclass, field
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from cases.access import read_case
from cases.forms.staff import ChoiceOfRowsForm
from cases.models import Case
from cases.views import frame
from matching.models import Watched
from matching.watchlist import approval
from protection.core.refusals import Refused
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, submit

# Django refuses a form of over 1,000 fields. The rest appear as these are dealt with.
ROWS_A_PAGE = 500


@dataclass
class Row:
    """One picked picture, or all the hashes of one import."""

    first: Watched
    ids: list[UUID] = field(default_factory=list)


def _rows(case: Case) -> list[Row]:
    rows: dict[object, Row] = {}
    waiting = case.watched.to_approve().select_related("added_by").defer("frames", "keypoints")
    for entry in waiting.order_by("added_at", "pk"):
        # The first release noted neither who imported a hash nor which came in together.
        together = (entry.added_by_id, entry.added_at) if entry.added_by_id else None
        rows.setdefault(entry.origin or together, Row(entry)).ids.append(entry.pk)
    return list(rows.values())


@allow(Role.SUPERVISOR)
def approve(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, form = read_case(request.user, case_id, "search"), ChoiceOfRowsForm(posted(request))
    rows = _rows(case)

    def act() -> None:
        ticked = set(form.cleaned_data["chosen"])
        if not ticked:
            raise Refused("nothing_chosen", _("Tick at least one row first."))
        ids = [pk for row in rows if row.first.pk in ticked for pk in row.ids]
        if "decline" in request.POST:
            count = approval.decline(case, ids, actor=request.user)
            text = ngettext(
                "%(count)d entry was left out of the search.",
                "%(count)d entries were left out of the search.",
                count,
            )
        else:
            count = approval.approve(case, ids, actor=request.user)
            text = ngettext(
                "%(count)d entry was approved for the search.",
                "%(count)d entries were approved for the search.",
                count,
            )
        messages.success(request, text % {"count": count})

    def then() -> str:
        return request.path if case.watched.to_approve().exists() else reverse("cases:detail", args=[case.pk])

    candidates = case.candidates.filter(pk__in=case.watched.to_approve().values("origin"))
    context = {
        **frame.context(request, case, "matching:search"),
        "form": form,
        "rows": rows[:ROWS_A_PAGE],
        "candidates": set(candidates.values_list("pk", flat=True)),
    }
    return submit(request, form, act, then=then) or render(request, "matching/approve_watched.html", context)
