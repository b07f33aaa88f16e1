from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.models import Policy
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted
from protection.web.paging import page_of
from takedowns.forms.ledgers import LedgerAnswerForm, LedgerColumnsForm, LedgerUploadForm
from takedowns.ledgers import follow_ups, previews, uploads
from takedowns.ledgers.reading.columns import LedgerField
from takedowns.ledgers.reading.lines import LedgerLine
from takedowns.models import Ledger
from takedowns.views.pages import ask

_SHOWS: dict[str, tuple[Any, Callable[[LedgerLine], object]]] = {
    "all": (gettext_lazy("All rows"), lambda line: True),
    "left_out": (gettext_lazy("Not imported in full"), lambda line: line.is_left_out),
    "remarked": (gettext_lazy("To check"), lambda line: line.remarks),
    "marked": (gettext_lazy("May be a minor"), lambda line: line.minor),
}


def _address(ledger: Ledger) -> str:
    return reverse("takedowns:ledger", args=[ledger.pk])


@allow(Role.SUPERVISOR)
def upload(request: StaffRequest) -> HttpResponse:
    form = LedgerUploadForm(posted(request), request.FILES or None)
    return ask(
        request,
        lambda: redirect(_address(uploads.preview(form.content(), actor=request.user))),
        form=form,
        back=reverse("cases:list"),
        template="takedowns/ledgers/upload.html",
        page=page_of(request, Ledger.objects.select_related("uploaded_by").defer("layout"), 20),
    )


def _progress(request: StaffRequest, ledger: Ledger) -> HttpResponse:
    context = {
        "ledger": ledger,
        "failed": uploads.has_failed(ledger),
        "waiting": 0 if ledger.is_under_way else follow_ups.waiting().filter(past__ledger=ledger).count(),
    }
    return render(request, "takedowns/ledgers/progress.html", context)


@allow(Role.SUPERVISOR)
def detail(request: StaffRequest, ledger_id: UUID) -> HttpResponse:
    """The preview until it is confirmed, and then its progress."""
    ledger = uploads.ledger_for(request.user, ledger_id)
    if not ledger.is_previewed:
        return _progress(request, ledger)
    lines, layout = uploads.lines_for(ledger, actor=request.user), previews.layout_of(ledger)
    form = LedgerAnswerForm(posted(request), lines=lines, layout=layout, shown=ledger.lines_file)
    lists = {name: list(filter(fits, lines)) for name, (_label, fits) in _SHOWS.items()}
    show = request.GET["show"] if request.GET.get("show") in lists else "all"
    return ask(
        request,
        lambda: uploads.confirm(ledger, **form.cleaned_data, actor=request.user),
        form=form,
        back=_address(ledger),
        template="takedowns/ledgers/preview.html",
        ledger=ledger,
        counts=ledger.counts,
        layout=layout,
        used=[(heading, LedgerField(field).label) for heading, field in layout.columns.items() if field],
        unused=[heading for heading, field in layout.columns.items() if not field],
        policy=Policy.current(),
        show=show,
        shows=[(name, label, len(lists[name])) for name, (label, _fits) in _SHOWS.items()],
        page=page_of(request, lists[show]),
    )


@allow(Role.SUPERVISOR)
def columns(request: StaffRequest, ledger_id: UUID) -> HttpResponse:
    ledger = uploads.ledger_for(request.user, ledger_id)
    if not ledger.is_previewed:
        return redirect(_address(ledger))
    form = LedgerColumnsForm(posted(request), layout=uploads.layout_for(ledger, actor=request.user))
    return ask(
        request,
        lambda: uploads.correct(ledger, form.columns(), form.cleaned_data["date_order"], actor=request.user),
        form=form,
        back=_address(ledger),
        template="takedowns/ledgers/columns.html",
    )


@allow(Role.SUPERVISOR)
def discard(request: StaffRequest, ledger_id: UUID) -> HttpResponse:
    ledger = uploads.ledger_for(request.user, ledger_id)
    return ask(
        request,
        lambda: uploads.discard(ledger, actor=request.user),
        back=_address(ledger),
        heading=_("Discard this ledger"),
        lead=_(
            "The uploaded file and its preview are destroyed, and an import that is under way stops. "
            "What has been imported stays, and uploading the file again adds the rest."
        ),
        button=_("Discard this ledger"),
        danger=True,
        help="moving-in",
    )


urlpatterns = [
    path("ledgers/", upload, name="ledgers"),
    path("ledgers/<uuid:ledger_id>/", detail, name="ledger"),
    path("ledgers/<uuid:ledger_id>/columns/", columns, name="ledger_columns"),
    path("ledgers/<uuid:ledger_id>/discard/", discard, name="discard_ledger"),
]
