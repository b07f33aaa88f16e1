"""The admin's settings for casework."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from cases.casework import policy
from cases.consent import wordings
from cases.forms.shared import Radios, Text
from cases.forms.staff import Caseworkers
from cases.models import Policy
from protection.web.editing import EditForm

# A slip of the finger must not erase cases overnight, nor keep them for ever.
LEAST_DAYS = 7
MOST_DAYS = 3650
_TEXT_LABELS = {
    "opening_hours": _("Opening hours"),
    "crisis_lines": _("Crisis lines"),
    "hotlines": _("Hotlines for images of anyone under 18"),
}


class _Days(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=LEAST_DAYS, max_value=MOST_DAYS, **options)


class PolicyForm(EditForm):
    consent_days = _Days(
        label=_("Days that a consent lasts"), help_text=_("It applies to consents given from now on.")
    )
    unverified_days = _Days(
        label=_("Days to keep unverified intakes"),
        help_text=_(
            "Intakes that nobody accepted, and photos that no identity check covered, are then erased."
        ),
    )
    closed_days = _Days(
        label=_("Days to keep closed and withdrawn cases"),
        help_text=_("A shorter period also applies to cases that have already ended."),
    )
    minors = Radios(
        label=_("Stored copies of an item that may show a minor"),
        help_text=_("Some countries forbid keeping them and others require it. Take local legal advice."),
        choices=[
            ("purge", _("Purge: destroy them at once")),
            ("seal", _("Seal: keep them, but let nobody open them")),
        ],
    )
    exit_url = forms.CharField(
        label=_("Where the quick exit leads"), max_length=200, validators=[URLValidator(["https", "http"])]
    )

    def __init__(self, *args: Any, current: Policy, **options: Any) -> None:
        super().__init__(*args, **options)
        self.current = current
        self.fields["on_duty"] = Caseworkers(
            label=_("On duty for new intakes"),
            help_text=_("They are assigned to each new intake. Supervisors always see them."),
            required=False,
        )
        self.initial = {
            **{name: getattr(current, name) for name in ("consent_days", "unverified_days", "closed_days")},
            "minors": "purge" if current.purge_minors else "seal",
            "exit_url": policy.exit_url(),
            "on_duty": list(current.on_duty.all()),
        }
        self.defaults = {"exit_url": policy.DEFAULT_EXIT_URL}
        for name, label in _TEXT_LABELS.items():
            for language, language_name in settings.LANGUAGES:
                key = f"{name}_{language}"
                self.defaults[key] = policy.default_text(name, language)
                self.fields[key] = Text(label=f"{label} ({language_name})", required=False, rows=5)
                self.initial[key] = current.texts.get(key) or self.defaults[key]

    def changed_policy(self) -> Policy:
        data = self.cleaned_data
        return Policy(
            pk=self.current.pk,
            wordings_reviewed_at=self.current.wordings_reviewed_at,
            consent_days=data["consent_days"],
            unverified_days=data["unverified_days"],
            closed_days=data["closed_days"],
            purge_minors=data["minors"] == "purge",
            # A text that was left alone follows later releases, which may correct a phone number.
            texts={
                key: data[key] for key, default in self.defaults.items() if data[key] not in ("", default)
            },
        )


class WordingsForm(EditForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.slots = {}
        for kind, title in wordings.TITLES.items():
            for language, language_name in settings.LANGUAGES:
                current = wordings.current(kind, language)
                self.slots[f"{kind}_{language}"] = (kind, language)
                self.fields[f"{kind}_{language}"] = Text(
                    label=f"{title} ({language_name})",
                    help_text=_("Version %(version)d") % {"version": current.version},
                    initial=current.text,
                )
