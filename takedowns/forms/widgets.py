"""Widgets for the removal forms."""

from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


class FlatSelect(forms.Select):
    """Django renders two templates for each option, which is slow for a list of every site or recipient."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = str(value or "")
        options = format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            ((key, " selected" if str(key) == chosen else "", label) for key, label in self.choices),
        )
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, options)


class Choice(forms.ChoiceField):
    widget = FlatSelect


class FlatRadios(forms.RadioSelect):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return format_html_join(
            "",
            '<label><input type="radio" name="{}" value="{}"{}> {}</label>',
            ((name, key, " checked" if key == value else "", label) for key, label in self.choices),
        )


class RouteRadios(forms.RadioSelect):
    """The routes in `offered` are in view, and the others under a fold."""

    template_name = "takedowns/parts/routes.html"

    def __init__(self, offered: list[str]) -> None:
        super().__init__()
        self.offered = offered

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        shown = [*self.offered, value]
        return {
            "name": name,
            "chosen": value,
            "offered": [choice for choice in self.choices if choice[0] in shown],
            "others": [choice for choice in self.choices if choice[0] not in shown],
        }
