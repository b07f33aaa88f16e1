"""The templates, and the admin's choices."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from takedowns import policy
from takedowns.forms.notices import language_name
from takedowns.forms.office import PolicyForm, TemplateForm
from takedowns.letters import composition, templates
from takedowns.models import Policy
from takedowns.routes import ROUTES
from takedowns.views.pages import ask


def _title(name: str) -> str:
    return str(ROUTES[name].title) if name in ROUTES else _("Opening sentences for reminders and later steps")


@allow(Role.SUPERVISOR, Role.ADMIN)
def template_list(request: StaffRequest) -> HttpResponse:
    library = templates.Library()
    rows = [
        (
            name,
            _title(name),
            [(c, language_name(c), (name, c) in library.own) for c in library.languages(name)],
        )
        for name in templates.NAMES
    ]
    return render(request, "takedowns/templates.html", {"rows": rows})


@allow(Role.SUPERVISOR, Role.ADMIN)
def template(request: StaffRequest, name: str, language: str = "") -> HttpResponse:
    """With no language, it adds one."""
    library = templates.Library()
    if name not in templates.NAMES or language not in ("", *library.languages(name)):
        raise Http404
    if "reset" in request.POST:
        templates.reset(name, language, actor=request.user)
        is_back = templates.is_built_in(name, language)
        messages.success(
            request, _("The built-in text is back.") if is_back else _("The language was removed.")
        )
        return redirect("takedowns:templates")
    text = library.text(name, language)
    form = TemplateForm(posted(request), initial={"language": language, "text": text})
    if language:
        form.fields["language"].disabled, form.fields["language"].widget = True, forms.HiddenInput()
    sample = "" if form.is_bound else composition.sample(name, language or "en", text)
    if form.is_valid():
        with refusals_on(form):
            if not language:
                templates.require_new(name, form.cleaned_data["language"])
            templates.check(name, **form.cleaned_data)
            sample = composition.sample(name, form.cleaned_data["language"], form.cleaned_data["text"])
            if "save" in request.POST:
                store = templates.save if language else templates.add
                store(name, **form.cleaned_data, actor=request.user)
                messages.success(
                    request, _("Saved. Drafts use it at once; approved notices stay as they are.")
                )
                return redirect("takedowns:templates")
    values, conditions = templates.vocabulary(name)
    context = {
        "title": _title(name),
        "language_name": language and language_name(language),
        "form": form,
        "sample": sample,
        "values": [f"{{{{{value}}}}}" for value in values],
        "conditions": conditions,
        "is_own": (name, language) in library.own,
        "is_built_in": templates.is_built_in(name, language),
    }
    return render(request, "takedowns/template.html", context)


@allow(Role.ADMIN)
def settings(request: StaffRequest) -> HttpResponse:
    form = PolicyForm(posted(request), initial=vars(Policy.current()))
    return ask(
        request,
        lambda: policy.change(**form.cleaned_data, actor=request.user),
        form=form,
        back=reverse("portal:settings"),
        back_label=_("Settings"),
        done=_("Saved."),
        heading=_("Notices and rechecks"),
        button=_("Save"),
        help="admin",
    )
