"""Finding out whom a draft should go to."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from cases.access import note_read
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted
from takedowns.access import notice_for
from takedowns.forms.office import RecipientForm
from takedowns.models import Lookup, Policy
from takedowns.notices import addressing
from takedowns.sites import directory, lookups, proposals
from takedowns.views.pages import ask, telling, under


@allow(Role.CASEWORKER)
def whom(request: StaffRequest, notice_id: UUID) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    finding = notice.findings.standing().first()
    if request.method == "POST" and finding:
        with telling(request):
            lookups.start(finding, actor=request.user)
        return redirect("takedowns:whom", notice_id)
    note_read("notice.viewed", notice.case, request.user, notice)
    context = {
        **under(request, notice.case, "notices"),
        "notice": notice,
        # Read before the proposals, so that a page which no longer waits shows every answer.
        "lookup": Lookup.objects.filter(finding=finding).first(),
        "proposals": proposals.proposals(notice),
        "may_ask": finding and Policy.current().ask_registries,
    }
    return render(request, "takedowns/whom.html", context)


@allow(Role.CASEWORKER)
def add_recipient(request: StaffRequest, notice_id: UUID, place: int) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    note_read("notice.viewed", notice.case, request.user, notice)
    offered = proposals.proposals(notice)
    proposal = offered[place] if place < len(offered) else offered[0]
    # A provider that is in the directory already gains this host, and is not added twice.
    known = directory.Directory().same_as(proposal.kind, proposal.name)
    initial = {name: getattr(known or proposal, name, "") for name in directory.FIELDS}
    initial["hosts"] = "\n".join(dict.fromkeys([*(known.hosts if known else []), proposal.host]))
    form = RecipientForm(
        posted(request), initial=initial | {"confirmed": bool(known and known.confirmed_by_id)}
    )

    def save() -> None:
        guessed = proposal.guessed and form.cleaned_data["email"] == proposal.email
        addressing.add_recipient(notice, known, form.cleaned_data | {"guessed": guessed}, actor=request.user)

    return ask(
        request,
        save,
        form=form,
        back=reverse("takedowns:notice", args=[notice_id]),
        heading=_("Add a recipient"),
        lead=_("The email address is a guess, and is labelled as one.") if proposal.guessed else "",
        button=_("Save, and use it for this notice"),
        help="notices",
        **under(request, notice.case, "notices"),
    )
