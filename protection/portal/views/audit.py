from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from protection import tables
from protection.audit import chain as audit
from protection.audit import checkpoints
from protection.audit.models import Entry
from protection.portal import audit_search
from protection.staff.guard import StaffRequest, allow
from protection.staff.roles import Role
from protection.web import downloads
from protection.web.paging import page_of


@allow(Role.AUDITOR)
def log(request: StaffRequest) -> HttpResponse:
    search = audit_search.Filter(request.GET)
    page = page_of(request, search.entries())
    context = {
        "form": search,
        "page": page,
        "lines": audit_search.lines(page, search.names),
        "actions": Entry.objects.order_by("action").values_list("action", flat=True).distinct(),
    }
    return render(request, "portal/audit.html", context)


@allow(Role.AUDITOR, fresh=True)
def export(request: StaffRequest) -> HttpResponse:
    data = audit_search.export(audit_search.Filter(request.GET), actor=request.user)
    return downloads.attachment(data, f"audit-{timezone.localdate()}.csv", tables.CSV_TYPE)


@allow(Role.AUDITOR)
def checkpoint(request: StaffRequest) -> HttpResponse:
    audit.record("audit.checkpoint_taken", actor=request.user)
    name = f"audit-checkpoint-{timezone.localdate()}.json"
    return downloads.attachment(checkpoints.make(), name, "application/json")
