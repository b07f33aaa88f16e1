"""Forms that change what is stored, while a colleague may be changing it too."""

import hashlib
import json
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

FIELD = "as_shown"
QUOTED_CHARACTERS = 300


def _plain(field: forms.Field, value: Any) -> list[str]:
    """A stored or a sent value, as the texts that a browser would send for it."""
    if isinstance(field, forms.BooleanField):
        return ["on"] if value else []
    values = value if isinstance(value, list | tuple) else [value]
    texts = ("" if each is None else str(each).replace("\r\n", "\n").strip() for each in values)
    return sorted(filter(None, texts))


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def _in_words(field: forms.Field, values: list[str]) -> str:
    if isinstance(field, forms.BooleanField):
        return _("ticked") if values else _("not ticked")
    labels = {str(value): str(label) for value, label in getattr(field, "choices", ())}
    return ", ".join(labels.get(value, value) for value in values)[:QUOTED_CHARACTERS] or "—"


class EditForm(forms.Form):
    """Its initial values are what is stored now, also when it is bound. It remembers what it first showed.

    A field that this person left alone keeps what is stored. One that both they and a colleague changed is
    refused once, with the colleague's value, and what was typed stays on the page.
    """

    def _stored(self) -> dict[str, list[str]]:
        fields = {name: field for name, field in self.fields.items() if not field.disabled}
        return {
            name: _plain(field, field.prepare_value(self[name].initial)) for name, field in fields.items()
        }

    @property
    def as_shown(self) -> str:
        """`forms/form.html` puts it on the page."""
        return " ".join(f"{name}:{_digest(values)}" for name, values in self._stored().items())

    def full_clean(self) -> None:
        clashes = self._merge() if self.is_bound and isinstance(self.data, QueryDict) else {}
        super().full_clean()
        for name, values in clashes.items():
            text = _("A colleague has changed this meanwhile, to: %(value)s. Save again to replace that.")
            self.add_error(name, text % {"value": _in_words(self.fields[name], values)})

    def _merge(self) -> dict[str, list[str]]:
        shown = dict(pair.partition(":")[::2] for pair in self.data.get(FIELD, "").split())
        self.data = data = self.data.copy()  # type: ignore[attr-defined]
        clashes = {}
        for name, stored in self._stored().items():
            sent = _plain(self.fields[name], self[name].data)
            if shown.get(name) in (None, _digest(stored)) or sent == stored:
                continue
            if _digest(sent) == shown[name]:
                data.setlist(self.add_prefix(name), stored)
            else:
                clashes[name] = stored
        return clashes
