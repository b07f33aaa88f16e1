"""The intake form, one short step a page."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from cases.client import visit
from cases.client.visit import page, public
from cases.consent import wordings
from cases.forms import client as forms
from cases.forms.links import readable
from cases.forms.shared import PhotosForm
from cases.intake import drafts, submission
from cases.models import ConsentKind, Draft, Policy
from cases.threats import checklist
from protection.web.forms import posted
from protection.web.security import ratelimit

STEPS = ["intake", "situation", "addresses", "contact", "consents", "photos", "check"]
# Nobody needs more; a shelter's or a campus's shared address still gets through.
STARTS_AN_HOUR = 30
SUBMISSIONS_AN_HOUR = 10


def _step(view: Callable[[HttpRequest, Draft], HttpResponse]) -> visit.View:
    @public
    @wraps(view)
    def with_draft(request: HttpRequest) -> HttpResponse:
        if draft := visit.draft_of(request):
            return view(request, draft)
        if visit.recall(request, visit.RECEIPT):
            return redirect("client:receipt")
        if visit.case_of(request):
            messages.info(request, _("We have your form. You do not need to send it again."))
            return redirect("client:status")
        closed = _(
            "That form is no longer open. If you sent it, we have it, and your receipt code opens your page. "
            "A form that was not sent is deleted after two hours, for your safety."
        )
        messages.info(request, closed)
        return redirect("client:intake")

    return with_draft


def _steps(draft: Draft) -> list[str]:
    answers = drafts.answers(draft)
    skipped = {
        "addresses": answers.nothing_posted,
        "photos": answers.consents is not None and ConsentKind.SEARCH not in answers.consents,
    }
    return [step for step in STEPS if not skipped.get(step)]


def _show(
    request: HttpRequest, draft: Draft, step: str, template: str = "step", **context: Any
) -> HttpResponse:
    steps = _steps(draft)
    place = steps.index(step)
    back = reverse(f"client:{steps[place - 1]}")
    return page(
        request,
        template,
        number=place + 1,
        total=len(steps),
        back=back,
        answers=drafts.answers(draft),
        **context,
    )


def _onward(draft: Draft, step: str, **changes: Any) -> HttpResponse:
    drafts.update(draft, **changes)
    steps = _steps(draft)
    return redirect(f"client:{next(each for each in STEPS[STEPS.index(step) + 1 :] if each in steps)}")


@public
def start(request: HttpRequest) -> HttpResponse:
    draft = visit.draft_of(request)
    earlier = (
        {"adult": "yes", "minor_in_images": "some" if drafts.answers(draft).age_in_doubt else "no"}
        if draft
        else {}
    )
    form = forms.AgeForm(posted(request), initial=earlier)
    if request.POST.get("adult") == "no" or request.POST.get("minor_in_images") == "all":
        visit.forget(request)
        return redirect("client:under_18")
    if not form.is_valid():
        return page(request, "start", form=form, advice=checklist.steps())
    in_doubt = form.cleaned_data["minor_in_images"] == "some"
    if draft:
        drafts.update(draft, age_in_doubt=in_doubt)
    else:
        ratelimit.check(request, "intake-start", STARTS_AN_HOUR, visit.HOUR)
        visit.forget(request)
        visit.remember(request, visit.DRAFT, str(drafts.start(age_in_doubt=in_doubt).pk))
    return redirect("client:some_under_18" if in_doubt else "client:situation")


@public
def under_18(request: HttpRequest, onward: str = "") -> HttpResponse:
    return page(request, "under_18", onward=onward and reverse(onward))


@_step
def situation(request: HttpRequest, draft: Draft) -> HttpResponse:
    answers = drafts.answers(draft)
    chosen = {True: "yes", False: "no", None: None}[answers.threatened]
    earlier = {
        "story": answers.story,
        "threatened": forms.NOTHING_POSTED if answers.nothing_posted else chosen,
    }
    form = forms.SituationForm(posted(request), initial=earlier)
    if form.is_valid():
        answer, story = form.cleaned_data["threatened"], form.cleaned_data["story"]
        changes = {"threatened": answer != "no", "nothing_posted": answer == forms.NOTHING_POSTED}
        # Addresses from before they changed their answer would otherwise be sent unseen.
        dropped: dict[str, Any] = {"urls": []} if changes["nothing_posted"] else {}
        return _onward(draft, "situation", story=story, **changes, **dropped)
    return _show(request, draft, "situation", form=form, heading=_("What is happening?"))


@_step
def addresses(request: HttpRequest, draft: Draft) -> HttpResponse:
    if "addresses" not in _steps(draft):
        if request.POST.get("urls"):
            messages.warning(request, _("To give us addresses, first answer that something has been posted."))
        return redirect("client:situation")
    known = drafts.answers(draft).urls
    form = forms.AddressesForm(posted(request), initial={"urls": "\n".join(known)}, known=known)
    if form.is_valid():
        return _onward(draft, "addresses", **form.cleaned_data)
    lead = _("If you do not know, leave this empty. Please do not go searching: that is our job.")
    return _show(
        request, draft, "addresses", form=form, heading=_("Do you know where anything was posted?"), lead=lead
    )


@_step
def contact(request: HttpRequest, draft: Draft) -> HttpResponse:
    form = forms.ContactForm(posted(request), initial=asdict(drafts.answers(draft)))
    if form.is_valid():
        return _onward(draft, "contact", **{"mail_to": ""} | form.cleaned_data)
    return _show(request, draft, "contact", form=form, heading=_("Staying in touch"))


@_step
def consents(request: HttpRequest, draft: Draft) -> HttpResponse:
    answers = drafts.answers(draft)
    earlier = {**dict.fromkeys(answers.consents or (), True), "signature": answers.signature}
    form = forms.ConsentsForm(posted(request), initial=earlier, language=get_language())
    if form.is_valid():
        signed = {
            "signature": form.cleaned_data["signature"],
            "authority_wording": form.wording(wordings.AUTHORITY).pk,
        }
        return _onward(draft, "consents", consents=form.agreed(), **signed)
    lead = _(
        "Tick only what you want. Each lasts %(days)d days, and you can change your mind at any time. "
        "Removing what you already know of needs no search and no photos."
    ) % {"days": Policy.current().consent_days}
    return _show(request, draft, "consents", form=form, heading=_("What may we do for you?"), lead=lead)


@_step
def photos(request: HttpRequest, draft: Draft) -> HttpResponse:
    if ConsentKind.SEARCH not in (drafts.answers(draft).consents or ()):
        return redirect("client:consents")
    if "remove" in request.POST:
        drafts.remove_photos(draft)
        return redirect("client:photos")
    form = PhotosForm(posted(request), request.FILES or None)
    form.fields["photos"].required = False
    if form.keep_each(partial(drafts.add_photo, draft)):
        return redirect("client:photos" if "more" in request.POST else "client:check")
    return _show(request, draft, "photos", "step_photos", form=form)


@_step
def check(request: HttpRequest, draft: Draft) -> HttpResponse:
    answers = drafts.answers(draft)
    answered = {
        "situation": answers.threatened is not None,
        "contact": answers.reach,
        "consents": answers.consents is not None,
    }
    if skipped := [step for step, answer in answered.items() if not answer]:
        return redirect(f"client:{skipped[0]}")
    if request.method == "POST":
        ratelimit.check(request, "intake", SUBMISSIONS_AN_HOUR, visit.HOUR)
        case, code = submission.submit(draft, get_language())
        visit.remember(request, visit.RECEIPT, code)
        visit.remember(request, visit.CASE, case.receipt_hash)
        return redirect("client:receipt")
    agreed = [kind.label for kind in ConsentKind if kind in (answers.consents or ())]
    reach = submission.WAYS_TO_REACH[answers.reach]
    shown = {"agreed": agreed, "reach": reach, "understood": list(map(readable, answers.urls))}
    return _show(request, draft, "check", "check", with_photos="photos" in _steps(draft), **shown)


@public
def receipt(request: HttpRequest) -> HttpResponse:
    code = visit.recall(request, visit.RECEIPT)
    if code is None:
        return redirect("client:status")
    address = request.build_absolute_uri(reverse("client:status"))
    return page(request, "receipt", code=code, address=address, advice=checklist.steps())
