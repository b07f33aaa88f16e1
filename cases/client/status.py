"""The client's own page. It shows counts and progress: never an image, a URL or the client's name."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cases import hooks
from cases.access import note_read
from cases.casework import client_urls, codes, conversation
from cases.client import progress, unsent, visit
from cases.client.visit import ask, page, public, with_case
from cases.consent import consents
from cases.forms.client import MoreAddressesForm, ReceiptForm
from cases.forms.links import readable
from cases.forms.shared import MessageForm, PhotosForm
from cases.identity import photos
from cases.models import Case, CaseState, ConsentKind
from cases.neutral_mail import sender, subscription
from cases.threats import checklist, record
from protection.audit.chain import Actor
from protection.web.forms import posted
from protection.web.paging import page_of
from protection.web.security import ratelimit

# Room for shaking hands, and none for guessing.
CODE_TRIES = 10
CODE_SECONDS = 600


def _sign_in(request: HttpRequest) -> HttpResponse:
    form = ReceiptForm(request.POST if "code" in request.POST else None)
    if form.is_valid():
        ratelimit.check(request, "receipt", CODE_TRIES, CODE_SECONDS)
        if case := codes.case_with_receipt(form.cleaned_data["code"]):
            visit.open_case(request, case)
            if interrupted := unsent.page_for(request, case.receipt_hash):
                messages.warning(
                    request, _("This has not been sent yet. Check it, then press the button again.")
                )
                return redirect(interrupted)
            return redirect("client:status")
        form.add_error("code", _("This code does not open anything. Check the digits and try again."))
    return page(request, "code", form=form)


@public
def status(request: HttpRequest) -> HttpResponse:
    case = visit.case_of(request)
    if case is None or "code" in request.POST:
        return _sign_in(request)
    request.session.pop(visit.RECEIPT, None)
    note_read("status.viewed", case, Actor.CLIENT)
    return page(
        request,
        "status",
        case=case,
        progress=progress.describe(case),
        figures=[figure for figures in hooks.summary(case) for figure in figures],
        unread=conversation.unread(case, Actor.CLIENT).count(),
        renewable=case.is_open and consents.wants_renewal(case),
        searches=case.has_consent(ConsentKind.SEARCH),
        advice=checklist.steps() if case.is_open and record.ongoing(case) else [],
        offers_mail=subscription.current(case) or (case.state != CaseState.WITHDRAWN and sender.is_ready()),
    )


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    visit.forget(request)
    return redirect("client:status")


@with_case
def talk(request: HttpRequest, case: Case) -> HttpResponse:
    form = MessageForm(posted(request))
    if form.is_valid():
        conversation.send(case, form.cleaned_data["text"], actor=Actor.CLIENT)
        messages.success(request, _("Your message has been sent. Our reply will appear here."))
        return redirect("client:messages")
    conversation.mark_read(case, Actor.CLIENT)
    note_read("status.viewed", case, Actor.CLIENT, part="messages")
    return page(request, "messages", form=form, page=page_of(request, case.messages.reverse()))


@with_case
def add_addresses(request: HttpRequest, case: Case) -> HttpResponse:
    if request.POST.get("adult") == "no":
        return redirect("client:address_under_18")
    form = MoreAddressesForm(posted(request))

    def add() -> HttpResponse:
        urls = form.cleaned_data["urls"]
        client_urls.add(case, urls, actor=Actor.CLIENT)
        # Only in the answer to the form itself, so that no page that can be opened later shows them.
        return page(request, "addresses_added", understood=list(map(readable, urls)))

    return ask(request, add, "", form=form, heading=_("Tell us about an address"), button=_("Send"))


@with_case
def add_photos(request: HttpRequest, case: Case) -> HttpResponse:
    if not case.has_consent(ConsentKind.SEARCH):
        return redirect("client:give_search")
    form = PhotosForm(posted(request), request.FILES or None)
    if form.keep_each(partial(photos.add, case, actor=Actor.CLIENT)):
        messages.success(
            request, _("Thank you. We will confirm with you that the photos are yours before we use them.")
        )
        return redirect("client:my_photos")
    return page(request, "photos", form=form, photos=case.photos.filter(from_candidate=False))
