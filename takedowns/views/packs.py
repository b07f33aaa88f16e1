"""Evidence packs."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cases.access import case_for, read_case
from cases.views.pages import tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.vault import signing
from protection.web.forms import posted
from takedowns.access import pack_for
from takedowns.evidence.packs import archive, contents, permission
from takedowns.forms.office import PackForm
from takedowns.views.pages import ask, telling, under


@allow(Role.CASEWORKER)
def pack_list(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "packs")
    packs = [
        (pack, range(1, contents.count_parts(pack) + 1))
        for pack in case.packs.select_related("requested_by", "approved_by")
    ]
    return tab(request, case, "takedowns:packs", packs=packs, key_id=signing.installation_id())


@allow(Role.CASEWORKER)
def ask_for(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, form = case_for(request.user, case_id), PackForm(posted(request))
    return ask(
        request,
        lambda: permission.request(case, **form.cleaned_data, actor=request.user),
        form=form,
        back=reverse("takedowns:packs", args=[case_id]),
        heading=_("Ask for an evidence pack"),
        lead=_("A colleague on this case, or a supervisor, must then approve it."),
        button=_("Ask for approval"),
        help="findings",
        **under(request, case, "packs"),
    )


@allow(Role.CASEWORKER)
@require_POST
def act(request: StaffRequest, pack_id: UUID, action: Callable[..., object]) -> HttpResponse:
    pack = pack_for(request.user, pack_id)
    with telling(request):
        action(pack, actor=request.user)
    return redirect("takedowns:packs", pack.case_id)


@allow(Role.CASEWORKER, fresh=True)
def export(request: StaffRequest, pack_id: UUID, part: int) -> HttpResponse:
    return archive.build(pack_for(request.user, pack_id), part, actor=request.user).download()
