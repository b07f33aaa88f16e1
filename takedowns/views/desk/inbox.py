"""The list of mail, and mail that staff drop in as files."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from cases.access import read_case
from cases.views.pages import tab
from protection.audit import listings
from protection.core.refusals import Refused
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.paging import page_of
from takedowns.inbox import imap, listing, receiving, triage
from takedowns.inbox.listing import Tray
from takedowns.models import Mailbox
from takedowns.views.pages import chosen_ids, telling

# Each is parsed while the sender waits.
MAX_FILES = 50
_WITH = ("case", "notice__recipient")
_WITHOUT = ("notice__frozen", "notice__answers")


@allow(Role.CASEWORKER)
def inbox(request: StaffRequest) -> HttpResponse:
    if request.method == "POST":
        with telling(request):
            count = triage.clear_all(chosen_ids(request), actor=request.user)
            done = ngettext("%(count)d mail is done.", "%(count)d mails are done.", count)
            messages.success(request, done % {"count": count})
        return redirect(request.get_full_path())
    trays = [each for each in Tray if each != Tray.UNMATCHED or request.user.has_role(Role.SUPERVISOR)]
    tray = next((each for each in trays if each == request.GET.get("show")), Tray.NEW)
    page = page_of(request, listing.in_tray(request.user, tray).select_related(*_WITH).defer(*_WITHOUT))
    listings.record("inbox.listed", [mail.case_id for mail in page if mail.case_id], actor=request.user)
    mailbox = Mailbox.current() if imap.is_configured() else None
    context = {
        "tray": tray,
        "trays": [
            (each, each != Tray.DONE and listing.in_tray(request.user, each).count()) for each in trays
        ],
        "page": page,
        "rows": listing.shown(page),
        "mailbox": mailbox,
        "fault": mailbox and mailbox.fault and imap.MailboxFault(mailbox.fault).label,
    }
    return render(request, "takedowns/inbox/list.html", context)


@allow(Role.CASEWORKER)
def of_case(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "mail")
    page = page_of(request, case.mails.select_related("notice__recipient").defer(*_WITHOUT).reverse())
    return tab(request, case, "takedowns:mail_list", page=page, rows=listing.shown(page))


@allow(Role.CASEWORKER)
@require_POST
def add(request: StaffRequest) -> HttpResponse:
    """A file that is no mail holds up no other."""
    files, taken = request.FILES.getlist("file"), []
    if not 0 < len(files) <= MAX_FILES:
        messages.error(request, _("Choose from 1 to %(count)d mails.") % {"count": MAX_FILES})
        return redirect("takedowns:inbox")
    for place, file in enumerate(files, 1):
        try:
            taken.append(receiving.take(file.read(receiving.MAX_BYTES + 1), actor=request.user))
        except Refused as refusal:
            # Not by its name, which is often the mail's subject: messages are kept in the session.
            messages.error(
                request, _("File %(place)d: %(cause)s") % {"place": place, "cause": refusal.detail}
            )
    if taken:
        done = _("Mails taken in: %(count)d. Of those, waiting for a supervisor: %(unmatched)d.")
        unmatched = sum(mail.notice_id is None for mail in taken)
        messages.success(request, done % {"count": len(taken), "unmatched": unmatched})
    return redirect("takedowns:inbox")
