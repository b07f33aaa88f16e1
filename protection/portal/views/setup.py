"""The settings page, and the checklist's own steps."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.portal import checklist, frame
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on

SECTIONS = [
    (
        gettext_lazy("People"),
        [
            ("staff:list", gettext_lazy("Staff accounts")),
            ("organisation:edit", gettext_lazy("The organisation")),
        ],
    ),
    (
        gettext_lazy("The work"),
        [
            ("cases:settings", gettext_lazy("Intake and retention")),
            ("cases:consent_texts", gettext_lazy("Consent texts")),
            ("cases:threat_checklist", gettext_lazy("Checklist for threats")),
            ("matching:settings", gettext_lazy("Search and review")),
            ("takedowns:templates", gettext_lazy("Notice templates")),
            ("takedowns:settings", gettext_lazy("Notices and rechecks")),
            ("organisation:texts", gettext_lazy("Saved texts")),
        ],
    ),
    (
        gettext_lazy("The system"),
        [
            ("operations:overview", gettext_lazy("Operations")),
            ("portal:dead_letters", gettext_lazy("Failed jobs")),
            ("operations:webhooks", gettext_lazy("Webhooks")),
            ("portal:key_copy", gettext_lazy("Test a copy of the master key")),
            ("portal:api_reference", gettext_lazy("API reference")),
        ],
    ),
]

_ABOUT = {
    "staff:list": gettext_lazy("Who may sign in, and with which roles"),
    "organisation:edit": gettext_lazy("The name and address on notices and on the public form"),
    "organisation:texts": gettext_lazy("What staff often write to clients and to recipients"),
    "cases:settings": gettext_lazy("Who is on duty, what clients are told, and how long data is kept"),
    "cases:consent_texts": gettext_lazy("What clients agree to, in each language"),
    "cases:threat_checklist": gettext_lazy("What a threatened client is advised to do"),
    "matching:settings": gettext_lazy("How faces are compared, and how much staff may look at"),
    "takedowns:templates": gettext_lazy("The words of each route’s letter"),
    "takedowns:settings": gettext_lazy("When to follow up, sending by mail, and timestamps"),
    "operations:overview": gettext_lazy("Whether the search and the workers are running"),
    "portal:dead_letters": gettext_lazy("Background work that kept failing"),
    "operations:webhooks": gettext_lazy("Other systems that are told of events"),
    "portal:key_copy": gettext_lazy("Whether the copy would open the cases and the backups"),
    "portal:api_reference": gettext_lazy("For scripts"),
}


@allow(Role.ADMIN, Role.SUPERVISOR)
def index(request: StaffRequest) -> HttpResponse:
    about = {reverse(name): text for name, text in _ABOUT.items()}
    sections = [
        (title, [(link, about[link.url]) for link in links])
        for title, entries in SECTIONS
        if (links := frame.links_for(request, entries))
    ]
    return render(request, "portal/settings.html", {"sections": sections})


class KeyCopy(forms.Form):
    key = forms.CharField(
        label=gettext_lazy("Your copy of the key"),
        help_text=gettext_lazy("Paste or type it from the copy, not from the server. It is not stored."),
        # Not a password box, which the browser would offer to remember.
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )


@allow(Role.ADMIN)
def key_copy(request: StaffRequest) -> HttpResponse:
    form = KeyCopy(posted(request))
    if form.is_valid():
        with refusals_on(form, "key"):
            checklist.check_key_copy(form.cleaned_data["key"], actor=request.user)
            messages.success(request, _("The copy is right. Keep it safe, and apart from the backups."))
            return redirect("portal:today")
    place = "PROTECTION_MASTER_KEY" if settings.MASTER_KEY else settings.MASTER_KEY_FILE
    page = {
        "heading": _("Test a copy of the master key"),
        "button": _("Test the copy"),
        "back": reverse("portal:settings"),
        "back_label": _("Settings"),
        "help": "admin",
    }
    return render(request, "portal/key_copy.html", {"form": form, "place": place, **page})
