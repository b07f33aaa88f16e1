"""Fields and forms that staff and clients both use."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from cases.casework.notes import MAX_LINE, MAX_TEXT
from cases.consent import wordings
from cases.models import ConsentKind, ConsentText
from protection.core.refusals import Refused

# Each costs a sandboxed decode while the sender waits.
MAX_FILES_AT_ONCE = 10


class Line(forms.CharField):
    """The browser must not offer it later to somebody else."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_LINE, widget=forms.TextInput({"autocomplete": "off"}), **options)


class Text(forms.CharField):
    def __init__(self, *, rows: int = 4, max_length: int = MAX_TEXT, **options: Any) -> None:
        # Some browsers send what is typed to a spelling service.
        widget = forms.Textarea({"rows": rows, "autocomplete": "off", "spellcheck": "false"})
        super().__init__(max_length=max_length, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Radios(forms.ChoiceField):
    widget = forms.RadioSelect
    default_error_messages = {"required": _("Please choose an answer.")}


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class Uploads(forms.Field):
    widget = _SeveralFiles({"accept": "image/*"})

    def validate(self, value: Any) -> None:
        super().validate(value)
        if len(value or ()) > MAX_FILES_AT_ONCE:
            raise forms.ValidationError(
                _("Choose up to %(count)d photos at a time.") % {"count": MAX_FILES_AT_ONCE}
            )


class PhotosForm(forms.Form):
    photos = Uploads(
        label=_("Photos of the face"),
        help_text=_("JPEG, PNG, HEIC or WebP, up to 30 MB each. Location and camera details are removed."),
        error_messages={"required": _("Choose at least one photo.")},
    )

    def keep_each(self, keep: Callable[[bytes], object]) -> bool:
        """One bad file does not cost the others. Returns whether all were kept."""
        for upload in self.cleaned_data["photos"] if self.is_valid() else ():
            try:
                keep(upload.read())
            except Refused as refusal:
                self.add_error("photos", f"{upload.name}: {refusal.detail}")
        return self.is_valid()


class WordingForm(forms.Form):
    """Carries the id of each text that it shows, so that the record holds what was really read."""

    def __init__(self, *args: Any, language: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self.language = language

    def show(self, kind: str) -> str:
        known = ConsentText.objects.filter(kind=kind)
        field = forms.ModelChoiceField(
            known, widget=forms.HiddenInput, initial=wordings.current(kind, self.language)
        )
        self.fields[f"{kind}_wording"] = field
        try:
            sent = field.clean(self.data.get(f"{kind}_wording"))
        except forms.ValidationError:
            sent = None
        return (sent or field.initial).text

    def wording(self, kind: str) -> ConsentText:
        return self.cleaned_data[f"{kind}_wording"]


class ConsentForm(WordingForm):
    def __init__(self, *args: Any, kind: ConsentKind, label: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self.text = self.show(kind)
        self.fields["agreed"] = forms.BooleanField(label=label)


class SignatureForm(WordingForm):
    signature = Line(label=_("Type your name to sign"))

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.text = self.show(wordings.AUTHORITY)


class MessageForm(forms.Form):
    text = Text(label=_("Your message"))
