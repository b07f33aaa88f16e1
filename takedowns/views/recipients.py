"""The directory."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _

from protection.documents import tables
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import routes
from protection.web.forms import posted
from protection.web.paging import page_of
from takedowns.access import notice_for
from takedowns.forms.office import DirectoryFileForm, RecipientFilterForm, RecipientForm
from takedowns.models import Recipient, TrackRecord
from takedowns.sites import directory, directory_files
from takedowns.sites.replies import bounces
from takedowns.views.pages import ask, under


@allow(Role.CASEWORKER)
def recipient_list(request: StaffRequest) -> HttpResponse:
    form = RecipientFilterForm(request.GET)
    chosen = form.cleaned_data if form.is_valid() else {}
    page = page_of(request, directory.Directory().search(chosen.get("q", ""), chosen.get("kind", "")))
    records = TrackRecord.objects.in_bulk([each.pk for each in page])
    rows = [(each, routes.address("takedowns:recipient", each.pk), records.get(each.pk)) for each in page]
    context = {"form": form, "page": page, "rows": rows, "filtered": any(chosen.values())}
    return render(request, "takedowns/recipients.html", context)


@allow(Role.CASEWORKER)
def edit(
    request: StaffRequest, recipient_id: UUID | None = None, notice_id: UUID | None = None
) -> HttpResponse:
    """From a notice, it is that notice's recipient, and leads back there."""
    notice = notice_for(request.user, notice_id) if notice_id else None
    recipient_id = notice.recipient_id if notice else recipient_id
    frame = under(request, notice.case, "notices") if notice else {"template": "form_page.html"}
    recipient = get_object_or_404(Recipient, pk=recipient_id) if recipient_id or notice_id else None
    initial = {name: getattr(recipient, name) for name in directory.FIELDS} if recipient else {}
    form = RecipientForm(posted(request), initial=initial | {"hosts": "\n".join(initial.get("hosts", []))})
    return ask(
        request,
        lambda: directory.save(recipient, **form.cleaned_data, actor=request.user),
        form=form,
        back=reverse("takedowns:notice", args=[notice_id]) if notice_id else reverse("takedowns:recipients"),
        done=_("Saved."),
        **frame | {"template": "takedowns/recipient.html", "parent": frame["template"]},
        help="notices",
        recipient=recipient,
        heading=_("Edit the recipient") if recipient else _("Add a recipient"),
        button=_("Save"),
    )


@allow(Role.CASEWORKER)
def delete(request: StaffRequest, recipient_id: UUID) -> HttpResponse:
    recipient = get_object_or_404(Recipient, pk=recipient_id)
    return ask(
        request,
        lambda: directory.delete(recipient, actor=request.user),
        back=reverse("takedowns:recipients"),
        heading=_("Delete this recipient"),
        lead=_("“%(name)s” leaves the directory, and drafts that go to it lose their recipient.")
        % {"name": recipient.name},
        help="notices",
        button=_("Delete this recipient"),
        danger=True,
    )


@allow(Role.CASEWORKER)
def unconfirm(request: StaffRequest, recipient_id: UUID) -> HttpResponse:
    recipient = get_object_or_404(Recipient, pk=recipient_id)
    return ask(
        request,
        lambda: directory.withdraw_confirmation(recipient, actor=request.user),
        back=reverse("takedowns:recipient", args=[recipient_id]),
        heading=_("Withdraw the confirmation"),
        lead=_("Nothing is approved for “%(name)s” or sent to it until somebody confirms it again.")
        % {"name": recipient.name},
        help="notices",
        button=_("Withdraw the confirmation"),
        danger=True,
    )


@allow(Role.CASEWORKER)
def unmark(request: StaffRequest, recipient_id: UUID) -> HttpResponse:
    recipient = get_object_or_404(Recipient, pk=recipient_id)
    return ask(
        request,
        lambda: bounces.unmark(recipient, actor=request.user),
        back=reverse("takedowns:recipient", args=[recipient_id]),
        heading=_("Use this address again"),
        lead=_("Notices of every case can then be mailed to %(email)s again.") % {"email": recipient.email},
        help="inbox",
        button=_("Use this address again"),
    )


@allow(Role.CASEWORKER)
def import_file(request: StaffRequest) -> HttpResponse:
    form = DirectoryFileForm(posted(request), request.FILES or None)

    def take() -> HttpResponse:
        data = form.cleaned_data["file"].read(tables.MAX_BYTES + 1)
        result = directory_files.import_file(data, actor=request.user)
        return render(request, "takedowns/recipients_imported.html", {"result": result})

    lead = _(
        "The first row names the columns: %(columns)s. Only the name is required. An export shows the layout."
    )
    return ask(
        request,
        take,
        form=form,
        back=reverse("takedowns:recipients"),
        back_label=_("Recipients"),
        heading=_("Import recipients"),
        lead=lead % {"columns": ", ".join(directory_files.COLUMNS)},
        button=_("Import recipients"),
        help="notices",
    )


@allow(Role.CASEWORKER, fresh=True)
def export(request: StaffRequest) -> HttpResponse:
    return directory_files.export(actor=request.user).download()
