"""A question about an address that can be read in more than one way."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from django import forms
from django.utils.translation import gettext_lazy as _

_ESCAPED_LETTERS = re.compile(r"(?:%[89A-F][0-9A-F])+")
NONE = "none"


def readable(url: str) -> str:
    """With Japanese as letters, not escapes. Only for showing."""

    def letters(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return _ESCAPED_LETTERS.sub(letters, url)


class Readings(forms.MultipleChoiceField):
    """Gives the addresses that were ticked."""

    default_error_messages = {"required": _("Please choose an answer.")}

    def __init__(self, urls: Sequence[str], **options: Any) -> None:
        self._urls = urls
        choices = [
            *((str(place), readable(url)) for place, url in enumerate(urls)),
            (NONE, _("None of these")),
        ]
        super().__init__(
            choices=choices, widget=forms.CheckboxSelectMultiple({"class": "readings"}), **options
        )

    def clean(self, value: Any) -> list[str]:
        ticked = super().clean(value)
        if NONE in ticked and len(ticked) > 1:
            raise forms.ValidationError(_("Tick an address or “None of these”, but not both."))
        return [self._urls[int(place)] for place in ticked if place != NONE]
